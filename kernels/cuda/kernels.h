/* The part of the CUDA and ROCm back ends that needs the device compiler. */
#ifndef LAMINA_CUDA_KERNELS_H
#define LAMINA_CUDA_KERNELS_H

#include "cuda/arguments.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For cudaLaunchKernel: kernels.cu, compiled once in each precision. */
const void *cuda_double_kernel(KernelId kernel);
const void *cuda_single_kernel(KernelId kernel);

const void *cuda_setup_kernel(SetupKernelId kernel);

/* tensor.cu, which only the CUDA module has. */
const void *cuda_units_kernel(KernelId kernel, MatrixUnits units);

#ifdef __cplusplus
}
#endif

#endif
