# Calls through a header that the build writes, and one that must not compile.

kerndock_add_plugin(test_typed MANIFEST plugin.toml HEADER include/typed_test.hpp)
set_target_properties(test_typed PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)

add_executable(typed_tests calls.cpp)
target_link_libraries(typed_tests PRIVATE test_device_main test_typed_header)
target_compile_definitions(typed_tests PRIVATE KERNDOCK_TYPED_PLUGIN="$<TARGET_FILE:test_typed>")
add_dependencies(typed_tests test_typed)
# The lint builds nothing, so there would be no header for it to read.
set_target_properties(typed_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
kerndock_add_tests(typed cpu calls)
kerndock_add_tests(typed cuda:0 calls)

separate_arguments(compiler_words UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1}")
add_test(NAME typed.wrong_call
         COMMAND ${CMAKE_CXX_COMPILER} ${compiler_words} -std=c++20 -fsyntax-only
                 -I${PROJECT_SOURCE_DIR}/runtime/include -I${CMAKE_CURRENT_BINARY_DIR}/include
                 ${CMAKE_CURRENT_SOURCE_DIR}/wrong_call.cpp)
set_tests_properties(typed.wrong_call PROPERTIES ENVIRONMENT LC_ALL=C
                     PASS_REGULAR_EXPRESSION "wrong_call.cpp:9:[0-9]+: error: no matching"
                     FAIL_REGULAR_EXPRESSION "(wrong_call.cpp:8|hpp:[0-9]+):[0-9]+: error")
