/* Grouping a block of rows into slices. Blocks are planned independently, one thread each. */
#ifndef LAMINA_SPARSE_TILES_BLOCK_PLAN_H
#define LAMINA_SPARSE_TILES_BLOCK_PLAN_H

#include "sparse/tiles/slice.h"

enum { BLOCK_ROWS = 16384 };

typedef struct PlannedSlice {
    Slice slice;
    int32_t notes;    /* where its row list or its pattern starts in the block's notes, in bytes */
    int32_t long_row; /* for ROWS_PIECE */
} PlannedSlice;

typedef struct BlockPlan {
    PlannedSlice *slices;
    int64_t slice_count;
    int64_t slice_capacity;
    uint8_t *notes;
    int64_t note_bytes;
    int64_t note_capacity;
    bool out_of_memory;
} BlockPlan;

/* Plans rows [begin, end), at most BLOCK_ROWS, into a zeroed plan. The pieces of a split row come out consecutive. */
void block_plan_create(const SliceFormat *format, int32_t begin, int32_t end, BlockPlan *plan);
void block_plan_destroy(BlockPlan *plan);

static inline const void *block_plan_notes(const BlockPlan *plan, const PlannedSlice *planned) {
    return plan->notes + planned->notes;
}

#endif
