# A stranger's project, built against an installed Kerndock by ../check.sh.

cmake_minimum_required(VERSION 3.22)
project(stranger LANGUAGES CXX)

find_package(kerndock REQUIRED)

kerndock_add_plugin(filters MANIFEST filters/plugin.toml)

add_executable(app app.cpp)
target_link_libraries(app PRIVATE kerndock::runtime)

kerndock_add_plugin(red MANIFEST red/plugin.toml STATIC)
kerndock_add_plugin(blue MANIFEST blue/plugin.toml STATIC)
add_executable(self_contained self_contained.cpp)
target_link_libraries(self_contained PRIVATE kerndock::runtime red blue)
target_link_options(self_contained PRIVATE LINKER:--gc-sections)
