/* One kernel in one precision. These files pass through the C preprocessor, with `real`, ENTRY and the
 * ENTRY_HAS_ of each word in its name defined, and then through ../translate.cmake, so they are GLSL with C's way of
 * declaring and indexing operands. */
#include "dialect.glsl"

#include "portable/kernels.h"

#if defined(ENTRY_HAS_SPMV) || defined(ENTRY_HAS_BLOCKS)
#include "addresses.glsl"
#include "portable/spmv.h"
#include "portable/spmv_blocks.h"
#endif
#ifdef ENTRY_HAS_PATCHES
#include "portable/spmv_patches.h"
#elif defined(ENTRY_HAS_SPMM) && defined(ENTRY_HAS_BLOCKS)
#include "portable/spmm_blocks.h"
#endif

uint *loop_was_cut = BUFFER(BINDING_FAULT);

/* lavapipe gives a thread 65,535 turns for all its loops together, and from then on silently leaves each loop after
 * one turn. This one should take two, a number that the compiler must not know. */
void check_loops() {
    int turns = 0;
    NOT_UNROLLED
    for (int left = GROUP_COUNT | 2; turns < (left & 2); left |= turns)
        turns++;
    if (turns < 2)
        loop_was_cut[0] = 1;
}

void main() {
    if (GROUP_ID >= GROUP_COUNT || (parameters.gate != S_NEVER && scalars[parameters.gate] != 0))
        return;
    ENTRY();
    if (SOFTWARE)
        check_loops();
}
