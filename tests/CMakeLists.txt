# Each unit/test_*.c runs on one rank and each mpi/test_*.c on one to four. All link support/*.c.
# mpi/conformance/ and mpi/trees/ run on any back end, and mock/test_*.c on the mock GPU that lies beside them.
set(test_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=1
  HWLOC_COMPONENTS=-opencl,-gl,-pci,-linux:pci,-x86 # probing the hardware would be much of each start
  MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=1 # MPICH yields when idle
  HWLOC_LIBXML=0 # the hwloc of an MPI from elsewhere warns of the system's libxml2
  OMP_WAIT_POLICY=passive LAMINA_MODULE_PATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC lamina_core lamina::cmocka)

# A test that exits with 77 is shown as skipped.
function(lamina_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 300 SKIP_RETURN_CODE 77)
  # A new build folder has no record of times. The long tests go first, so that none is left to run alone at the end.
  if(name MATCHES "^(conformance_(opencl|vulkan|metal)|install_packages|cluster_slurm)")
    set_tests_properties(${name} PROPERTIES COST 60)
  elseif(name MATCHES "^(cli|cluster|conformance)_" AND NOT name MATCHES "opencl|vulkan") # those find caches filled
    set_tests_properties(${name} PROPERTIES COST 10)
  endif()
endfunction()

# Beside other tests, ranks mostly spin, waiting for one that has no core. So such a test gets one core to itself, where
# a waiting rank hands it straight to the next. The scripts' ranks, and the threads of a lone rank, run in parallel.
function(lamina_add_mpi_test name ranks)
  list(APPEND test_environment OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none)
  lamina_add_test(${name}_${ranks} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${ARGN})
  if(ranks GREATER 1)
    set_tests_properties(${name}_${ranks} PROPERTIES PROCESSOR_AFFINITY ON)
  endif()
endfunction()

# Builds FOLDER/test_NAME.c as FOLDER_NAME, and runs it on each given number of ranks, or else without a launcher.
function(lamina_add_program source)
  string(REGEX REPLACE "^(.*)/test_(.*)\\.c$" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(NOT ARGN)
    lamina_add_test(${name} $<TARGET_FILE:${name}>)
  endif()
  foreach(ranks ${ARGN})
    lamina_add_mpi_test(${name} ${ranks} $<TARGET_FILE:${name}>)
  endforeach()
endfunction()

# A script in Python that shares cli/program.py, and the Python that cli/ has found. Further arguments are variables.
function(lamina_add_script name script)
  if(LAMINA_SCIPY_PYTHON)
    lamina_add_test(${name} ${CMAKE_COMMAND} -E env PROGRAM=$<TARGET_FILE:lamina_program> CMAKE=${CMAKE_COMMAND}
      MPIEXEC=${MPIEXEC_EXECUTABLE} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli ${ARGN}
      ${LAMINA_SCIPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} -v)
  else()
    lamina_add_test(${name} sh -c "echo no python3 has SciPy && exit 77")
  endif()
endfunction()

file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/test_*.c mpi/test_*.c)
foreach(source ${test_sources})
  if(source MATCHES "^unit/")
    lamina_add_program(${source})
  else()
    lamina_add_program(${source} 1 2 3 4)
  endif()
endforeach()

