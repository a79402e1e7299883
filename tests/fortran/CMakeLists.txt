# The example with each of MPI's two modules, and every procedure of the binding.
if(NOT TARGET lamina_fortran)
  lamina_add_test(fortran sh -c "echo the Fortran module is not built && exit 77")
  return()
endif()

set(example ${PROJECT_SOURCE_DIR}/examples/solve_triplets.f90)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${example})
file(READ ${example} text)
string(REPLACE "   use mpi_f08\n" "   use mpi\n" text "${text}")
file(GENERATE OUTPUT with_mpi.f90 CONTENT "${text}")

function(lamina_add_fortran_test name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE lamina_fortran lamina_options)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  foreach(ranks ${ARGN})
    lamina_add_mpi_test(${name} ${ranks} $<TARGET_FILE:${name}>)
  endforeach()
endfunction()

lamina_add_fortran_test(fortran_example_mpi_f08 ${example} 1 3)
lamina_add_fortran_test(fortran_example_mpi ${CMAKE_CURRENT_BINARY_DIR}/with_mpi.f90 2)
lamina_add_fortran_test(fortran_module test_module.f90 1 3)
