/* Unknowns that are tied to one another far more strongly than to all others, as by fast reactions or by springs.
 * Where their block is nearly singular, the group floats like a stiff region. */
#include "setup/block_inverse.h"

enum { MOST_STIFF_ROWS = 256, MOST_INVERTED_ROWS = 16, MOST_CUT_ROWS = 4 /* fewer than a row of a mesh reaches */ };

#define NOISE_SHARE (16 * DBL_EPSILON)

typedef struct StiffGroup {
    int32_t row[MOST_STIFF_ROWS];
    int32_t count;
    int32_t most_rows;
    bool is_cut;      /* it reaches another rank */
    double outside;   /* the largest nonzero that leaves it, over its row's largest */
    int32_t ways_out; /* such nonzeros above rounding, less those that are small only by their unknown's unit */
    bool is_held;     /* the diagonal of its block dominates, and in some row clearly */
} StiffGroup;

SETUP_FUNCTION int32_t place_in_group(const StiffGroup *group, int32_t row) {
    int32_t place = 0;
    while (place < group->count && group->row[place] != row)
        place++;
    return place;
}

/* Along this rank's nonzeros above a share of their row's largest. Returns false if those lead too far. */
SETUP_FUNCTION bool grow_stiff_group(const ContrastSearch *with, StiffGroup *group, double share) {
    for (int32_t next = 0; next < group->count; next++) {
        const int32_t row = group->row[next];
        group->is_cut = group->is_cut || row >= with->rows.count;
        if (row >= with->rows.count)
            continue;
        const double least = share * scale_of_row(with, row);
        FOR_EACH_BLOCK (entry, with->rows, row) {
            const int32_t column = entry_column(with->rows, row, entry);
            if (fabs(entry_value(with->rows, row, entry)) <= least || place_in_group(group, column) < group->count)
                continue;
            if (group->count == group->most_rows)
                return false;
            group->row[group->count++] = column;
        }
    }
    return true;
}

/* Of a group that is cut, only the first row counts. */
SETUP_FUNCTION void measure_stiff_group(const ContrastSearch *with, StiffGroup *group) {
    double least_excess = 1;
    double most_excess = 0;
    group->outside = 0;
    group->ways_out = 0;
    for (int32_t i = 0; i < (group->is_cut ? 1 : group->count); i++) {
        const int32_t row = group->row[i];
        double excess = 0;
        FOR_EACH_BLOCK (entry, with->rows, row) {
            const int32_t column = entry_column(with->rows, row, entry), place = place_in_group(group, column);
            const double share = fabs(entry_value(with->rows, row, entry)) / scale_of_row(with, row);
            excess += place == i ? share : place < group->count ? -share : 0;
            group->outside = raised_to(group->outside, place < group->count ? 0 : share);
            if (place == group->count && share > NOISE_SHARE && column < with->rows.count)
                group->ways_out += LEAST_CONTRAST * share_of(with, column, column) >= 1 ? 1 : -1;
        }
        least_excess = fmin(least_excess, excess);
        most_excess = raised_to(most_excess, excess);
    }
    group->is_held = least_excess >= -NOISE_SHARE && most_excess >= STRONG_SHARE;
}

/* The diagonal of |B^-1| |B| shows how far the terms of a small group's block cancel, in whatever units. */
SETUP_FUNCTION double cancellation_in(const ContrastSearch *with, const StiffGroup *group) {
    const int32_t n = group->count;
    double block[MOST_INVERTED_ROWS * MOST_INVERTED_ROWS];
    double copy[MOST_INVERTED_ROWS * MOST_INVERTED_ROWS];
    double inverse[MOST_INVERTED_ROWS * MOST_INVERTED_ROWS];
    for (int32_t k = 0; k < n * n; k++)
        block[k] = copy[k] = 0;
    for (int32_t i = 0; i < n; i++) {
        const int32_t row = group->row[i];
        FOR_EACH_BLOCK (entry, with->rows, row) {
            const int32_t j = place_in_group(group, entry_column(with->rows, row, entry));
            if (j < n)
                block[i * n + j] = copy[i * n + j] = entry_value(with->rows, row, entry) / scale_of_row(with, row);
        }
    }
    if (!invert_block(copy, n, false, 0, inverse))
        return INFINITY;
    double most = 1;
    for (int32_t i = 0; i < n; i++) {
        double sum = 0;
        for (int32_t j = 0; j < n; j++)
            sum += fabs(inverse[i * n + j] * block[j * n + i]);
        most = raised_to(most, sum);
    }
    return most;
}

