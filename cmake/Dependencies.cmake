# Finds what Kerndock is built with. What is missing is reported all at once, by its Debian package
# names, which are also left in missing-packages.txt for ./dev to install.

set(missing_packages "")

# Defines kerndock_dependency::NAME from a header and, if one is named, a library. The packages' own
# CMake targets are passed over: some link a shared library where only the headers are wanted.
function(kerndock_find name package header)
  find_path(KERNDOCK_${name}_INCLUDE_DIR ${header})
  add_library(kerndock_dependency::${name} INTERFACE IMPORTED)
  target_include_directories(kerndock_dependency::${name} INTERFACE ${KERNDOCK_${name}_INCLUDE_DIR})
  if(ARGN)
    find_library(KERNDOCK_${name}_LIBRARY ${ARGN})
    target_link_libraries(kerndock_dependency::${name} INTERFACE ${KERNDOCK_${name}_LIBRARY})
  endif()
  if(NOT KERNDOCK_${name}_INCLUDE_DIR OR (ARGN AND NOT KERNDOCK_${name}_LIBRARY))
    set(missing_packages ${missing_packages} ${package} PARENT_SCOPE)
  endif()
endfunction()

kerndock_find(boost libboost-dev boost/dll/shared_library.hpp)
kerndock_find(cli11 libcli11-dev CLI/CLI.hpp)
kerndock_find(crypto libssl-dev openssl/sha.h crypto)
kerndock_find(fmt libfmt-dev fmt/core.h)
kerndock_find(json nlohmann-json3-dev nlohmann/json.hpp)
kerndock_find(lz4 liblz4-dev lz4.h lz4)
kerndock_find(spdlog libspdlog-dev spdlog/logger.h)
kerndock_find(toml libtomlplusplus-dev toml++/toml.h)
kerndock_find(zstd libzstd-dev zstd.h zstd)
if(KERNDOCK_TESTS)
  kerndock_find(doctest doctest-dev doctest/doctest.h)
endif()
if(KERNDOCK_TESTS OR KERNDOCK_PYTHON)
  kerndock_find(dlpack libdlpack-dev dlpack/dlpack.h)
endif()

list(JOIN missing_packages " " missing_packages)
file(WRITE ${PROJECT_BINARY_DIR}/missing-packages.txt "${missing_packages}")
if(missing_packages)
  message(FATAL_ERROR "Some libraries are missing. On Debian and Ubuntu they are the packages:\n"
                      "  ${missing_packages}\n"
                      "If they are installed elsewhere, add their prefix to CMAKE_PREFIX_PATH.")
endif()

find_package(Threads REQUIRED)

# Only the toolkit's headers and compiler are used. Nothing links its libraries.
if(KERNDOCK_CUDA)
  find_package(CUDAToolkit 12.4 QUIET)
endif()
if(KERNDOCK_CUDA AND CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(KERNDOCK_WITH_CUDA ON)
  set(KERNDOCK_NVCC ${CUDAToolkit_NVCC_EXECUTABLE})
  add_library(kerndock_dependency::cuda INTERFACE IMPORTED)
  target_include_directories(kerndock_dependency::cuda INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
else()
  set(KERNDOCK_WITH_CUDA OFF)
  set(KERNDOCK_CPU_ONLY ON)
  message(NOTICE "kerndock: building for the CPU alone, without a CUDA toolkit (12.4 or later)")
endif()
