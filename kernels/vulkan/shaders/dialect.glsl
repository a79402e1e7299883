/* The portable dialect (portable/kernels.h) in GLSL. KERNEL, BUFFER and DECLARE_BUFFERS are left for the translation. */

#ifdef REAL_IS_float
#define real2 vec2
#else
#define real2 dvec2
#endif
const uint BYTES_OF_int = 4, BYTES_OF_uint = 4, BYTES_OF_float = 4, BYTES_OF_double = 8;
const uint BYTES_OF_ivec2 = 8, BYTES_OF_uvec2 = 8, BYTES_OF_vec2 = 8;
const uint BYTES_OF_dvec2 = 16, BYTES_OF_ivec4 = 16, BYTES_OF_uvec4 = 16;

#define sizeof(type) BYTES_OF(type)
#define BYTES_OF(type) BYTES_OF_##type

#define float2 vec2
#define int2 ivec2
#define int4 ivec4
#define uint2 uvec2
#define uint4 uvec4
#define uint8_t int /* a slice's header is unpacked as it is loaded */
#define uint16_t int
#define int32_t int
#define uint32_t uint
#define int64_t int /* enough for an index: no binding exceeds 4 GiB */
#define fabs abs
#define fmin min
#define fmax max
#define length renamed_length /* a method in GLSL */

#define DEVICE_FUNCTION
#include "portable/scalars.h"
#include "portable/spmv_operands.h"
#include "vulkan/interface.h"

layout(local_size_x_id = 0) in; /* CONSTANT_GROUP_SIZE, which GLSL wants as a literal */
layout(constant_id = CONSTANT_SUBGROUP) const int SUBGROUP = SLICE_LANES;
layout(constant_id = CONSTANT_SOFTWARE) const bool SOFTWARE = false;

layout(push_constant) uniform Pushed {
    PushConstants pushed;
};
KernelParameters parameters = pushed.parameters;

DECLARE_BUFFERS
real *scalars = BUFFER(BUFFER_SCALARS);
real *partials = BUFFER(BUFFER_PARTIALS);

#define GLOBAL
#define RESTRICT restrict
#define TUNED_KERNEL(name, groups) KERNEL(name)
#define OPERAND(type, slot) BUFFER(BUFFER_OPERANDS + (slot))
#define KERNEL_ARGUMENTS int no_arguments
#define PASS_ARGUMENTS 0
#define PARAMETERS pushed.parameters
#define BEGIN_KERNEL /* main() has already looked at the gate */

/* The grid has a second dimension only because the first may be as short as 65,535. */
#define GROUP_ID int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x)
#define GROUP_COUNT pushed.groups
#define LOCAL_ID int(gl_LocalInvocationID.x)
#define GROUP_SIZE int(gl_WorkGroupSize.x)

#define FOR_EACH_ROW_SUMMING(i, ...) FOR_EACH_ROW (i)

#ifdef ENTRY_HAS_CODED
#define MAX_CHUNK 8
#else
#define MAX_CHUNK 4
#endif
#define VALUE_CHUNK 4 /* a driver grants no more registers */
#define NARROW_3X3_PAIRS 1
#define RUNS_ALL_BRANCHES SOFTWARE
#define PREFETCH(from)
#define ANY_IN_GROUP(condition) any_in_group(condition)
#define NEAREST_FLOAT(value) real(float(value))
#define FLOAT_OF_BITS(word) uintBitsToFloat(word)
#define GROUP_BARRIER() barrier()
#define GROUP_FENCE() (groupMemoryBarrier(), barrier())
#define LANE_SUM(value) lane_sum(value)
#define LANE_TOTALS(name) /* shared memory is declared outside functions */

/* By the bits, since a driver may compile as if there were no NaN. */
bool isfinite(real value) {
#ifdef REAL_IS_float
    return (floatBitsToUint(value) & 0x7f800000u) != 0x7f800000u;
#else
    return (unpackDouble2x32(value).y & 0x7ff00000u) != 0x7ff00000u;
#endif
}

shared real exchanged[MAX_GROUP_SIZE];
shared real lane_sums[MAX_GROUP_SIZE / SLICE_LANES];

/* Where subgroups are narrower than a slice, the whole group must call this together. */
real lane_sum(real value) {
    if (SUBGROUP < SLICE_LANES) {
        exchanged[LOCAL_ID] = value;
        barrier();
        const int first = (LOCAL_ID & -SLICE_LANES) + (LOCAL_ID & (SUBGROUP - 1));
        value = 0;
        UNROLLED
        for (int lane = 0; lane < SLICE_LANES; lane += SUBGROUP)
            value += exchanged[first + lane];
        barrier();
    }
    UNROLLED
    for (int halvings = 1; halvings <= 5; halvings++)
        if (SLICE_LANES >> halvings < SUBGROUP)
            value += subgroupShuffleXor(value, uint(SLICE_LANES >> halvings));
    return value;
}

shared bool votes[MAX_GROUP_SIZE / SLICE_LANES];

/* Likewise. The lanes of a slice agree on the condition. */
bool any_in_group(bool condition) {
    if (SUBGROUP < SLICE_LANES) {
        if (LOCAL_ID % SLICE_LANES == 0)
            votes[LOCAL_ID / SLICE_LANES] = condition;
        barrier();
        UNROLLED
        for (int slice = 0; slice < GROUP_SIZE / SLICE_LANES; slice++)
            condition = condition || votes[slice];
        barrier();
    }
    return condition;
}

#include "portable/groups.h"

/* Likely names that GLSL keeps for itself. */
#define active renamed_active
#define buffer renamed_buffer
#define common renamed_common
#define filter renamed_filter
#define fixed renamed_fixed
#define half renamed_half
#define in renamed_in
#define input renamed_input
#define out renamed_out
#define output renamed_output
#define patch renamed_patch
#define sample renamed_sample
#define smooth renamed_smooth
