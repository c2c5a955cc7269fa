# examples/effects is built once, against an install, and run on each device.

find_package(Python QUIET COMPONENTS Interpreter)
if(NOT KERNDOCK_WITH_CUDA OR NOT Python_FOUND)
  add_test(NAME effects COMMAND echo skipped: it needs Python, and a CUDA compiler for its texture)
  set_tests_properties(effects PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

set(example ${PROJECT_SOURCE_DIR}/examples/effects)
set(work ${CMAKE_CURRENT_BINARY_DIR}/work)
string(REPLACE ";" "$<SEMICOLON>" prefixes "${CMAKE_PREFIX_PATH}")
add_test(NAME effects.build
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build.sh ${PROJECT_BINARY_DIR} ${example} ${work}
                 $<TARGET_PROPERTY:kerndock_dependency::crypto,INTERFACE_INCLUDE_DIRECTORIES>
                 $<TARGET_PROPERTY:kerndock_dependency::crypto,INTERFACE_LINK_LIBRARIES>
                 -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                 -DCMAKE_PREFIX_PATH=${prefixes} -DKERNDOCK_ARCHS=${test_arch} -DKERNDOCK_NVCC=${KERNDOCK_NVCC})
set_tests_properties(effects.build PROPERTIES FIXTURES_SETUP effects)
foreach(device cpu cuda)
  kerndock_add_test(effects.${device} ${device} "" ${Python_EXECUTABLE} -B
                    ${CMAKE_CURRENT_SOURCE_DIR}/effects.py ${work}/build)
  set_tests_properties(effects.${device} PROPERTIES FIXTURES_REQUIRED effects)
endforeach()

# So that lint sees it.
file(GLOB sources CONFIGURE_DEPENDS ${example}/*.cpp ${example}/plugins/*/*.cpp)
add_library(test_effects OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(test_effects PRIVATE test_settings kerndock::sdk kerndock_dependency::crypto
                      kerndock_dependency::png)
