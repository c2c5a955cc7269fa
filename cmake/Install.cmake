# What is installed: the library, the command, the SDK, and the files by which others find them.

include(CMakePackageConfigHelpers)

set(package_folder ${KERNDOCK_LIBDIR}/cmake/kerndock)

install(TARGETS kerndock_runtime kerndock_cli kerndock_sdk EXPORT kerndock
        RUNTIME DESTINATION ${KERNDOCK_BINDIR}
        LIBRARY DESTINATION ${KERNDOCK_LIBDIR}
        INCLUDES DESTINATION ${KERNDOCK_INCLUDEDIR})
install(TARGETS kerndock_worker kerndock_tuner RUNTIME DESTINATION ${KERNDOCK_LIBDIR}/kerndock)
install(DIRECTORY runtime/include/kerndock sdk/include/kerndock DESTINATION ${KERNDOCK_INCLUDEDIR})
install(DIRECTORY sdk/template DESTINATION ${KERNDOCK_DATADIR}/kerndock)

install(EXPORT kerndock NAMESPACE kerndock:: FILE kerndock-targets.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/kerndock-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES sdk/cmake/kerndock-config.cmake sdk/cmake/KerndockPlugin.cmake
              ${PROJECT_BINARY_DIR}/kerndock-config-version.cmake
        DESTINATION ${package_folder})

configure_file(cmake/kerndock.pc.in kerndock.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kerndock.pc DESTINATION ${KERNDOCK_LIBDIR}/pkgconfig)
