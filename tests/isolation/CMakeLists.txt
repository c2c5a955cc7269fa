# Its plugin is kept from the others, so that no other test can call it.
kerndock_add_plugin(test_faulty MANIFEST faulty/plugin.toml)
set_target_properties(test_faulty PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/tests>)
add_dependencies(test_plugins test_faulty)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kerndock_add_suite(isolation SOURCES ${sources} LIBRARIES test_device_main kerndock::runtime)
target_compile_definitions(isolation_tests PRIVATE KERNDOCK_FAULTY="${PROJECT_BINARY_DIR}/tests/test_faulty.so")
kerndock_add_tests(isolation cpu ${sources})
kerndock_add_tests(isolation cuda:0 ${sources})
# Another process's fault holds up the whole GPU, for longer than these allow a call.
set_tests_properties(isolation.cuda.blame isolation.cuda.interruptions isolation.cuda.storm
                     PROPERTIES RUN_SERIAL ON)
set_tests_properties(isolation.cuda.storm PROPERTIES TIMEOUT 400)
set_tests_properties(isolation.cpu.concurrent PROPERTIES LABELS threaded)
