# Any build of the tests compiles the harnesses, so that they keep up with the library and the linter sees them.
foreach(harness harness matrix vector checkpoint)
  add_library(fuzzing_${harness} OBJECT ${harness}.c)
  target_link_libraries(fuzzing_${harness} PRIVATE lamina_core)
endforeach()
if(NOT LAMINA_FUZZ)
  return()
endif()

# Coverage of the kernels would cost time and lead nowhere.
target_compile_options(lamina_core PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(lamina_messages PRIVATE -fsanitize=fuzzer-no-link)

function(lamina_add_fuzzer name harness)
  add_executable(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE fuzzing_${harness} fuzzing_harness lamina_core)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer ${ARGN})
endfunction()

foreach(format market boeing petsc tar compressed triplets hypre numpy matlab)
  lamina_add_fuzzer(${format} matrix LINKER:--wrap=shape_check_matrix)
endforeach()
lamina_add_fuzzer(vector vector)
lamina_add_fuzzer(checkpoint checkpoint)
