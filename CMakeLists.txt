cmake_minimum_required(VERSION 3.22)
project(kerndock VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Call GPU kernels by name, with every call checked")

option(KERNDOCK_CUDA "Build the CUDA back end, if there is a toolkit" ON)
option(KERNDOCK_PYTHON "Build the Python package, which needs nanobind" OFF)
option(KERNDOCK_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(KERNDOCK_UNITY "Compile each folder's files as one, which is quicker from scratch" ON)
option(KERNDOCK_WERROR "Treat compiler warnings as errors" OFF)
set(KERNDOCK_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")
set(KERNDOCK_ARCHS "" CACHE STRING "Architectures for plugins that name none; empty for the usual")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
# -O3 costs compile time, and gains nothing on code like this.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${KERNDOCK_WERROR}>:-Werror>)
if(KERNDOCK_SANITIZE)
  add_compile_options(-fsanitize=${KERNDOCK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # A plugin uses its host's copy of a sanitizer's library.
  add_link_options("$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>>:-fsanitize=${KERNDOCK_SANITIZE}>")
endif()

include(cmake/Dependencies.cmake)
include(cmake/Layout.cmake)
include(sdk/cmake/KerndockPlugin.cmake)

if(KERNDOCK_TESTS)
  enable_testing()
endif()

add_subdirectory(runtime)
add_subdirectory(plugins)
include(cmake/Install.cmake)

if(KERNDOCK_TESTS)
  add_subdirectory(tests)
endif()
