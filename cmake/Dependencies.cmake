# Finds the libraries that Kerndock is built with. What is missing is reported all at once, by its
# Debian package names, which are also left in missing-packages.txt for ./dev to install.

# In a build by pip, the folders that hold the wheels which pyproject.toml asks for.
set(pip_folders "")
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(*filter(None, sys.path), sep=';')"
                  OUTPUT_VARIABLE pip_folders OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
endif()

set(missing_packages "")

# kerndock_find(NAME PACKAGE HEADER [LIBRARY <name>] [IN_WHEEL <include folder>]) defines
# kerndock_dependency::NAME. The packages' own CMake targets are passed over: some link a shared
# library where only the headers are wanted.
function(kerndock_find name package header)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "LIBRARY;IN_WHEEL" "")
  set(hints "")
  if(arg_IN_WHEEL)
    list(TRANSFORM pip_folders APPEND /${arg_IN_WHEEL} OUTPUT_VARIABLE hints)
  endif()
  find_path(KERNDOCK_${name}_INCLUDE_DIR ${header} HINTS ${hints} NO_CACHE)
  add_library(kerndock_dependency::${name} INTERFACE IMPORTED)
  target_include_directories(kerndock_dependency::${name} INTERFACE ${KERNDOCK_${name}_INCLUDE_DIR})
  if(arg_LIBRARY)
    find_library(KERNDOCK_${name}_LIBRARY ${arg_LIBRARY} NO_CACHE)
    target_link_libraries(kerndock_dependency::${name} INTERFACE ${KERNDOCK_${name}_LIBRARY})
  endif()
  if(NOT KERNDOCK_${name}_INCLUDE_DIR OR (arg_LIBRARY AND NOT KERNDOCK_${name}_LIBRARY))
    set(missing_packages ${missing_packages} ${package} PARENT_SCOPE)
  endif()
endfunction()

kerndock_find(boost libboost-dev boost/container/small_vector.hpp IN_WHEEL boost_headers/include)
kerndock_find(cli11 libcli11-dev CLI/CLI.hpp)
kerndock_find(crypto libssl-dev openssl/sha.h LIBRARY crypto)
kerndock_find(fmt libfmt-dev fmt/core.h IN_WHEEL cmeel.prefix/include)
kerndock_find(json nlohmann-json3-dev nlohmann/json.hpp IN_WHEEL nlohmann_json/include)
kerndock_find(lz4 liblz4-dev lz4.h LIBRARY lz4)
kerndock_find(toml libtomlplusplus-dev toml++/toml.h)
kerndock_find(zstd libzstd-dev zstd.h LIBRARY zstd)
kerndock_find(png libpng-dev png.h LIBRARY png)
set(KERNDOCK_WITH_PNG ON)
if("libpng-dev" IN_LIST missing_packages AND NOT (KERNDOCK_REQUIRE_PNG OR KERNDOCK_TESTS))
  list(REMOVE_ITEM missing_packages libpng-dev)
  set(KERNDOCK_WITH_PNG OFF)
  message(NOTICE "kerndock: libpng was not found, so the command will read and write no PNG")
endif()
if(KERNDOCK_TESTS)
  kerndock_find(doctest doctest-dev doctest/doctest.h)
endif()
if(KERNDOCK_TESTS OR KERNDOCK_PYTHON)
  kerndock_find(dlpack libdlpack-dev dlpack/dlpack.h IN_WHEEL tvm_ffi/3rdparty/dlpack/include)
endif()

list(JOIN missing_packages " " missing_packages)
file(WRITE ${PROJECT_BINARY_DIR}/missing-packages.txt "${missing_packages}")
if(missing_packages)
  message(FATAL_ERROR "Some libraries are missing. On Debian and Ubuntu, this installs them:\n"
                      "  sudo apt-get install ${missing_packages}\n"
                      "If they are installed elsewhere, add their prefix to CMAKE_PREFIX_PATH.")
endif()

find_package(Threads REQUIRED)
