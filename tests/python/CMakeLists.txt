if(NOT KERNDOCK_PYTHON)
  add_test(NAME python COMMAND echo skipped: KERNDOCK_PYTHON is off)
  set_tests_properties(python PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
foreach(device cpu cuda)
  kerndock_add_test(python.${device} ${device} ${test_plugins}
                    ${Python_EXECUTABLE} -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST python.${device} APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()

# What it tests is the packaging, so the build is the quickest there is.
add_test(NAME python.wheel
         COMMAND ${PROJECT_SOURCE_DIR}/tests/package/wheel.sh ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}
                 -Ccmake.build-type=None -Ccmake.define.KERNDOCK_CUDA=OFF)
set_tests_properties(python.wheel PROPERTIES COST 1000 ENVIRONMENT KERNDOCK_DEVICE=cpu)
