# What `cmake --install` lays down. Each part finds the others by a relative path, so the prefix may be moved.
include(CMakePackageConfigHelpers)

set(staged ${PROJECT_BINARY_DIR}/to-install)
set(data_folder ${CMAKE_INSTALL_DATADIR}/lamina)

# Sets `variable` to the way from one folder of the installation to another. Either may be absolute.
function(lamina_way variable from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH way ${from} ${to})
  string(REGEX REPLACE "/$" "" way "${way}")
  set(${variable} ${way} PARENT_SCOPE)
endfunction()

# ---- The program, the library and the modules beside it ----

set(modules)
foreach(name cuda rocm opencl vulkan petsc mumps cudss scotch matio pc)
  if(TARGET lamina_${name})
    list(APPEND modules lamina_${name})
  endif()
endforeach()
if(APPLE AND TARGET lamina_metal)
  list(APPEND modules lamina_metal)
endif()

# An MPI or a PETSc from an environment module is found where it was linked, also when that module is not loaded.
lamina_way(bin_to_lib ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})
set(origin $ORIGIN)
if(APPLE)
  set(origin @loader_path)
endif()
set_property(TARGET lamina_program APPEND PROPERTY INSTALL_RPATH ${origin}/${bin_to_lib})
set_property(TARGET ${modules} APPEND PROPERTY INSTALL_RPATH ${origin})
set_property(TARGET lamina_program lamina ${modules} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS lamina_program ${modules} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS lamina EXPORT lamina INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY lib/include/lamina TYPE INCLUDE)

# ---- For programs that call the library ----

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lamina)
install(EXPORT lamina NAMESPACE lamina:: FILE laminaTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${staged}/laminaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/laminaConfig.cmake ${staged}/laminaConfigVersion.cmake DESTINATION ${package_folder})

lamina_way(pc_to_prefix ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
lamina_way(prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_INCLUDEDIR})
lamina_way(prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_LIBDIR})
# MPI's flags come along, since its pkg-config file has no common name, and often does not exist.
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
list(JOIN mpi_cflags " " mpi_cflags)
list(JOIN MPI_C_LIBRARIES " " mpi_libs)
configure_file(cmake/lamina.pc.in ${staged}/lamina.pc @ONLY)
install(FILES ${staged}/lamina.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# ---- Job scripts, examples and the manual ----

lamina_way(jobs_to_bin ${data_folder}/jobs ${CMAKE_INSTALL_BINDIR})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS jobs/program.sh)
file(READ jobs/program.sh script)
string(REPLACE ../build/bin ${jobs_to_bin} script "${script}")
file(WRITE ${staged}/program.sh "${script}")
install(FILES ${staged}/program.sh DESTINATION ${data_folder}/jobs)
install(DIRECTORY jobs inputs DESTINATION ${data_folder} USE_SOURCE_PERMISSIONS
  REGEX "/(common.sh|quickstart.sh|program.sh|__pycache__)$" EXCLUDE)
install(DIRECTORY examples DESTINATION ${data_folder})
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
