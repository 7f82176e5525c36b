# A relocatable tree, for `cmake --install` and for CPack. StarPU and OpenBLAS are inside the library.
include(CMakePackageConfigHelpers)

install(TARGETS tilery tilery_lapack EXPORT Tilery INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tilery TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/tilery.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tilery)
install(TARGETS tilery-cli)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(tilery-cli PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Tilery)
install(EXPORT Tilery NAMESPACE Tilery:: FILE TileryConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(TileryConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TileryConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tilery.pc.in tilery.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tilery.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install_licences(${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
