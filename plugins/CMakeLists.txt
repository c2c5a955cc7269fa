# The bundled plugins, built exactly as anyone else's are.

set(folder ${KERNDOCK_LIBDIR}/kerndock/plugins)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/${folder}>)

set(plugins blas reduce image nn examples)
if(KERNDOCK_WITH_CUDA AND TARGET CUDA::cublas)
  list(APPEND plugins cublas)
endif()

set(check "")
if(KERNDOCK_TESTS)
  set(check CHECK)
endif()

foreach(plugin IN LISTS plugins)
  kerndock_add_plugin(kerndock_${plugin} MANIFEST ${plugin}/plugin.toml ${check})
  set_target_properties(kerndock_${plugin} PROPERTIES OUTPUT_NAME ${plugin})
endforeach()

list(TRANSFORM plugins PREPEND kerndock_)
add_custom_target(kerndock_plugins DEPENDS ${plugins})
if(KERNDOCK_INSTALL)
  install(TARGETS ${plugins} LIBRARY DESTINATION ${folder})
  # An install may strip them, which drops their checksums.
  foreach(plugin IN LISTS plugins)
    install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"$<TARGET_FILE:kerndock_cli>\" checksum
                  \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${plugin}>\")")
  endforeach()
endif()
