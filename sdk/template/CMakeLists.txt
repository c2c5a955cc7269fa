# For building with CMake. `kerndock build . -o plugins` does the same without it.

cmake_minimum_required(VERSION 3.22)
project(my_plugin LANGUAGES CXX)

find_package(kerndock REQUIRED)

enable_testing()
kerndock_add_plugin(my_plugin MANIFEST plugin.toml CHECK)
