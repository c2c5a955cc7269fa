# They are built with the tests, so that they keep compiling, and run by `./dev bench`.

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
kerndock_add_plugin(bench_crowd MANIFEST crowd/plugin.toml)
add_custom_target(kerndock_benchmarks)

function(kerndock_add_benchmark name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE kerndock::runtime)
  target_compile_definitions(${name} PRIVATE KERNDOCK_CROWD_PLUGIN="$<TARGET_FILE:bench_crowd>")
  add_dependencies(${name} bench_crowd kerndock_plugins)
  add_dependencies(kerndock_benchmarks ${name})
endfunction()

kerndock_add_benchmark(bench_cpu cpu.cpp)

if(KERNDOCK_WITH_CUDA AND TARGET CUDA::cuda_driver)
  set(source ${PROJECT_SOURCE_DIR}/plugins/blas/saxpy.cu)
  set(cubin ${CMAKE_CURRENT_BINARY_DIR}/saxpy.cubin)
  add_custom_command(OUTPUT ${cubin} DEPENDS ${source} VERBATIM
                     COMMAND ${KERNDOCK_NVCC} -cubin -arch=${test_arch} ${source} -o ${cubin})

  kerndock_add_benchmark(bench_gpu gpu.cpp ${cubin})
  target_compile_definitions(bench_gpu PRIVATE KERNDOCK_RAW_SAXPY="${cubin}")
  target_link_libraries(bench_gpu PRIVATE CUDA::cuda_driver)
endif()
