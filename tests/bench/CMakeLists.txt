# Each program prints a line of JSON for each matrix; run.py turns those into tables.
function(lamina_add_benchmark name)
  add_executable(bench_${name} ${name}.c command.c ${ARGN})
  target_link_libraries(bench_${name} PRIVATE lamina_core)
  add_dependencies(bench_${name} lamina) # and with it the modules
endfunction()

lamina_add_benchmark(read)

add_library(bench_calls MODULE calls.c)
target_link_libraries(bench_calls PRIVATE lamina lamina_options)
set_target_properties(bench_calls PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(bench_calls lamina_python)

find_package(CUDAToolkit 12.4 QUIET) # the first with cusparseSpMV_preprocess
if(TARGET CUDA::cusparse AND TARGET CUDA::cublas)
  lamina_add_benchmark(cusparse bsr.c compare.c reference.c sell.c)
  target_link_libraries(bench_cusparse PRIVATE CUDA::cusparse CUDA::cublas CUDA::cudart_static)
else()
  message(STATUS "No CUDA Toolkit 12.4 or later: bench_cusparse is not built")
endif()

if(TARGET lamina_petsc)
  lamina_add_benchmark(petsc compare.c petsc_peer.c reference.c)
  lamina_add_benchmark(petsc_solve petsc_peer.c)
  target_link_libraries(bench_petsc_solve PRIVATE PkgConfig::PETSC)
  target_link_libraries(bench_petsc PRIVATE PkgConfig::PETSC)
  lamina_add_benchmark(steps petsc_peer.c)
  target_link_libraries(bench_steps PRIVATE PkgConfig::PETSC)
else()
  message(STATUS "No PETSc module: bench_petsc and bench_petsc_solve are not built")
endif()
