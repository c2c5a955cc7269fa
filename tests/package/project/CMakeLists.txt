# A stranger's project, built against an installed Kerndock by ../check.sh.

cmake_minimum_required(VERSION 3.22)
project(stranger LANGUAGES CXX)

find_package(kerndock REQUIRED)

kerndock_add_plugin(filters MANIFEST filters/plugin.toml)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE kerndock::runtime)
