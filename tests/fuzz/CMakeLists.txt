# The parsers and their seeds, which the property tests use too, and the fuzzers of `./dev fuzz`.

set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/seed.fatbin)
add_library(test_parsers STATIC commands.cpp news.cpp parsers.cpp pictures.cpp rewriting.cpp seeds.cpp steps.cpp translation.cpp
            tuning.cpp)
target_link_libraries(test_parsers PUBLIC test_settings kerndock_tools
                      PRIVATE kerndock_dependency::lz4 kerndock_dependency::zstd)
target_compile_definitions(test_parsers PRIVATE KERNDOCK_SEED_FATBIN="${fatbin}"
                           KERNDOCK_SEED_PLUGIN="$<TARGET_FILE:kerndock_examples>")
kerndock_compile_in_batches(test_parsers)
add_dependencies(test_parsers kerndock_examples)
if(KERNDOCK_WITH_CUDA)
  set(source ${PROJECT_SOURCE_DIR}/tests/fuzz/seed.cu)
  add_custom_command(OUTPUT ${fatbin} DEPENDS ${source} VERBATIM
                     COMMAND ${KERNDOCK_NVCC} -fatbin -lineinfo -arch=${test_arch} ${source} -o ${fatbin})
  target_sources(test_parsers PRIVATE ${fatbin})
endif()

add_library(test_fuzzer OBJECT fuzzer.cpp)
target_link_libraries(test_fuzzer PUBLIC test_parsers)
if(KERNDOCK_SANITIZE MATCHES fuzzer)
  add_custom_target(fuzzers)
  foreach(name parameters expression manifest steps config lock elf cubin fatbin ptx npy png pnm text cache source
               directives inputs flags command translation linking rewriting version key news
               tuning shapes embedded)
    add_executable(fuzz_${name})
    target_link_libraries(fuzz_${name} PRIVATE test_fuzzer -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
  endforeach()
endif()
