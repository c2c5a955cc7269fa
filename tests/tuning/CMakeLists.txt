set(on_each_device built_in.cpp in_force.cpp searches.cpp winners.cpp)
kerndock_add_suite(tuning SOURCES ${on_each_device} command.cpp
                   LIBRARIES test_device_main test_sandbox kerndock_dependency::json)
kerndock_add_plugin(test_stepped MANIFEST ../stored/0.10/source/plugin.toml TUNING ../stored/0.10/tuning.toml)
target_compile_definitions(tuning_tests PRIVATE KERNDOCK_ARCH="${test_arch}"
                           KERNDOCK_STEPPED="$<TARGET_FILE:test_stepped>")
add_dependencies(tuning_tests kerndock_cli kerndock_tuner test_stepped)
kerndock_add_tests(tuning cpu ${on_each_device} command.cpp)
kerndock_add_tests(tuning cuda:0 ${on_each_device})
# A candidate that crashes or hangs holds up the whole GPU.
set_tests_properties(tuning.cuda.searches PROPERTIES RUN_SERIAL ON)
