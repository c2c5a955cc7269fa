cmake_minimum_required(VERSION 3.22)
project(solver LANGUAGES CXX)

if(NOT TARGET kerndock::runtime)
  find_package(kerndock REQUIRED)
endif()

kerndock_add_plugin(solver_kernels MANIFEST kernels/plugin.toml)
add_executable(solver main.cpp)
target_link_libraries(solver PRIVATE kerndock::runtime)
target_compile_definitions(solver PRIVATE KERNELS="$<TARGET_FILE:solver_kernels>")
add_dependencies(solver solver_kernels)
