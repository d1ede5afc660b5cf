# What lets other builds find the installed library.
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/regrsa)
install(EXPORT regrsaTargets NAMESPACE regrsa:: DESTINATION ${package_directory})
write_basic_package_version_file(regrsaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES regrsaConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/regrsaConfigVersion.cmake
        DESTINATION ${package_directory})

# Written while installing, because "cmake --install --prefix" may change the prefix.
set(libdir "\${prefix}")
set(includedir "\${prefix}")
cmake_path(APPEND libdir ${CMAKE_INSTALL_LIBDIR})
cmake_path(APPEND includedir ${CMAKE_INSTALL_INCLUDEDIR})
set(prefix @prefix@)
configure_file(regrsa.pc.in regrsa.pc.in @ONLY)
install(CODE "
  get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
  string(REPLACE \" \" \"\\\\ \" prefix \"\${prefix}\")
  configure_file([[${CMAKE_CURRENT_BINARY_DIR}/regrsa.pc.in]]
                 [[${CMAKE_CURRENT_BINARY_DIR}/regrsa.pc]] @ONLY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/regrsa.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
