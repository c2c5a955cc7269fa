# They are built with the tests, so that they keep compiling, and run by `./dev bench`.

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
kerndock_add_plugin(bench_crowd MANIFEST crowd/plugin.toml)
set(crowd KERNDOCK_CROWD_PLUGIN="$<TARGET_FILE:bench_crowd>" KERNDOCK_CLI="$<TARGET_FILE:kerndock_cli>")
add_custom_target(kerndock_benchmarks)

function(kerndock_add_benchmark name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE kerndock::runtime)
  target_compile_definitions(${name} PRIVATE ${crowd})
  add_dependencies(${name} bench_crowd kerndock_plugins kerndock_cli)
  add_dependencies(kerndock_benchmarks ${name})
endfunction()

kerndock_add_benchmark(bench_cpu cpu.cpp)
kerndock_add_benchmark(bench_cpu_first_result cpu_first_result.cpp)
kerndock_add_benchmark(bench_soak soak.cpp)
kerndock_add_benchmark(bench_growth growth.cpp)
kerndock_add_benchmark(bench_isolation isolation.cpp)
target_compile_definitions(bench_isolation PRIVATE KERNDOCK_FAULTY="$<TARGET_FILE:test_faulty>")
add_dependencies(bench_isolation test_faulty)

# Its times are no test, but its count is.
add_test(NAME bench.start_up COMMAND bench_cpu)
set_tests_properties(bench.start_up PROPERTIES PASS_REGULAR_EXPRESSION "plugin libraries loaded: 1\n")

kerndock_add_plugin(bench_on_cpu MANIFEST on_cpu/plugin.toml)
kerndock_add_benchmark(bench_cpu_kernels cpu_kernels.cpp)
target_compile_definitions(bench_cpu_kernels PRIVATE KERNDOCK_ON_CPU_PLUGIN="$<TARGET_FILE:bench_on_cpu>")
add_dependencies(bench_cpu_kernels bench_on_cpu)

if(KERNDOCK_WITH_CUDA AND TARGET CUDA::cuda_driver AND TARGET CUDA::nvrtc)
  set(source ${PROJECT_SOURCE_DIR}/plugins/blas/saxpy.cu)
  set(cubin ${CMAKE_CURRENT_BINARY_DIR}/saxpy.cubin)
  add_custom_command(OUTPUT ${cubin} DEPENDS ${source} VERBATIM
                     COMMAND ${KERNDOCK_NVCC} -cubin -arch=${test_arch} ${source} -o ${cubin})

  add_custom_target(bench_cubin DEPENDS ${cubin})

  foreach(name gpu first_result streams)
    kerndock_add_benchmark(bench_${name} ${name}.cpp)
    add_dependencies(bench_${name} bench_cubin)
    target_link_libraries(bench_${name} PRIVATE CUDA::cuda_driver ${CMAKE_DL_LIBS})
    target_compile_definitions(bench_${name} PRIVATE
      KERNDOCK_ARCH="${test_arch}" KERNDOCK_RAW_SAXPY="${cubin}"
      KERNDOCK_SOURCE_PLUGIN="${CMAKE_CURRENT_SOURCE_DIR}/source"
      KERNDOCK_NVRTC="$<TARGET_FILE:CUDA::nvrtc>")
  endforeach()

  kerndock_add_plugin(bench_calls_plugin MANIFEST calls/plugin.toml)
  set(calls_cubin ${CMAKE_CURRENT_BINARY_DIR}/calls.cubin)
  add_custom_command(OUTPUT ${calls_cubin} DEPENDS calls/kernels.cu calls/operands.hpp calls/scramble.hpp VERBATIM
                     COMMAND ${KERNDOCK_NVCC} -cubin -arch=${test_arch}
                             ${CMAKE_CURRENT_SOURCE_DIR}/calls/kernels.cu -o ${calls_cubin})
  add_custom_target(bench_calls_cubin DEPENDS ${calls_cubin})

  foreach(name calls forms graph_changes pipeline steps)
    kerndock_add_benchmark(bench_${name} ${name}.cpp)
    add_dependencies(bench_${name} bench_calls_cubin bench_calls_plugin)
    target_link_libraries(bench_${name} PRIVATE CUDA::cuda_driver)
    target_compile_definitions(bench_${name} PRIVATE KERNDOCK_RAW_CALLS="${calls_cubin}"
                               KERNDOCK_CALLS_PLUGIN="$<TARGET_FILE:bench_calls_plugin>")
  endforeach()

  kerndock_add_plugin(bench_chains MANIFEST chains/plugin.toml)
  kerndock_add_benchmark(bench_graph_compiler graph_compiler.cpp)
  target_link_libraries(bench_graph_compiler PRIVATE CUDA::cuda_driver)
  add_dependencies(bench_graph_compiler bench_chains decoder_kernels solver_kernels)
  target_compile_definitions(bench_graph_compiler PRIVATE
    KERNDOCK_CHAINS_PLUGIN="$<TARGET_FILE:bench_chains>" KERNDOCK_DECODER_PLUGIN="$<TARGET_FILE:decoder_kernels>"
    KERNDOCK_SOLVER_PLUGIN="$<TARGET_FILE:solver_kernels>")

  add_library(bench_raw_launches MODULE raw_launches.cpp)
  target_include_directories(bench_raw_launches PRIVATE ..)
  target_link_libraries(bench_raw_launches PRIVATE kerndock::runtime CUDA::cuda_driver)
  target_compile_definitions(bench_raw_launches PRIVATE KERNDOCK_RAW_SAXPY="${cubin}"
                             KERNDOCK_RAW_CALLS="${calls_cubin}" ${crowd})
  add_dependencies(bench_raw_launches bench_cubin bench_calls_cubin)
  add_dependencies(kerndock_benchmarks bench_raw_launches)

  if(TARGET CUDA::cublas AND TARGET CUDA::cudart_static)
    set(cub_baselines ${CMAKE_CURRENT_BINARY_DIR}/cub_baselines.o)
    add_custom_command(OUTPUT ${cub_baselines} DEPENDS cub_baselines.cu VERBATIM
                       COMMAND ${KERNDOCK_NVCC} -O2 -c -arch=${test_arch} -Xcompiler -fPIC
                               ${CMAKE_CURRENT_SOURCE_DIR}/cub_baselines.cu -o ${cub_baselines})
    kerndock_add_benchmark(bench_kernels kernels.cpp ${cub_baselines})
    target_link_libraries(bench_kernels PRIVATE CUDA::cuda_driver CUDA::cublas CUDA::cudart_static)
  endif()
endif()

# It replays searches, which no public function does.
add_executable(bench_tuning tuning.cpp)
target_include_directories(bench_tuning PRIVATE ..)
target_link_libraries(bench_tuning PRIVATE kerndock_internals)
target_compile_definitions(bench_tuning PRIVATE KERNDOCK_TUNED_PLUGIN="${CMAKE_CURRENT_SOURCE_DIR}/tuned"
                           KERNDOCK_TUNED_TIMES="${PROJECT_SOURCE_DIR}/tests/tuning/times")
add_dependencies(bench_tuning kerndock_plugins kerndock_tuner)
add_dependencies(kerndock_benchmarks bench_tuning)
