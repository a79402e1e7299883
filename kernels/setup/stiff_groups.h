/* A few unknowns that are tied to one another far more strongly than to all others, as by fast reactions or by
 * springs. Where their block is nearly singular, the group floats like a stiff region. An item is a sampled row. */
#include "setup/block_inverse.h"

enum { MOST_STIFF_ROWS = 16, MOST_CUT_ROWS = 4 /* fewer than a row of a mesh reaches */ };

typedef struct StiffGroup {
    int32_t row[MOST_STIFF_ROWS];
    int32_t count;
    bool is_cut;    /* it reaches another rank */
    double outside; /* the largest nonzero that leaves it, over its row's largest */
} StiffGroup;

SETUP_FUNCTION int32_t place_in_group(const StiffGroup *group, int32_t row) {
    int32_t place = 0;
    while (place < group->count && group->row[place] != row)
        place++;
    return place;
}

/* Along the strong nonzeros. Returns false if those lead too far. */
SETUP_FUNCTION bool grow_stiff_group(const ContrastSearch *with, StiffGroup *group) {
    for (int32_t next = 0; next < group->count; next++) {
        const int32_t row = group->row[next];
        group->is_cut = group->is_cut || row >= with->rows.count;
        if (row >= with->rows.count)
            continue;
        const double least = STRONG_SHARE * scale_of_row(with, row);
        FOR_EACH_BLOCK (entry, with->rows, row) {
            const int32_t column = entry_column(with->rows, row, entry);
            if (fabs(entry_value(with->rows, row, entry)) <= least || place_in_group(group, column) < group->count)
                continue;
            if (group->count == MOST_STIFF_ROWS)
                return false;
            group->row[group->count++] = column;
        }
    }
    return group->count > with->block_size && (!group->is_cut || group->count <= MOST_CUT_ROWS * with->block_size);
}

/* Its rows, each over its largest magnitude; only the first of one that is cut. */
SETUP_FUNCTION void load_stiff_group(const ContrastSearch *with, StiffGroup *group, double *block) {
    const int32_t n = group->count;
    for (int32_t k = 0; k < n * n; k++)
        block[k] = 0;
    for (int32_t i = 0; i < n; i++) {
        const int32_t row = group->row[i];
        if (group->is_cut && i > 0)
            return;
        FOR_EACH_BLOCK (entry, with->rows, row) {
            const int32_t j = place_in_group(group, entry_column(with->rows, row, entry));
            const double share = entry_value(with->rows, row, entry) / scale_of_row(with, row);
            if (j < n)
                block[i * n + j] = share;
            else
                group->outside = raised_to(group->outside, fabs(share));
        }
    }
}

/* The diagonal of |B^-1| |B| shows how far the block's terms cancel, in whatever units. */
SETUP_FUNCTION double cancellation_in(const double *block, int32_t n) {
    double copy[MOST_STIFF_ROWS * MOST_STIFF_ROWS];
    double inverse[MOST_STIFF_ROWS * MOST_STIFF_ROWS];
    double most = 1;
    for (int32_t k = 0; k < n * n; k++)
        copy[k] = block[k];
    if (!invert_block(copy, n, false, 0, inverse))
        return INFINITY;
    for (int32_t i = 0; i < n; i++) {
        double sum = 0;
        for (int32_t j = 0; j < n; j++)
            sum += fabs(inverse[i * n + j] * block[j * n + i]);
        most = raised_to(most, sum);
    }
    return most;
}

/* The tally is as find_contrast's, and its sum counts the stiff groups of the kind. One that is cut may cancel as far
 * as its couplings are weak. */
SETUP_KERNEL(find_stiff_groups, ContrastSearch) {
    const int64_t row = item * with->stride + scramble((uint32_t)item) % (uint32_t)with->stride;
    StiffGroup group = {{(int32_t)row}, 1, false, 0};
    double block[MOST_STIFF_ROWS * MOST_STIFF_ROWS];
    if (!grow_stiff_group(with, &group) || group.is_cut != (with->kind == CONTRAST_CUT_GROUP))
        return;
    load_stiff_group(with, &group, block);
    if (group.outside == 0 || LEAST_CONTRAST * group.outside > 1)
        return;
    const double cancellation = group.is_cut ? INFINITY : cancellation_in(block, group.count);
    team->tally.sum++;
    tally_most(team, value_bits(fmin(fmin(cancellation, 1 / group.outside), 1 / DBL_EPSILON)));
}
