# The CPU back ends are built into the library; each GPU back end is a module beside it, loaded on demand.
add_library(lamina_kernels INTERFACE)
target_include_directories(lamina_kernels INTERFACE . ../lib)
target_link_libraries(lamina_kernels INTERFACE lamina_options)

add_library(lamina_setup OBJECT cpu/setup.c)
target_link_libraries(lamina_setup PRIVATE lamina_kernels)

add_library(lamina_cpu STATIC cpu/backends.c $<TARGET_OBJECTS:lamina_setup>)
target_include_directories(lamina_cpu PRIVATE ../lib/include)
target_link_libraries(lamina_cpu PUBLIC lamina_kernels OpenMP::OpenMP_C m)
target_link_libraries(lamina_core PUBLIC lamina_cpu)

function(lamina_cpu_kernels name)
  add_library(lamina_${name} OBJECT cpu/kernels.c)
  target_compile_definitions(lamina_${name} PRIVATE CPU_KERNELS=cpu_kernels_${name} CPU_LANES="cpu/lanes_${name}.h")
  target_compile_options(lamina_${name} PRIVATE ${ARGN})
  target_link_libraries(lamina_${name} PRIVATE lamina_kernels OpenMP::OpenMP_C)
  target_sources(lamina_cpu PRIVATE $<TARGET_OBJECTS:lamina_${name}>)
endfunction()

lamina_cpu_kernels(scalar -fno-tree-vectorize)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  lamina_cpu_kernels(avx2 -DCPU_VECTORS -mavx2 -mfma)
  lamina_cpu_kernels(avx512 -DCPU_VECTORS -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma -mprefer-vector-width=512)
endif()

add_subdirectory(opencl)
add_subdirectory(rocm)
add_subdirectory(vulkan)

if(CMAKE_CUDA_COMPILER)
  add_library(lamina_cuda MODULE cuda/backend.c cuda/nvidia.c cuda/kernels.cu cuda/kernels_single.cu cuda/tensor.cu
    cuda/setup.cu)
  set_source_files_properties(cuda/setup.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
  target_link_libraries(lamina_cuda PRIVATE lamina_kernels CUDA::cudart_static)
  target_compile_options(lamina_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--threads=2>
    $<$<AND:$<BOOL:${LAMINA_WERROR}>,$<COMPILE_LANGUAGE:CUDA>>:--Werror=all-warnings>)
  add_dependencies(lamina lamina_cuda)
endif()
