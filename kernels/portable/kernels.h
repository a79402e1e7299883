/* All kernels but the SpMV, written once in a dialect that each back end defines before including this:
 *
 *     KERNEL(name), BEGIN_KERNEL       a kernel's head and first statement, which honours the gate and declares
 *                                      `parameters`, `scalars` and `partials`
 *     TUNED_KERNEL(name, groups)       one that needs so many registers that a compute unit holds only `groups` groups
 *     DEVICE_FUNCTION, GLOBAL          qualifiers of a helper and of a pointer into a buffer
 *     OPERAND(type, slot)              the launch's operand in that slot
 *     GROUP_ID, GROUP_COUNT, LOCAL_ID, GROUP_SIZE
 *     FOR_EACH_ROW(i)                  this thread's share of [0, parameters.count)
 *     FOR_EACH_ROW_SUMMING(i, sums...) the same, for a body that adds to those variables
 *     FOR_EACH_PAIR_SUMMING(i, a, b)   likewise, for a body that also takes row PARTNER(i) unless that is i, and so
 *                                      has twice the loads in flight
 *     GROUP_SUM(value)                 the sum over the group, in a fixed order, for its first 32 threads
 *     GROUP_FENCE()                    waits for the group, whose threads then see what the others have written to
 *                                      an operand that is declared without WRITES
 *     FLOAT_OF_BITS(word)              the float with the bits of a uint32_t; not on a CPU
 *     NEAREST_FLOAT(value)             as a real; not on a CPU either
 *     UNROLLED                         before a loop of a constant count
 *     real                             the type of vectors, values, sums and scalars: float in single precision
 *
 * OpenCL cuts each kernel out of these files as text, so its head and its closing brace start their lines. Several
 * GROUP_SUMs that each have a condition go in a loop: PoCL's time to compile doubles with each conditional barrier.
 *
 * vulkan/translate.cmake cuts them out likewise and turns them into GLSL, which lacks much of C. So in these files:
 *
 *   - An operand gets a lower-case name, by READS, WRITES or `type *name = OPERAND(type, slot);`, and after that is
 *     only indexed. Its items are real, int32_t or uint32_t.
 *   - There is no other pointer but a helper's `GLOBAL real *s`, which must point into the scalars. What works on an
 *     operand is a macro. Only the SpMV has more, through addresses.h.
 *   - A cast is to real, an integer type or an enumeration, and of a name, an item, a call or something in brackets.
 *   - bool mixes with no number. A real or an unsigned, such as FOR_EACH_ROW's index, becomes an int32_t by a cast.
 *   - int64_t has only 32 bits, enough for an index. Neither side of % is negative.
 *   - There is no static, goto, union or designated initialiser. A structure is passed by value.
 *   - Of math.h there are sqrt, fabs, fmin, fmax, floor, ceil, fma (not always fused) and isfinite, the only test for
 *     NaN that holds.
 *   - No name is a keyword of GLSL, but for those that vulkan/shaders/dialect.glsl renames.
 *
 * The build fails on a breach, except of the rules on `s`, int64_t, % and NaN.
 *
 * On a CPU a group is one thread, and FOR_EACH_ROW is a vectorised loop over consecutive rows. */
#ifndef LAMINA_PORTABLE_KERNELS_H
#define LAMINA_PORTABLE_KERNELS_H

#define READS(type, name, slot) const GLOBAL type *RESTRICT name = OPERAND(const type, slot)
#define WRITES(type, name, slot) GLOBAL type *RESTRICT name = OPERAND(type, slot)
#define HAS_FLAG(flag) ((parameters.flags & (flag)) != 0)

/* This group's part of sum `index`. */
#define STORE_SUM(index, value)                                                                                        \
    do {                                                                                                               \
        const real total_ = GROUP_SUM(value);                                                                          \
        if (LOCAL_ID == 0)                                                                                             \
            partials[(index)*parameters.stride + GROUP_ID] = total_;                                                   \
    } while (0)

#include "portable/steps.h"

#include "portable/bicgstab.h"
#include "portable/block.h"
#include "portable/cg.h"
#include "portable/cocg.h"
#include "portable/gmres.h"
#include "portable/lsqr.h"
#include "portable/minres.h"
#include "portable/pcg.h"
#include "portable/preconditioners.h"
#include "portable/sums.h"
#include "portable/vector.h"
#ifndef HAS_OWN_SPMM
#include "portable/spmm.h"
#endif

#endif
