# A PETSc with tiny integers, in a folder that only its test names.
add_library(limited_petsc MODULE petsc/limited.c)
target_include_directories(limited_petsc PRIVATE $<TARGET_PROPERTY:lamina_core,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(limited_petsc PRIVATE lamina_options MPI::MPI_C)
set_target_properties(limited_petsc PROPERTIES
  OUTPUT_NAME lamina_petsc LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/limited-petsc)
lamina_add_program(petsc/test_refusals.c 2)
target_compile_definitions(petsc_refusals PRIVATE LIMITED_FOLDER="$<TARGET_FILE_DIR:limited_petsc>")
add_dependencies(petsc_refusals limited_petsc)

if(NOT TARGET lamina_petsc)
  lamina_add_test(petsc_module sh -c "echo the PETSc module is not built && exit 77")
  return()
endif()

foreach(program iterative caller)
  lamina_add_program(petsc/test_${program}.c 1 3)
  target_sources(petsc_${program} PRIVATE petsc/system.c)
  add_dependencies(petsc_${program} lamina_petsc)
endforeach()
target_link_libraries(petsc_caller PRIVATE PkgConfig::PETSC)
lamina_add_program(petsc/test_files.c 1 3)
target_link_libraries(petsc_files PRIVATE PkgConfig::PETSC)

foreach(program program hinted)
  add_executable(petsc_${program} petsc/${program}.c)
  target_link_libraries(petsc_${program} PRIVATE lamina_options PkgConfig::PETSC MPI::MPI_C m)
  set_target_properties(petsc_${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(petsc_${program} lamina_pc)
endforeach()
if(LAMINA_SCIPY_PYTHON)
  lamina_add_test(petsc_plugin ${LAMINA_SCIPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/petsc/test_plugin.py
    ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:petsc_program> $<TARGET_FILE:lamina_pc>)
  lamina_add_test(petsc_hints ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli
    ${LAMINA_SCIPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/petsc/test_hints.py
    ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:petsc_hinted> $<TARGET_FILE:lamina_pc>)
endif()
