cmake_minimum_required(VERSION 3.22)
project(effects LANGUAGES CXX)

find_package(kerndock REQUIRED)
find_package(PNG REQUIRED)

add_executable(effects main.cpp catalogue.cpp png_file.cpp renderer.cpp)
target_link_libraries(effects PRIVATE kerndock::runtime PNG::PNG)

# Each plugin is a library of its own, which the host is not linked with.
file(GLOB manifests CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/plugins plugins/*/plugin.toml)
foreach(manifest IN LISTS manifests)
  cmake_path(GET manifest PARENT_PATH plugin)
  kerndock_add_plugin(${plugin} MANIFEST plugins/${manifest})
  set_target_properties(${plugin} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
endforeach()

# The copy is the operator's to edit, so it is made only once.
if(NOT EXISTS ${PROJECT_BINARY_DIR}/effects.toml)
  file(COPY effects.toml DESTINATION ${PROJECT_BINARY_DIR} NO_SOURCE_PERMISSIONS)
endif()
