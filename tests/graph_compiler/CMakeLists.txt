# One suite runs on a GPU, and on the fake driver with the CPU to run its launches.

foreach(example decoder solver)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/${example} ${example})
  set_target_properties(${example}_kernels PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
  foreach(device cpu cuda)
    kerndock_add_test(examples.${device}.${example} ${device} "" ${example})
  endforeach()
  if(NOT "$ENV{KERNDOCK_REQUIRE_GPU}" STREQUAL "1")
    set_tests_properties(examples.cuda.${example} PROPERTIES SKIP_REGULAR_EXPRESSION
                         "no CUDA driver|finds no GPU|without the CUDA toolkit")
  endif()
endforeach()

if(NOT KERNDOCK_WITH_CUDA)
  return()
endif()

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
kerndock_add_plugin(test_chains MANIFEST chains/plugin.toml CHECK)
add_dependencies(test_plugins test_chains)

set(sources changes.cpp passes_at_work.cpp random_programs.cpp)
add_library(graph_compiler_cases OBJECT ${sources} rig.cpp)
target_link_libraries(graph_compiler_cases PUBLIC test_sandbox kerndock_dependency::cuda)
target_compile_definitions(graph_compiler_cases PUBLIC KERNDOCK_CHAINS="$<TARGET_FILE:test_chains>"
                           KERNDOCK_NVCC="${KERNDOCK_NVCC}")
kerndock_compile_in_batches(graph_compiler_cases)

add_executable(graph_compiler_tests on_gpu.cpp)
target_link_libraries(graph_compiler_tests PRIVATE graph_compiler_cases test_sandbox test_device_main)
add_dependencies(graph_compiler_tests test_prerequisites)
kerndock_add_tests(graph_compiler cuda:0 changes passes_at_work)
foreach(first RANGE 0 900 100)
  kerndock_add_test(graph_compiler.cuda.random_programs.${first} cuda:0 "" ${CMAKE_COMMAND} -E env
                    FIRST_SEED=${first} $<TARGET_FILE:graph_compiler_tests> --test-case=random*)
endforeach()
kerndock_add_test(graph_compiler.cuda.mutations cuda:0 "" graph_compiler_tests --test-case=without*)
kerndock_add_test(graph_compiler.cuda.corpus cuda:0 "" graph_compiler_tests --test-case=*corpus*)
# Each of these ends its process, or that process's GPU.
kerndock_add_test(graph_compiler.cuda.crash cuda:0 "" graph_compiler_tests --test-case=*crash*)
foreach(delay 0 20 100 400)
  kerndock_add_test(graph_compiler.cuda.exit.${delay} cuda:0 "" ${CMAKE_COMMAND} -E env
                    EXIT_AFTER_MS=${delay} $<TARGET_FILE:graph_compiler_tests> --test-case=*exit*)
endforeach()

add_executable(graph_compiler_on_fake_tests on_fake.cpp failures.cpp)
target_link_libraries(graph_compiler_on_fake_tests PRIVATE graph_compiler_cases test_sandbox test_main fake_driver)
target_link_options(graph_compiler_on_fake_tests PRIVATE LINKER:--disable-new-dtags)
add_dependencies(graph_compiler_on_fake_tests test_prerequisites)
kerndock_add_tests(graph_compiler_on_fake none ${sources} failures)
set_tests_properties(graph_compiler_on_fake.changes PROPERTIES LABELS threaded)