/* One that is cut, or too large to invert, may cancel as far as its couplings are weak. But a large cluster of a mesh
 * may be loosely attached by chance, so it takes several that are all far weaker. */
SETUP_FUNCTION double contrast_of_group(const ContrastSearch *with, const StiffGroup *group) {
    if (group->count <= with->block_size || group->is_cut != (with->kind == CONTRAST_CUT_GROUP))
        return 0;
    const double most = fmin(1 / group->outside, 1 / DBL_EPSILON);
    if (group->is_cut && group->count <= MOST_CUT_ROWS * with->block_size)
        return group->outside * LEAST_GROUP_CONTRAST <= 1 ? most : 0;
    if (!group->is_cut && group->count <= MOST_INVERTED_ROWS)
        return fmin(cancellation_in(with, group), most);
    const bool is_far_weaker = group->ways_out > 1 && group->outside * LEAST_GROUP_CONTRAST * 10 <= 1;
    return is_far_weaker && (group->is_cut || !group->is_held) ? most : 0;
}

/* Rates spread over many decades make groups within groups, each of which is grown from the last. */
SETUP_FUNCTION double contrast_around(const ContrastSearch *with, int32_t row, bool is_wide) {
    enum { MOST_NESTED = 4 };
    StiffGroup group;
    group.row[0] = row;
    group.count = 1;
    group.most_rows = with->kind == CONTRAST_CUT_GROUP ? MOST_STIFF_ROWS / 4
                      : is_wide                        ? MOST_STIFF_ROWS
                                                       : MOST_INVERTED_ROWS;
    group.is_cut = false;
    double contrast = 0;
    double share = 1.0 / LEAST_CONTRAST;
    for (int32_t depth = 0; depth < MOST_NESTED && !group.is_cut && grow_stiff_group(with, &group, share); depth++) {
        measure_stiff_group(with, &group);
        if (group.outside == 0 || (group.is_cut && depth > 0))
            break;
        contrast = raised_to(contrast, contrast_of_group(with, &group));
        share = STRONG_SHARE * group.outside;
    }
    return contrast;
}

SETUP_FUNCTION bool towers_over(const ContrastSearch *with, int64_t row, int64_t other) {
    return other >= 0 && other < with->rows.count && with->scales[row] >= LEAST_CONTRAST * with->scales[other] &&
           row_length(with->rows, row) > with->block_size && row_length(with->rows, other) > with->block_size;
}

/* In any numbering, some row of a small stiff zone lies beside an ordinary one, and is far larger. */
SETUP_FUNCTION bool is_step(const ContrastSearch *with, int64_t row) {
    return towers_over(with, row, row - 1) || towers_over(with, row, row + 1);
}

SETUP_KERNEL(count_steps, ContrastSearch) {
    team->tally.sum += is_step(with, item);
}

/* An item is a run of rows, of which one is sampled; or for CONTRAST_STEP_GROUP a row. The tally is as
 * find_contrast's, and its sum counts the stiff groups of the kind. */
SETUP_KERNEL(find_stiff_groups, ContrastSearch) {
    const uint32_t lot = scramble((uint32_t)item), stride = (uint32_t)with->stride;
    const bool at_steps = with->kind == CONTRAST_STEP_GROUP;
    if (at_steps && (!is_step(with, item) || lot % stride != 0))
        return;
    const double contrast = contrast_around(with, (int32_t)(at_steps ? item : item * stride + lot % stride),
                                            lot / stride % (uint32_t)with->wide_stride == 0);
    team->tally.sum += contrast > 0;
    tally_most(team, value_bits(contrast));
}
