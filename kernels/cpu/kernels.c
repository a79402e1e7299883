/* The build defines CPU_KERNELS, the table's name, and CPU_LANES, the header of its instruction set. */
#include "cpu/kernels.h"

#include "cpu/dialect.h"

#include CPU_LANES

#include "cpu/spmv.h"

#include "cpu/spmm.h"
#include "cpu/spmv_patches.h"
#include "portable/kernels.h"

#define KERNEL_FUNCTION(enumerator, function, label) function,
const CpuKernel CPU_KERNELS[KERNEL_COUNT] = {KERNEL_TABLE(KERNEL_FUNCTION)};
