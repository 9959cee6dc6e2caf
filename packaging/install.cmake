# What `cmake --install` copies. The names in capitals come from CMakeLists.txt, and fill the package's templates.

include(GNUInstallDirs)
set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/kestrelfft")
set(shared_directory LIBDIR)

if(WIN32)
  set(shared_directory BINDIR)
  install(FILES "${PROJECT_BINARY_DIR}/${IMPLIB}" TYPE LIB)
elseif(NOT SHARED STREQUAL cargo_shared)
  # The name that -lkestrelfft finds.
  file(CREATE_LINK ${SHARED} "${PROJECT_BINARY_DIR}/${cargo_shared}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/${cargo_shared}" TYPE LIB)
endif()
install(PROGRAMS "${PROJECT_BINARY_DIR}/${SHARED}" DESTINATION "${CMAKE_INSTALL_${shared_directory}}")
install(PROGRAMS "${PROJECT_BINARY_DIR}/${tool}" TYPE BIN)
set_target_properties(kestrelfft_archive PROPERTIES EXCLUDE_FROM_ALL OFF)
install(FILES "${PROJECT_BINARY_DIR}/${STATIC}" TYPE LIB)
# Only make builds the layers.
install(DIRECTORY include/ TYPE INCLUDE PATTERN kestrelfft_mpi.h EXCLUDE)
install(FILES LICENSE-APACHE LICENSE-MIT packaging/notices/NOTICES DESTINATION "${CMAKE_INSTALL_DOCDIR}")

set(VERSION ${PROJECT_VERSION})
set(MAJOR ${PROJECT_VERSION_MAJOR})
set(CMAKEDIR "${CMAKE_INSTALL_FULL_LIBDIR}/cmake/kestrelfft")
file(RELATIVE_PATH CMAKEDIR_TO_INCLUDEDIR "${CMAKEDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH LIBDIR_TO_SHARED "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_${shared_directory}}/${SHARED}")
foreach(name kestrelfft-config.cmake kestrelfft-config-version.cmake)
  configure_file(packaging/${name}.in package/${name} @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/package/${name}" DESTINATION "${package_directory}")
endforeach()
