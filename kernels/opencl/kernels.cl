#include "opencl/dialect.cl"

#ifdef INLINE_PTX
#include "opencl/intrinsics_ptx.cl"
#else
#include "opencl/intrinsics.cl"
#endif

#include "portable/groups.h"
#include "portable/kernels.h"
#include "portable/spmv.h"
#include "portable/spmv_blocks.h"
#include "portable/spmv_patches.h"

#include "portable/spmm_blocks.h"
