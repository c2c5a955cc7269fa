cmake_minimum_required(VERSION 3.22)
project(effects LANGUAGES CXX)

find_package(kerndock REQUIRED)
find_package(PNG REQUIRED)

add_executable(effects main.cpp catalogue.cpp png_file.cpp renderer.cpp)
target_link_libraries(effects PRIVATE kerndock::runtime PNG::PNG)

# Each plugin is a library of its own, which the host is not linked with.
file(GLOB plugins CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/plugins plugins/*)
foreach(plugin IN LISTS plugins)
  kerndock_add_plugin(${plugin} MANIFEST plugins/${plugin}/plugin.toml)
  set_target_properties(${plugin} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
endforeach()
configure_file(effects.toml effects.toml COPYONLY)
