# Each test file is one CTest test, in a process of its own.

# What is compiled for one GPU alone is compiled for this one.
set(archs ${KERNDOCK_ARCHS} sm_90)
list(GET archs 0 test_arch)

add_subdirectory(bench)

# Optimising the tests would take far longer than running them does.
add_compile_options(-O0)

set(test_plugins ${CMAKE_CURRENT_BINARY_DIR}/plugins)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${test_plugins}>)
add_custom_target(test_plugins)
add_dependencies(test_plugins kerndock_plugins kerndock_cli)
set(plugins conformance sdk blocks)
if(KERNDOCK_WITH_CUDA)
  list(APPEND plugins forms gpu_only others tensor_cores)
endif()
foreach(plugin IN LISTS plugins)
  kerndock_add_plugin(test_${plugin} MANIFEST plugins/${plugin}/plugin.toml)
  add_dependencies(test_plugins test_${plugin})
endforeach()

kerndock_add_plugin(test_corpus MANIFEST plugins/corpus/plugin.toml CHECK)
kerndock_add_plugin(test_rack MANIFEST plugins/rack/plugin.toml CHECK)
add_dependencies(test_plugins test_corpus test_rack)

add_library(test_version1 MODULE plugins/by_hand/version1.c)
target_link_libraries(test_version1 PRIVATE kerndock::sdk)
set_target_properties(test_version1 PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
add_dependencies(test_plugins test_version1)

# No sanitizer sees a plugin's own code, so `./dev sanitize` copies them from the plain build.
add_custom_target(test_prerequisites)
if(NOT KERNDOCK_SANITIZE)
  add_dependencies(test_prerequisites test_plugins)
endif()

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE . ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(test_settings INTERFACE kerndock_dependency::doctest Threads::Threads)
target_compile_definitions(test_settings INTERFACE
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  KERNDOCK_HAS_TOOLKIT=$<BOOL:${KERNDOCK_WITH_CUDA}>
  KERNDOCK_CLI="$<TARGET_FILE:kerndock_cli>"
  KERNDOCK_TEST_PLUGINS="${test_plugins}"
  KERNDOCK_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

foreach(name main device_main sandbox)
  add_library(test_${name} OBJECT support/${name}.cpp)
  target_link_libraries(test_${name} PUBLIC test_settings)
endforeach()
target_link_libraries(test_sandbox PUBLIC kerndock_internals)

# The files whose tests run under the thread sanitizer. Its build leaves out the rest of their suites.
set(threaded unit/cache unit/fibers fake_driver/threads)
foreach(name barriers buffers bundled_reduce callbacks events graphs memory monitoring state threads)
  list(APPEND threaded conformance/${name})
endforeach()

# Most of a test file's time goes on the templates that they all use, so they are compiled in batches.
function(kerndock_compile_in_batches target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${KERNDOCK_UNITY} UNITY_BUILD_BATCH_SIZE 20)
endfunction()
# In a batch, these files' names would shadow their neighbours', or be shadowed by them.
set_source_files_properties(
  cli/flags.cpp cli/inspect.cpp cli/nvrtc.cpp cli/elsewhere/compilers.cpp conformance/cpu_failures.cpp
  conformance/from_memory.cpp conformance/gpu_their_graphs.cpp conformance/inner_calls.cpp
  unit/differences.cpp ${PROJECT_SOURCE_DIR}/runtime/src/backend/cpu/fiber.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# kerndock_add_suite(NAME SOURCES ... LIBRARIES ...) builds the program NAME_tests.
function(kerndock_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(KERNDOCK_SANITIZE STREQUAL "thread" AND ";${threaded}" MATCHES ";${name}/")
    list(JOIN threaded "|" pattern)
    list(FILTER arg_SOURCES INCLUDE REGEX "/(${pattern})\\.cpp$")
  endif()
  add_executable(${name}_tests ${arg_SOURCES})
  target_link_libraries(${name}_tests PRIVATE ${arg_LIBRARIES})
  target_precompile_headers(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/checks.hpp
                            <kerndock/kerndock.hpp>)
  kerndock_compile_in_batches(${name}_tests)
  add_dependencies(${name}_tests test_prerequisites)
endfunction()

# kerndock_add_test(NAME DEVICE PLUGINS COMMAND...) runs it with no settings but those.
function(kerndock_add_test name device plugins)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 200 SKIP_RETURN_CODE 77
                       FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  set_property(TEST ${name} PROPERTY ENVIRONMENT KERNDOCK_DEVICE=${device} KERNDOCK_LOG=
               KERNDOCK_CONFIG= KERNDOCK_SYNC=
               KERNDOCK_PLUGINS=${plugins} KERNDOCK_CACHE=${PROJECT_BINARY_DIR}/tests/cache)
endfunction()

# kerndock_add_tests(SUITE DEVICE [FROM_SOURCE] [CONFIG NAME] SOURCES...) registers files of a suite.
# DEVICE may be "none". With FROM_SOURCE, the test plugins are compiled as they are used. NAME is
# that of a deployment file in conformance/.
function(kerndock_add_tests suite device)
  cmake_parse_arguments(PARSE_ARGV 2 arg "FROM_SOURCE" "CONFIG" "")
  string(REGEX REPLACE "\\.none|:0" "" prefix ${suite}.${device})
  string(REPLACE none cpu device ${device})
  set(plugins "")
  if(arg_FROM_SOURCE)
    string(APPEND prefix .from_source)
    set(plugins ${CMAKE_CURRENT_SOURCE_DIR}/plugins:$<TARGET_FILE:test_version1>)
  endif()
  set(config "")
  if(arg_CONFIG)
    string(APPEND prefix .${arg_CONFIG})
    set(config ${CMAKE_CURRENT_SOURCE_DIR}/conformance/${arg_CONFIG}.toml)
  endif()
  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(GET source STEM stem)
    kerndock_add_test(${prefix}.${stem} ${device} "${plugins}" ${suite}_tests --source-file=*/${stem}.cpp)
    set_property(TEST ${prefix}.${stem} APPEND PROPERTY ENVIRONMENT KERNDOCK_CONFIG=${config})
  endforeach()
endfunction()

add_subdirectory(fuzz)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
kerndock_add_suite(unit SOURCES ${sources} LIBRARIES test_main test_sandbox)
if(NOT KERNDOCK_SANITIZE STREQUAL "thread")  # No threaded test needs these, or the tools that they bring.
  target_link_libraries(unit_tests PRIVATE test_parsers)
endif()
kerndock_add_tests(unit none ${sources})

kerndock_add_suite(portable SOURCES unit/fibers.cpp ${PROJECT_SOURCE_DIR}/runtime/src/backend/cpu/fiber.cpp
                   LIBRARIES test_main kerndock_internals)
target_compile_definitions(portable_tests PRIVATE KERNDOCK_PORTABLE_FIBERS)
kerndock_add_tests(portable none fibers)

file(GLOB sources CONFIGURE_DEPENDS conformance/*.cpp)
if(NOT KERNDOCK_WITH_CUDA)
  list(FILTER sources EXCLUDE REGEX
       "/(bundled_resize|gpu_their_graphs|ptx_others|tensor_cores|structs|textures|[cg]pu_tensor_maps).cpp$")
endif()
kerndock_add_suite(conformance SOURCES ${sources} LIBRARIES test_device_main kerndock::runtime
                   kerndock_dependency::dlpack $<TARGET_NAME_IF_EXISTS:kerndock_dependency::cuda>)
target_compile_definitions(conformance_tests PRIVATE KERNDOCK_HAS_CUBLAS=$<TARGET_EXISTS:kerndock_cublas>)
set(on_gpu ${sources})
list(FILTER on_gpu EXCLUDE REGEX "/cpu_[a-z_]*.cpp$")
list(FILTER sources EXCLUDE REGEX "/gpu_[a-z_]*.cpp$")
kerndock_add_tests(conformance cuda:0 ${on_gpu})
kerndock_add_tests(conformance cpu ${sources})
set(in_process_only "/(allocations|gpu_no_pools|gpu_their_graphs|gpu_trap[a-z_]*).cpp$")
list(FILTER on_gpu EXCLUDE REGEX ${in_process_only})
list(FILTER sources EXCLUDE REGEX ${in_process_only})
kerndock_add_tests(conformance cuda:0 CONFIG isolated ${on_gpu})
kerndock_add_tests(conformance cpu CONFIG isolated ${sources})
set(sources graphs inner_calls memory monitoring random_programs scratch state)
kerndock_add_tests(conformance cpu CONFIG beside_workers ${sources})
if(KERNDOCK_WITH_CUDA)
  kerndock_add_tests(conformance cuda:0 CONFIG beside_workers ${sources} gpu_adopted gpu_their_graphs gpu_trap
                     gpu_waiting textures)
endif()
kerndock_add_tests(conformance cpu FROM_SOURCE arguments entries intrinsics)
kerndock_add_tests(conformance cuda:0 FROM_SOURCE arguments entries intrinsics gpu_launches)
kerndock_add_tests(conformance cpu FROM_SOURCE CONFIG isolated arguments entries)
kerndock_add_tests(conformance cuda:0 FROM_SOURCE CONFIG isolated arguments entries)

add_executable(c_tests c/api.c)
target_link_libraries(c_tests PRIVATE test_settings kerndock::runtime)
add_dependencies(c_tests test_prerequisites)
add_library(c_example OBJECT ${PROJECT_SOURCE_DIR}/examples/c/saxpy.c)
target_link_libraries(c_example PRIVATE test_settings kerndock::sdk)
add_executable(c_stored stored/0.1-c/program.c)
target_include_directories(c_stored BEFORE PRIVATE stored/0.1-c/include)
target_link_libraries(c_stored PRIVATE kerndock::runtime)
add_dependencies(c_tests c_stored)
set_target_properties(c_tests c_example c_stored PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
kerndock_add_test(c.cpu cpu "" c_tests)
kerndock_add_test(c.cuda cuda:0 "" c_tests)
kerndock_add_test(c.stored cpu "" c_stored)
set(c_programs isolation settings)
if(KERNDOCK_WITH_CUDA)
  list(APPEND c_programs forms)
endif()
foreach(name IN LISTS c_programs)
  add_executable(c_${name} c/${name}.c)
  target_link_libraries(c_${name} PRIVATE test_settings kerndock::runtime)
  set_target_properties(c_${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  add_dependencies(c_tests c_${name})
  kerndock_add_test(c.cpu.${name} cpu ${test_plugins} c_${name})
  kerndock_add_test(c.cuda.${name} cuda:0 ${test_plugins} c_${name})
endforeach()

add_subdirectory(effects)
add_subdirectory(instructions)
add_subdirectory(isolation)
add_subdirectory(tuning)
add_subdirectory(typed)
add_subdirectory(python)

add_executable(triton_host python/triton_host.cpp)
target_link_libraries(triton_host PRIVATE kerndock::runtime)
set_target_properties(triton_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
add_dependencies(test_plugins triton_host)

# The command line: some files hold for every device, some need none, and some need the toolkit.
set(on_each_device cli/run.cpp cli/build.cpp cli/source.cpp cli/check.cpp cli/deployment.cpp
                   cli/data.cpp cli/images.cpp cli/flags.cpp cli/fp8.cpp cli/settings.cpp cli/stored.cpp
                   cli/gradients.cpp cli/isolation.cpp)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  list(APPEND on_each_device cli/mpi.cpp)
else()
  add_test(NAME cli.mpi COMMAND echo skipped: there is no MPI)
  set_tests_properties(cli.mpi PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
set(on_no_device cli/registry.cpp cli/abi.cpp cli/header.cpp cli/help.cpp cli/limits.cpp)
# Other people's machines and programs.
file(GLOB elsewhere CONFIGURE_DEPENDS cli/elsewhere/*.cpp)
list(APPEND on_no_device ${elsewhere})
set(build_options --cpu-only)
if(KERNDOCK_WITH_CUDA)
  list(APPEND on_each_device cli/prebuilt.cpp cli/inspect.cpp cli/nvrtc.cpp cli/linking.cpp
                             cli/forms.cpp)
  list(APPEND on_no_device cli/drafts.cpp cli/driver.cpp cli/inference.cpp cli/translation.cpp
                           cli/structs.cpp cli/drafted_forms.cpp cli/pointwise.cpp)
  set(build_options "--arch ${test_arch}")
endif()
kerndock_add_suite(cli SOURCES ${on_each_device} ${on_no_device}
                   LIBRARIES test_device_main test_sandbox kerndock_tools kerndock_dependency::json
                             kerndock_dependency::zstd)
target_compile_definitions(cli_tests PRIVATE KERNDOCK_BUILD_OPTIONS="${build_options}"
                           KERNDOCK_ARCH="${test_arch}" KERNDOCK_NVCC="${KERNDOCK_NVCC}")
kerndock_add_tests(cli none ${on_no_device})
set_tests_properties(cli.debugger cli.signing cli.translated_locale PROPERTIES
                     SKIP_REGULAR_EXPRESSION "skipped: ")
kerndock_add_tests(cli cpu ${on_each_device})
kerndock_add_tests(cli cuda:0 ${on_each_device})

set_source_files_properties(cli/isolation.cpp PROPERTIES COMPILE_DEFINITIONS
  "KERNDOCK_WORKER=\"$<TARGET_FILE:kerndock_worker>\";KERNDOCK_BLAS=\"$<TARGET_FILE:kerndock_blas>\"")
add_executable(test_host cli/host.cpp)
target_link_libraries(test_host PRIVATE kerndock::runtime)
add_dependencies(cli_tests test_host)
set(definitions KERNDOCK_HOST="$<TARGET_FILE:test_host>")
if(KERNDOCK_WITH_CUDA)
  add_library(test_nsight MODULE cli/nsight.c)
  target_link_libraries(test_nsight PRIVATE kerndock_dependency::cuda)
  set_target_properties(test_nsight PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
  add_dependencies(cli_tests test_nsight)
  list(APPEND definitions KERNDOCK_NSIGHT="$<TARGET_FILE:test_nsight>")
endif()
set_source_files_properties(cli/deployment.cpp PROPERTIES COMPILE_DEFINITIONS "${definitions}")
if(MPI_FOUND)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/mpi_sum mpi_sum)
  add_dependencies(cli_tests mpi_sum)
  set_source_files_properties(cli/mpi.cpp PROPERTIES COMPILE_DEFINITIONS
    "KERNDOCK_MPIRUN=\"${MPIEXEC_EXECUTABLE}\";KERNDOCK_MPI_SUM=\"$<TARGET_FILE:mpi_sum>\"")
endif()

add_executable(reload_tests reload/reload.cpp)
target_link_libraries(reload_tests PRIVATE test_device_main kerndock::runtime)
foreach(version 1 2)
  kerndock_add_plugin(test_hot${version} MANIFEST reload/version${version}.toml)
  set_target_properties(test_hot${version} PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
  target_compile_definitions(reload_tests PRIVATE KERNDOCK_VERSION_${version}="$<TARGET_FILE:test_hot${version}>")
  add_dependencies(test_plugins test_hot${version})
  if(NOT KERNDOCK_SANITIZE STREQUAL "thread")  # That build would need the command line for these alone.
    add_dependencies(reload_tests test_hot${version})
  endif()
endforeach()
kerndock_add_tests(reload cpu reload)
kerndock_add_tests(reload cuda:0 reload)
kerndock_add_tests(reload cpu CONFIG isolated reload)
kerndock_add_tests(reload cuda:0 CONFIG isolated reload)

if(KERNDOCK_WITH_CUDA)
  add_library(fake_driver SHARED fake_driver/fake_capture.cpp fake_driver/fake_descriptors.cpp
              fake_driver/fake_driver.cpp fake_driver/fake_lock.cpp fake_driver/fake_work.cpp)
  target_link_libraries(fake_driver PUBLIC test_settings kerndock_dependency::cuda)
  kerndock_compile_in_batches(fake_driver)
  set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}/fake_driver>)

  file(GLOB sources CONFIGURE_DEPENDS fake_driver/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/fake_[a-z]*.cpp$")
  kerndock_add_suite(fake_driver SOURCES ${sources} LIBRARIES test_main kerndock_internals fake_driver)
  # An old-style run path comes before LD_LIBRARY_PATH, where the real driver may be.
  target_link_options(fake_driver_tests PRIVATE LINKER:--disable-new-dtags)
  kerndock_add_tests(fake_driver none ${sources})

  find_file(KERNDOCK_CUDA_STUB libcuda.so PATHS ${CUDAToolkit_LIBRARY_DIR}/stubs NO_DEFAULT_PATH)
  set_source_files_properties(cli/driver.cpp PROPERTIES COMPILE_DEFINITIONS
    "KERNDOCK_CUDA_STUB=\"${KERNDOCK_CUDA_STUB}\";KERNDOCK_FAKE_DRIVER_FOLDER=\"$<TARGET_FILE_DIR:fake_driver>\"")
  add_dependencies(cli_tests fake_driver)
endif()

add_subdirectory(graph_compiler)

# For `./dev sanitize`.
add_custom_target(kerndock_sanitized_tests)
add_dependencies(kerndock_sanitized_tests unit_tests conformance_tests isolation_tests reload_tests c_tests)
if(KERNDOCK_WITH_CUDA)
  add_dependencies(kerndock_sanitized_tests fake_driver_tests graph_compiler_on_fake_tests)
else()
  list(REMOVE_ITEM threaded fake_driver/threads)
endif()
list(TRANSFORM threaded REPLACE "conformance/" "conformance.cpu/")
list(TRANSFORM threaded REPLACE "/" ".")
set_tests_properties(${threaded} reload.cpu.reload PROPERTIES LABELS threaded)

# cuBLAS loses a block of its own each time that it is unloaded.
set_property(TEST conformance.cpu.bundled APPEND PROPERTY ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)

# C++ that only the builder or the package test compiles, so that warnings and lint see it as well.
add_library(test_unlinked OBJECT sdk_headers/cpu.cpp sdk_headers/ptx.cpp plugins/sdk/host.cpp
            plugins/rack/host.cpp isolation/faulty/host.cpp package/project/app.cpp
            package/project/self_contained.cpp)
target_link_libraries(test_unlinked PRIVATE test_settings kerndock::sdk)
if(TARGET kerndock_cublas)
  target_sources(test_unlinked PRIVATE ${PROJECT_SOURCE_DIR}/plugins/cublas/gemm.cpp)
  target_link_libraries(test_unlinked PRIVATE kerndock_dependency::cuda)
endif()

add_subdirectory(package)
