set(on_each_device built_in.cpp in_force.cpp searches.cpp)
kerndock_add_suite(tuning SOURCES ${on_each_device} command.cpp
                   LIBRARIES test_device_main test_sandbox kerndock_dependency::json)
target_compile_definitions(tuning_tests PRIVATE KERNDOCK_ARCH="${test_arch}")
add_dependencies(tuning_tests kerndock_tuner)
kerndock_add_tests(tuning cpu ${on_each_device} command.cpp)
kerndock_add_tests(tuning cuda:0 ${on_each_device})
# A candidate that crashes or hangs holds up the whole GPU.
set_tests_properties(tuning.cuda.searches PROPERTIES RUN_SERIAL ON)
