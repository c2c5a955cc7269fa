cmake_minimum_required(VERSION 3.22)
project(decoder LANGUAGES CXX)

if(NOT TARGET kerndock::runtime)
  find_package(kerndock REQUIRED)
endif()

kerndock_add_plugin(decoder_kernels MANIFEST kernels/plugin.toml)
add_executable(decoder main.cpp)
target_link_libraries(decoder PRIVATE kerndock::runtime)
target_compile_definitions(decoder PRIVATE KERNELS="$<TARGET_FILE:decoder_kernels>")
add_dependencies(decoder decoder_kernels)
