if(NOT KERNDOCK_PYTHON)
  foreach(name python docs)
    add_test(NAME ${name} COMMAND echo skipped: KERNDOCK_PYTHON is off)
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  endforeach()
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
foreach(device cpu cuda)
  kerndock_add_test(python.${device} ${device} ${test_plugins}
                    ${Python_EXECUTABLE} -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python.${device} PROPERTIES TIMEOUT 600
                       ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python)
endforeach()

kerndock_add_test(docs auto "" ${Python_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tests/docs/examples.py ${PROJECT_BINARY_DIR}
                  "-DKERNDOCK_ARCHS=${test_arch}" -DKERNDOCK_CPU_ONLY=${KERNDOCK_CPU_ONLY})
set_property(TEST docs APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
set_tests_properties(docs PROPERTIES TIMEOUT 600 COST 900)

# What it tests is the packaging, so the build is the quickest there is.
add_test(NAME python.wheel
         COMMAND ${PROJECT_SOURCE_DIR}/tests/package/wheel.sh ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR})
set_tests_properties(python.wheel PROPERTIES COST 1000
                     ENVIRONMENT "KERNDOCK_DEVICE=cpu;KERNDOCK_CUDA=OFF;SKBUILD_CMAKE_BUILD_TYPE=None")
