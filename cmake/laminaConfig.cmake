# find_package(lamina) gives the target lamina::lamina, which brings MPI along, and for a project with Fortran
# lamina::fortran, if that was built.
include(CMakeFindDependencyMacro)

# FindMPI looks only for a language that the project has enabled. Linked by way of C, a source in C++ must not see
# MPI's C++ bindings, which would need another library.
if(CMAKE_C_COMPILER_LOADED)
  find_dependency(MPI COMPONENTS C)
  set(_lamina_mpi MPI::MPI_C)
  set(_lamina_definitions "$<$<COMPILE_LANGUAGE:CXX>:OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX>")
elseif(CMAKE_Fortran_COMPILER_LOADED AND NOT CMAKE_CXX_COMPILER_LOADED)
  set(_lamina_mpi "")
  set(_lamina_definitions "")
else()
  find_dependency(MPI COMPONENTS CXX)
  set(_lamina_mpi MPI::MPI_CXX)
  set(_lamina_definitions "")
endif()

if(NOT TARGET lamina::lamina)
  include("${CMAKE_CURRENT_LIST_DIR}/laminaTargets.cmake")
  set_property(TARGET lamina::lamina APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${_lamina_mpi})
  set_property(TARGET lamina::lamina APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS "${_lamina_definitions}")
endif()
if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET lamina::fortran AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/laminaFortran.cmake")
  find_dependency(MPI COMPONENTS Fortran)
  include("${CMAKE_CURRENT_LIST_DIR}/laminaFortran.cmake")
endif()
unset(_lamina_mpi)
unset(_lamina_definitions)
