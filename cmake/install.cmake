include(CMakePackageConfigHelpers)

install(TARGETS kernels-library EXPORT kernels-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/kernels ${PROJECT_BINARY_DIR}/include/kernels
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
# Most users have a PETSc of their own, for which they build the plug-in.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/petsc DESTINATION ${CMAKE_INSTALL_DATADIR}/kernels
        PATTERN CMakeLists.txt EXCLUDE)

set(kernels_cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kernels)
write_basic_package_version_file(kernelsConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT kernels-targets NAMESPACE kernels:: FILE kernelsConfig.cmake DESTINATION ${kernels_cmake_dir})
install(FILES ${PROJECT_BINARY_DIR}/kernelsConfigVersion.cmake DESTINATION ${kernels_cmake_dir})

# Outside the loader's own folders, programs are told where the library is, and the paths are
# relative so that the prefix can move.
if(CMAKE_INSTALL_FULL_LIBDIR MATCHES "^(/usr)?/lib(64|/${CMAKE_LIBRARY_ARCHITECTURE})?/?$")
  set(kernels_pc_prefix ${CMAKE_INSTALL_PREFIX})
  set(kernels_pc_rpath "")
else()
  file(RELATIVE_PATH kernels_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" kernels_pc_prefix "\${pcfiledir}/${kernels_to_prefix}")
  set(kernels_pc_rpath "-Wl,-rpath,\${libdir} ")
  if(NOT IS_ABSOLUTE ${CMAKE_INSTALL_LIBDIR} AND NOT IS_ABSOLUTE ${CMAKE_INSTALL_INCLUDEDIR})
    set(kernels_is_relocatable ON)
  endif()
endif()
foreach(dir LIBDIR INCLUDEDIR DATADIR)
  set(kernels_pc_${dir} "\${prefix}")
  cmake_path(APPEND kernels_pc_${dir} ${CMAKE_INSTALL_${dir}})
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/kernels.pc.in kernels.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kernels.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET kernels-tool)
  if(kernels_pc_rpath)
    file(RELATIVE_PATH kernels_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(kernels-tool PROPERTIES INSTALL_RPATH "$ORIGIN/${kernels_to_lib}")
  endif()
  install(TARGETS kernels-tool)
  install(FILES ${PROJECT_BINARY_DIR}/kernels.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(TARGET kernels-petsc)
  if(kernels_pc_rpath)
    set_target_properties(kernels-petsc PROPERTIES INSTALL_RPATH "$ORIGIN/..")
  endif()
  install(TARGETS kernels-petsc DESTINATION ${CMAKE_INSTALL_LIBDIR}/kernels)
endif()
