#include "sparse/tiles/block_plan.h"

#include "base/integer.h"

#include <stdlib.h>

/* Sorting rows by length saves padding, but scatters y and spreads a slice's reads of x. So each window is sorted
 * only if it is padded by more than the first share, and the whole block only if it still is by the second. */
enum { WINDOW_ROWS = 1024 };
static const double window_padding_limit = 0.04;
static const double block_padding_limit = 0.20;
static const double least_saving = 0.03;

typedef struct Planner {
    const SliceFormat *format;
    BlockPlan *plan;
    int32_t long_row; /* rows with more entries get slices of their own */
} Planner;

/* Sums over a run of planned slices. */
typedef struct Cost {
    int64_t bytes;
    int64_t slots;
    int64_t entries;
} Cost;

static bool reserve(void **array, int64_t *capacity, int64_t needed, size_t element_size) {
    if (needed <= *capacity)
        return true;
    void *grown = realloc(*array, (size_t)(2 * needed) * element_size);
    if (grown == NULL)
        return false;
    *array = grown;
    *capacity = 2 * needed;
    return true;
}

static void add_slice(const Planner *planner, PlannedSlice planned, const uint16_t *list) {
    BlockPlan *plan = planner->plan;
    const int64_t most_notes = plan->note_bytes + MAX_PATTERN * (int64_t)sizeof(int32_t);
    if (!reserve((void **)&plan->slices, &plan->slice_capacity, plan->slice_count + 1, sizeof planned) ||
        !reserve((void **)&plan->notes, &plan->note_capacity, most_notes, 1)) {
        plan->out_of_memory = true;
        return;
    }
    planned.notes = (int32_t)plan->note_bytes;
    void *notes = plan->notes + plan->note_bytes;
    const SliceHeader *header = &planned.slice.header;
    slice_choose_index(planner->format, list, &planned.slice, notes);
    if (list != NULL) {
        memcpy(notes, list, header->rows * sizeof *list);
        plan->note_bytes += SLICE_ROWS * (int64_t)sizeof *list;
    } else if (slice_has_pattern(header)) {
        plan->note_bytes += header->length * (int64_t)sizeof(int32_t);
    }
    plan->slices[plan->slice_count++] = planned;
}

static PlannedSlice slice_of(enum RowKind kind, int32_t first_row, int64_t rows) {
    return (PlannedSlice){.slice.header = {.first_row = first_row,
                                           .rows = (uint8_t)smaller(rows, SLICE_ROWS),
                                           .kind = (uint8_t)(16 * kind)}};
}

static bool is_long(const Planner *planner, int32_t row) {
    return csr_row_length(planner->format->csr, row) > planner->long_row;
}

static void plan_consecutive(const Planner *planner, int32_t begin, int32_t end) {
    for (int32_t row = begin; row < end;) {
        const int32_t first = row;
        while (row < end && row - first < SLICE_ROWS && !is_long(planner, row))
            row++;
        if (row > first)
            add_slice(planner, slice_of(ROWS_CONSECUTIVE, first, row - first), NULL);
        else
            row++;
    }
}

/* Interior rows from long to short, then boundary rows from short to long: lengths stay close where the two meet. */
static int32_t sort_key(const Csr *csr, int32_t row) {
    const int32_t length = csr_row_length(csr, row);
    const bool boundary = length > 0 && csr->column[csr->row_begin[row + 1] - 1] >= csr->owned_columns;
    return boundary ? MAX_SHORT_ROW + length : MAX_SHORT_ROW - length;
}

static void plan_sorted(const Planner *planner, int32_t begin, int32_t end) {
    enum { KEYS = 2 * MAX_SHORT_ROW + 1 };
    const Csr *csr = planner->format->csr;
    int32_t key_begin[KEYS + 1] = {0};
    for (int32_t row = begin; row < end; row++)
        if (!is_long(planner, row))
            key_begin[sort_key(csr, row) + 1]++;
    for (int32_t key = 0; key < KEYS; key++)
        key_begin[key + 1] += key_begin[key];
    uint16_t order[BLOCK_ROWS];
    for (int32_t row = begin; row < end; row++)
        if (!is_long(planner, row))
            order[key_begin[sort_key(csr, row)]++] = (uint16_t)(row - begin);
    for (int32_t first = 0; first < key_begin[KEYS]; first += SLICE_ROWS)
        add_slice(planner, slice_of(ROWS_LISTED, begin, key_begin[KEYS] - first), order + first);
}

static Cost cost_since(const Planner *planner, int64_t first_slice) {
    Cost cost = {0};
    for (int64_t i = first_slice; i < planner->plan->slice_count; i++) {
        const Slice *slice = &planner->plan->slices[i].slice;
        cost.bytes += slice_payload_bytes(planner->format, &slice->header) + (int64_t)sizeof(SliceHeader);
        cost.slots += (int64_t)slice->header.length * SLICE_ROWS;
        cost.entries += slice->entries;
    }
    return cost;
}

/* The slices from `first_slice` on hold rows [begin, end). Replaces them by sorted ones where that pays. */
static void try_sorting(const Planner *planner, int64_t first_slice, int32_t begin, int32_t end, double padding_limit) {
    BlockPlan *plan = planner->plan;
    const Cost before = cost_since(planner, first_slice);
    if ((double)before.slots <= (1 + padding_limit) * (double)before.entries)
        return;
    const int64_t first_sorted = plan->slice_count;
    plan_sorted(planner, begin, end);
    const int64_t sorted = plan->slice_count - first_sorted;
    if ((double)cost_since(planner, first_sorted).bytes < (1 - least_saving) * (double)before.bytes) {
        memmove(plan->slices + first_slice, plan->slices + first_sorted, (size_t)sorted * sizeof *plan->slices);
        plan->slice_count = first_slice + sorted;
    } else {
        plan->slice_count = first_sorted;
    }
}

static void plan_long_row(const Planner *planner, int32_t row) {
    const Csr *csr = planner->format->csr;
    const enum RowKind kind = csr_row_length(csr, row) > PIECE_ENTRIES ? ROWS_PIECE : ROWS_ONE;
    for (int64_t first = csr->row_begin[row]; first < csr->row_begin[row + 1]; first += PIECE_ENTRIES) {
        const int64_t entries = smaller(csr->row_begin[row + 1] - first, PIECE_ENTRIES);
        PlannedSlice planned = slice_of(kind, row, entries);
        planned.slice.first_entry = first;
        planned.slice.entries = (int32_t)entries;
        planned.long_row = row;
        add_slice(planner, planned, NULL);
    }
}

void block_plan_create(const SliceFormat *format, int32_t begin, int32_t end, BlockPlan *plan) {
    const Csr *csr = format->csr;
    /* A slice takes as long as its longest row, so one far above the mean would finish long after the others. */
    const int64_t mean = csr_entries(csr) / csr->rows;
    const Planner planner = {format, plan, (int32_t)clamp(4 * mean, SLICE_ROWS, MAX_SHORT_ROW)};
    for (int32_t window = begin; window < end; window += WINDOW_ROWS) {
        const int32_t window_end = (int32_t)smaller(window + WINDOW_ROWS, end);
        const int64_t first_slice = plan->slice_count;
        plan_consecutive(&planner, window, window_end);
        try_sorting(&planner, first_slice, window, window_end, window_padding_limit);
    }
    try_sorting(&planner, 0, begin, end, block_padding_limit);
    for (int32_t row = begin; row < end; row++)
        if (is_long(&planner, row))
            plan_long_row(&planner, row);
}

void block_plan_destroy(BlockPlan *plan) {
    free(plan->slices);
    free(plan->notes);
}
