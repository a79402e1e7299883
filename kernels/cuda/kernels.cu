#include "cuda/dialect.cuh"
#include "cuda/kernels.h"

#include "portable/kernels.h"
#include "portable/spmv.h"
#include "portable/spmv_blocks.h"
#include "portable/spmv_patches.h"

#include "portable/spmm_blocks.h"

#ifdef SINGLE
#define FIND_KERNEL cuda_single_kernel
#else
#define FIND_KERNEL cuda_double_kernel
#endif

#define KERNEL_FUNCTION(enumerator, function, label) reinterpret_cast<const void *>(function),

const void *FIND_KERNEL(KernelId kernel) {
    const void *const functions[KERNEL_COUNT] = {KERNEL_TABLE(KERNEL_FUNCTION)};
    return functions[kernel];
}
