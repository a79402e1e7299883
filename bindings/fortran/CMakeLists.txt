# The Fortran module. Its code is an archive: like the .mod file, it serves only the compiler that made it.
set(module_folder ${PROJECT_BINARY_DIR}/fortran)
add_library(lamina_fortran STATIC lamina.f90 lamina_c.f90 lamina_views.f90)
add_library(lamina::fortran ALIAS lamina_fortran)
target_link_libraries(lamina_fortran PUBLIC lamina MPI::MPI_Fortran)
target_include_directories(lamina_fortran PUBLIC $<BUILD_INTERFACE:${module_folder}>)
set_target_properties(lamina_fortran PROPERTIES EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${module_folder}
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  target_compile_options(lamina_fortran PRIVATE -std=f2008 -Wall -Wextra $<$<BOOL:${LAMINA_WERROR}>:-Werror>)
endif()

# A folder of their own, since pkg-config leaves out /usr/include, where a Fortran compiler does not look.
set(installed_modules ${CMAKE_INSTALL_INCLUDEDIR}/lamina-fortran)
install(TARGETS lamina_fortran EXPORT laminaFortran INCLUDES DESTINATION ${installed_modules})
install(DIRECTORY ${module_folder}/ DESTINATION ${installed_modules} FILES_MATCHING PATTERN *.mod)
install(EXPORT laminaFortran NAMESPACE lamina:: DESTINATION ${package_folder})
configure_file(lamina-fortran.pc.in ${staged}/lamina-fortran.pc @ONLY)
install(FILES ${staged}/lamina-fortran.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
