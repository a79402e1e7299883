/* The kernels as an AMD card runs them: their sums go through ROCm's SHUFFLE_DOWN, on waves of 32 and of 64 lanes at
 * once. HIP's shuffle is played in local memory. CMake puts the line that defines SHUFFLE_DOWN before this file. */
#include "opencl/dialect.cl"

/* PoCL's time to compile grows with each copy of a barrier. */
#undef UNROLLED
#define UNROLLED NOT_UNROLLED

#define SPMM_SPECIALISES /* as for CUDA, whose copies of that loop would otherwise run only on a card */

#define __shfl_down(value, distance, width) shuffle_down(arguments->exchange, value, distance, width)

/* A lane whose source lies past its run of `width` lanes keeps its own value. */
DEVICE_FUNCTION int32_t source_thread(int32_t thread, int32_t wave, int32_t distance, int32_t width) {
    const int32_t lane = thread % wave;
    return thread - lane + (lane % width + distance < width ? (lane + distance) % wave : lane);
}

/* NaN where the result depends on the size of the wave, or comes from a lane beyond the end of the group. */
DEVICE_FUNCTION real shuffle_down(LOCAL real *exchange, real value, int32_t distance, int32_t width) {
    const int32_t source = source_thread(LOCAL_ID, 64, distance, width);
    exchange[LOCAL_ID] = value;
    GROUP_BARRIER();
    value = source == source_thread(LOCAL_ID, 32, distance, width) && source < GROUP_SIZE ? exchange[source] : NAN;
    GROUP_BARRIER();
    return value;
}

#include "opencl/intrinsics.cl"

#include "portable/groups.h"
#include "portable/kernels.h"
#include "portable/spmv.h"
#include "portable/spmv_blocks.h"
#include "portable/spmv_patches.h"

#include "portable/spmm_blocks.h"
