/* The kernels of the set-up, written once for CUDA, HIP and the CPU. They need double precision, pointers and
 * integer atomics, so the other back ends leave them to the host.
 *
 * A kernel is a function of one item, which a team of lanes runs together. Most have teams of one. A dialect defines
 *
 *     SETUP_FUNCTION                        the qualifiers of a kernel or a helper
 *     LOOKS_AHEAD, FETCH_AHEAD(address)     a CPU's prefetch; a GPU waits for memory in other threads
 *     Team                                  with `lane`, `lanes`, its `scratch` (zero at first) and the lane's `tally`
 *     team_sync(team)                       waits for the lanes, which then see what the others have written
 *     team_claim(slot, key)                 stores the key if the slot holds 0, and returns what it held
 *     team_append(list, count, item)        adds to a list that the lanes share
 *     team_count(total, more), team_raise(most, value)  a count and a maximum that the lanes share
 *     team_peek(word), team_post(word, new) a word that others may be reading or changing, such as that list's length
 *     team_sort(team, keys, count)          of distinct keys that every lane sees, as it then sees the result
 *     take_turn(counter), count_one(total)  atomic increments of 32 and 64 bits
 *     raise_to(most, value)                 an atomic maximum of 64 bits, which returns whether it has risen
 *
 * Every floating-point sum has a fixed order and nothing is contracted, so all devices give the same bits. */
#ifndef LAMINA_SETUP_KERNELS_H
#define LAMINA_SETUP_KERNELS_H

#define SETUP_KERNEL(name, Arguments)                                                                                  \
    SETUP_FUNCTION void name(const Arguments *with, int64_t item, __attribute__((unused)) Team *team)

#define FOR_EACH_BLOCK(entry, rows, row)                                                                               \
    for (int64_t entry = (rows).begin[row], end_of_##entry = (rows).begin[(row) + 1]; (entry) < end_of_##entry;        \
         (entry)++)
#define FOR_EACH_LANE(i, count) for (int32_t i = team->lane; (i) < (count); (i) += team->lanes)

#include "setup/complex_rows.h"

SETUP_FUNCTION int32_t block_area(Rows rows) {
    return rows.height * rows.width;
}

SETUP_FUNCTION double *block_at(Rows rows, int64_t entry) {
    return rows.value + entry * block_area(rows);
}

SETUP_FUNCTION int32_t row_length(Rows rows, int64_t row) {
    return (int32_t)(rows.begin[row + 1] - rows.begin[row]);
}

/* Tiles keep no such blocks, so they must not count in anything that may be made from either. */
SETUP_FUNCTION bool is_zero_block(Rows rows, int64_t entry) {
    for (int32_t k = 0; k < block_area(rows); k++)
        if (block_at(rows, entry)[k] != 0)
            return false;
    return true;
}

/* Of a sorted row: the first nonzero from `low` on that has at least this column. */
SETUP_FUNCTION int64_t find_column(Rows a, int64_t low, int64_t high, int32_t column) {
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        low = a.column[middle] < column ? middle + 1 : low;
        high = a.column[middle] < column ? high : middle;
    }
    return low;
}

/* The part that holds this row, whose number there replaces it. */
SETUP_FUNCTION Rows part_with(const StackedRows *stack, int64_t *row) {
    if (*row < stack->own.count)
        return stack->own;
    *row -= stack->own.count;
    return stack->received;
}

SETUP_FUNCTION void tally_most(Team *team, uint64_t value) {
    team->tally.most = value > team->tally.most ? value : team->tally.most;
}

/* A bijection that scatters neighbouring numbers. */
SETUP_FUNCTION uint32_t scramble(uint32_t bits) {
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
}

#include "setup/aggregates.h"
#include "setup/arrays.h"
#include "setup/colours.h"
#include "setup/dense.h"
#include "setup/diagonal.h"
#include "setup/edges.h"
#include "setup/examine.h"
#include "setup/factors.h"
#include "setup/graph.h"
#include "setup/hubs.h"
#include "setup/levels.h"
#include "setup/near_nullspace.h"
#include "setup/node_groups.h"
#include "setup/nodes.h"
#include "setup/permutation.h"
#include "setup/product.h"
#include "setup/prolongator.h"
#include "setup/rows.h"
#include "setup/scaling.h"
#include "setup/search.h"
#include "setup/slice_cuts.h"
#include "setup/slice_index.h"
#include "setup/slice_values.h"
#include "setup/stars.h"
#include "setup/tiles.h"

#include "setup/block_tiles.h"
#include "setup/cells.h"
#include "setup/checking.h"
#include "setup/clusters.h"
#include "setup/constraints.h"
#include "setup/contrast.h"
#include "setup/decoupling.h"
#include "setup/patch_rows.h"
#include "setup/patch_steps.h"
#include "setup/refill.h"
#include "setup/schur.h"
#include "setup/stiff_groups.h"

#endif
