cmake_minimum_required(VERSION 3.22)
project(kerndock LANGUAGES CXX DESCRIPTION "Call GPU kernels by name, with every call checked")
# Given to project(), it would become the version of a parent project that has none.
set(PROJECT_VERSION 0.1.0)
string(REGEX MATCH "^[0-9]+" PROJECT_VERSION_MAJOR ${PROJECT_VERSION})

include(cmake/Options.cmake)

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
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${KERNDOCK_WERROR}>:-Werror>)
if(KERNDOCK_SANITIZE)
  add_compile_options(-fsanitize=${KERNDOCK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  if(KERNDOCK_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # The same checks, as calls. That takes a third less time to compile.
    add_compile_options(--param=asan-instrumentation-with-call-threshold=0)
  endif()
  # A plugin uses its host's copy of a sanitizer's library.
  add_link_options("$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>>:-fsanitize=${KERNDOCK_SANITIZE}>")
endif()

include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Layout.cmake)
include(sdk/cmake/KerndockPlugin.cmake)

if(KERNDOCK_TESTS)
  enable_language(C)
  enable_testing()
endif()

add_subdirectory(runtime)
if(KERNDOCK_BUNDLED_PLUGINS)
  add_subdirectory(plugins)
endif()

if(KERNDOCK_INSTALL)
  include(cmake/Install.cmake)
endif()
if(KERNDOCK_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()

if(KERNDOCK_TESTS)
  add_subdirectory(tests)
endif()
