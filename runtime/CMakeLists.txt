add_library(kerndock_sdk INTERFACE)
target_include_directories(kerndock_sdk INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/sdk/include>)

# Compiles each folder's files as one, which nearly halves the build: they use the same templates.
# So two files in a folder can't give their private names the same spelling.
function(kerndock_compile_by_folder target)
  if(NOT KERNDOCK_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  # These have flags, heavy headers or names of their own.
  list(FILTER sources EXCLUDE REGEX "/(log|format|hash|toml|library|installation|worker_pool|jit|fiber|nvtx|check)\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# The part of the internals that finds, reads and compiles plugins.
file(GLOB sources CONFIGURE_DEPENDS
     src/ptx/*.cpp src/ptx/*/*.cpp src/image/*.cpp src/manifest/*.cpp src/compile/*.cpp
     src/compile/*/*.cpp src/config/*.cpp src/registry/*.cpp src/graph/compiler/*.cpp src/tuning/*.cpp)
add_library(kerndock_loading OBJECT ${sources})

# Everything behind the public API. The library is made of it, and the tools and tests link it.
file(GLOB sources CONFIGURE_DEPENDS
     src/base/*.cpp src/schema/*.cpp src/bind/*.cpp src/backend/*.cpp src/backend/cpu/*.cpp
     src/backend/worker/*.cpp src/memory/*.cpp src/command/*.cpp src/graph/*.cpp src/core/*.cpp)
file(GLOB cuda_sources CONFIGURE_DEPENDS src/backend/cuda/*.cpp)
if(KERNDOCK_WITH_CUDA)
  list(FILTER cuda_sources EXCLUDE REGEX "without_toolkit.cpp$")
else()
  list(FILTER cuda_sources INCLUDE REGEX "without_toolkit.cpp$")
endif()

add_library(kerndock_internals STATIC ${sources} ${cuda_sources} $<TARGET_OBJECTS:kerndock_loading>)
foreach(target kerndock_loading kerndock_internals)
  target_include_directories(${target} PUBLIC include src)
  target_link_libraries(${target}
    PUBLIC kerndock_sdk kerndock_dependency::boost kerndock_dependency::fmt Threads::Threads
    PRIVATE kerndock_dependency::toml kerndock_dependency::crypto kerndock_dependency::lz4
            kerndock_dependency::zstd ${CMAKE_DL_LIBS}
            $<TARGET_NAME_IF_EXISTS:kerndock_dependency::cuda>)
  # So that public functions are inlined into each other.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  # One each, since GCC crashes on one that was made at another level of optimisation.
  target_precompile_headers(${target} PRIVATE src/precompiled.hpp)
  kerndock_compile_by_folder(${target})
endforeach()
# This compiles fmt in, which has to be said before its first header.
set_source_files_properties(src/base/format.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS FMT_HEADER_ONLY=1)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # A shadow stack can't follow a switch of fibers, so the library must not claim to work with one.
  set_source_files_properties(src/backend/cpu/fiber.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fcf-protection=none)
endif()
set_source_files_properties(src/compile/jit.cpp PROPERTIES
  COMPILE_DEFINITIONS KERNDOCK_VERSION="${PROJECT_VERSION}")
foreach(name BINDIR_TO_PREFIX LIBDIR_TO_PREFIX LIBDIR INCLUDEDIR DATADIR)
  set_property(SOURCE src/base/installation.cpp APPEND
               PROPERTY COMPILE_DEFINITIONS KERNDOCK_${name}="${KERNDOCK_${name}}")
endforeach()

# It lies beside the bundled plugins, where whatever links the internals looks for it.
file(GLOB sources CONFIGURE_DEPENDS worker/*.cpp)
add_executable(kerndock_worker ${sources})
target_link_libraries(kerndock_worker PRIVATE kerndock_internals)
kerndock_compile_by_folder(kerndock_worker)
set_target_properties(kerndock_worker PROPERTIES OUTPUT_NAME kerndock-worker
                      RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/${KERNDOCK_LIBDIR}/kerndock>)

file(GLOB sources CONFIGURE_DEPENDS c/*.cpp)
add_library(kerndock_runtime SHARED ${sources} $<TARGET_OBJECTS:kerndock_internals>
            $<TARGET_OBJECTS:kerndock_loading>)
kerndock_compile_by_folder(kerndock_runtime)
target_compile_definitions(kerndock_runtime PRIVATE KERNDOCK_VERSION="${PROJECT_VERSION}")
target_include_directories(kerndock_runtime PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(kerndock_runtime PUBLIC kerndock_sdk)  # The C API takes its `kerndock_value`.
target_compile_features(kerndock_runtime PUBLIC cxx_std_20)
target_link_libraries(kerndock_runtime PRIVATE $<BUILD_INTERFACE:kerndock_internals>)
target_link_options(kerndock_runtime PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(kerndock_runtime PROPERTIES OUTPUT_NAME kerndock)
if(NOT SKBUILD)  # A wheel can't hold the links.
  set_target_properties(kerndock_runtime PROPERTIES
                        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()

# The tools and the commands each come in two parts. Plugins wait only for the basic ones.
file(GLOB basic_tools CONFIGURE_DEPENDS src/tools/arrays/*.cpp)
if(KERNDOCK_WITH_PNG)
  list(FILTER basic_tools EXCLUDE REGEX "/without_libpng.cpp$")
else()
  list(FILTER basic_tools EXCLUDE REGEX "/png.cpp$")
endif()
foreach(name bench build checksum command_line_call run timing)
  list(APPEND basic_tools ${CMAKE_CURRENT_SOURCE_DIR}/src/tools/${name}.cpp)
endforeach()
add_library(kerndock_basic_tools STATIC ${basic_tools})
target_link_libraries(kerndock_basic_tools PUBLIC kerndock_internals)
if(KERNDOCK_WITH_PNG)
  target_link_libraries(kerndock_basic_tools PRIVATE kerndock_dependency::png)
endif()

file(GLOB sources CONFIGURE_DEPENDS src/tools/*.cpp src/tools/check/*.cpp src/tools/header/*.cpp)
list(REMOVE_ITEM sources ${basic_tools})
add_library(kerndock_tools STATIC ${sources})
target_link_libraries(kerndock_tools PUBLIC kerndock_basic_tools)

file(GLOB sources CONFIGURE_DEPENDS tuner/*.cpp)
add_executable(kerndock_tuner ${sources})
target_link_libraries(kerndock_tuner PRIVATE kerndock_tools)
set_target_properties(kerndock_tuner PROPERTIES OUTPUT_NAME kerndock-tuner
                      RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/${KERNDOCK_LIBDIR}/kerndock>)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(kerndock_printing STATIC ${sources})
target_link_libraries(kerndock_printing PUBLIC kerndock_basic_tools PRIVATE kerndock_dependency::json)

file(GLOB sources CONFIGURE_DEPENDS cli/basic/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(kerndock_basic_commands STATIC ${sources})
target_link_libraries(kerndock_basic_commands PUBLIC kerndock_printing kerndock_dependency::cli11)
target_compile_definitions(kerndock_basic_commands PUBLIC KERNDOCK_VERSION="${PROJECT_VERSION}")

if(PROJECT_IS_TOP_LEVEL)
  add_executable(kerndock_basic_cli cli/basic/main.cpp)
  target_link_libraries(kerndock_basic_cli PRIVATE kerndock_basic_commands)
  set_target_properties(kerndock_basic_cli PROPERTIES OUTPUT_NAME kerndock-basic)
  add_dependencies(kerndock_basic_cli kerndock_worker)
endif()

file(GLOB sources CONFIGURE_DEPENDS cli/commands/*.cpp)
add_executable(kerndock_cli ${sources})
target_link_libraries(kerndock_cli PRIVATE kerndock_basic_commands kerndock_tools)
set_target_properties(kerndock_cli PROPERTIES OUTPUT_NAME kerndock)

# Code that no dispatch or array runs through is optimised less, to shorten the build.
foreach(name loading tools printing tuner)
  target_compile_options(kerndock_${name} PRIVATE $<IF:$<BOOL:${KERNDOCK_QUICK}>,-O0,$<$<CONFIG:Release>:-O1>>)
endforeach()
target_precompile_headers(kerndock_basic_tools REUSE_FROM kerndock_internals)
target_precompile_headers(kerndock_tools REUSE_FROM kerndock_loading)
target_precompile_headers(kerndock_printing REUSE_FROM kerndock_loading)
# Reading the command line takes no time, and optimising it would.
target_compile_options(kerndock_basic_commands PRIVATE -O0)
target_compile_options(kerndock_cli PRIVATE -O0)
foreach(name basic_tools tools printing basic_commands cli tuner)
  kerndock_compile_by_folder(kerndock_${name})
endforeach()

add_dependencies(kerndock_runtime kerndock_worker kerndock_tuner)
add_dependencies(kerndock_cli kerndock_worker kerndock_tuner)

foreach(name runtime sdk cli)
  set_target_properties(kerndock_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
add_library(kerndock::runtime ALIAS kerndock_runtime)
add_library(kerndock::sdk ALIAS kerndock_sdk)
add_executable(kerndock::cli ALIAS kerndock_cli)

if(KERNDOCK_PYTHON)
  add_subdirectory(python)
endif()