foreach(suite conformance trees)
  file(GLOB suite_sources CONFIGURE_DEPENDS mpi/${suite}/*.c)
  add_executable(${suite} ${suite_sources})
  target_link_libraries(${suite} PRIVATE test_support)
  set_target_properties(${suite} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

# The arguments are a back end and any settings.
function(lamina_add_conformance name)
  lamina_add_test(conformance_${name}_1 $<TARGET_FILE:conformance> ${ARGN})
  lamina_add_mpi_test(conformance_${name} 3 $<TARGET_FILE:conformance> ${ARGN})
endfunction()

foreach(backend cpu avx2 avx512 cuda)
  lamina_add_conformance(${backend} ${backend})
endforeach()
lamina_add_conformance(cuda_streamed cuda memory_strategy=streaming)
lamina_add_conformance(cuda_mixed cuda precision=mixed)
lamina_add_program(cuda/test_paths.c 1 3)

# The arguments are a back end and any settings. The registry's test is the long one.
function(lamina_add_trees name)
  lamina_add_test(trees_${name}_1 $<TARGET_FILE:trees> ${ARGN})
  lamina_add_mpi_test(trees_${name} 3 $<TARGET_FILE:trees> ${ARGN} skip=every_type_*)
endfunction()

foreach(ranks 1 2 3 4)
  lamina_add_mpi_test(trees_cpu ${ranks} $<TARGET_FILE:trees> cpu)
endforeach()
lamina_add_trees(cuda cuda)

# The mock takes the place of two GPU modules, in a folder that only its tests name.
find_package(Threads REQUIRED)
set(mock_folder ${PROJECT_BINARY_DIR}/tests/mock-modules)
add_library(mock_device OBJECT mock/memory.c mock/queues.c mock/segments.c mock/work.c mock/single.c)
# The kernels keep small counts in reals, which a float holds exactly.
set_source_files_properties(mock/single.c PROPERTIES COMPILE_OPTIONS -Wno-conversion)
target_include_directories(mock_device PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(mock_device PUBLIC lamina_kernels Threads::Threads m rt)
function(lamina_add_mock backend variable)
  add_library(mock_${backend} MODULE mock/module.c $<TARGET_OBJECTS:lamina_scalar>
    $<TARGET_OBJECTS:lamina_setup>)
  target_compile_definitions(mock_${backend} PRIVATE MOCK_NAME="${backend}" VISIBLE_DEVICES="${variable}")
  target_link_libraries(mock_${backend} PRIVATE mock_device)
  set_target_properties(mock_${backend} PROPERTIES
    OUTPUT_NAME lamina_${backend} LIBRARY_OUTPUT_DIRECTORY ${mock_folder})
endfunction()
lamina_add_mock(cuda CUDA_VISIBLE_DEVICES)
lamina_add_mock(rocm ROCR_VISIBLE_DEVICES)
# Once loaded, they answer to these libraries' names too. The second has none of the functions.
target_sources(mock_cuda PRIVATE mock/nccl.c)
set_source_files_properties(mock/nccl.c PROPERTIES COMPILE_OPTIONS -Wno-missing-prototypes) # only dlsym calls them
target_link_options(mock_cuda PRIVATE LINKER:-soname,libnccl.so.2)
target_link_options(mock_rocm PRIVATE LINKER:-soname,librccl.so.1)

file(MAKE_DIRECTORY ${mock_folder})
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/liblamina_scotch.so ${mock_folder}/liblamina_scotch.so SYMBOLIC)

set(real_environment ${test_environment})
list(APPEND test_environment LAMINA_MODULE_PATH=${mock_folder} CUDA_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=0)
lamina_add_test(conformance_mock_1 $<TARGET_FILE:conformance> cuda)
lamina_add_mpi_test(conformance_mock_mixed 2 $<TARGET_FILE:conformance> cuda precision=mixed)
lamina_add_mpi_test(conformance_mock_streamed 3 $<TARGET_FILE:conformance> cuda memory_strategy=streaming)
lamina_add_mpi_test(operators_mock 2 $<TARGET_FILE:mpi_operators> cuda)
file(GLOB mock_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} mock/test_*.c)
foreach(source ${mock_tests})
  if(source MATCHES "^mock/test_(module|threads).c$")
    lamina_add_program(${source})
  elseif(source STREQUAL "mock/test_paths.c")
    lamina_add_program(${source} 2 3)
    set_target_properties(mock_paths PROPERTIES ENABLE_EXPORTS ON)
    set_tests_properties(mock_paths_2 PROPERTIES PROCESSOR_AFFINITY OFF) # ranks that share memory, in parallel
  else()
    lamina_add_program(${source} 1 3 4)
  endif()
endforeach()

# The mock beside the real modules that need no GPU.
set(trees_folder ${PROJECT_BINARY_DIR}/tests/mock-and-petsc)
file(MAKE_DIRECTORY ${trees_folder})
file(CREATE_LINK ${mock_folder}/liblamina_cuda.so ${trees_folder}/liblamina_cuda.so SYMBOLIC)
foreach(module petsc mumps scotch)
  file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/liblamina_${module}.so ${trees_folder}/liblamina_${module}.so SYMBOLIC)
endforeach()
list(APPEND test_environment LAMINA_MODULE_PATH=${trees_folder})
lamina_add_trees(mock_streamed cuda memory_strategy=streaming skip=every_type_*)
lamina_add_trees(mock_mixed cuda precision=mixed)
set(test_environment ${real_environment})

add_subdirectory(opencl)
add_subdirectory(cli)
add_subdirectory(cluster)
add_subdirectory(install)
add_subdirectory(python)
add_subdirectory(fortran)
add_subdirectory(rocm)
add_subdirectory(vulkan)
include(petsc/tests.cmake)
include(direct/tests.cmake)
