# find_package(kerndock) gives:
#   kerndock::runtime     the library, for host applications
#   kerndock::sdk         the plugin ABI's headers, for a plugin written by hand
#   kerndock::cli         the kerndock command
#   kerndock_add_plugin   builds a plugin from its manifest

include(${CMAKE_CURRENT_LIST_DIR}/kerndock-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/KerndockPlugin.cmake)
