/* Unknowns that are tied to one another far more strongly than to all others, as by fast reactions or by springs.
 * Where their block is nearly singular, the group floats like a stiff region. */
#include "setup/block_inverse.h"

enum { MOST_STIFF_ROWS = 256, MOST_INVERTED_ROWS = 16, MOST_CUT_ROWS = 4 /* fewer than a row of a mesh reaches */ };

#define NOISE_SHARE (16 * DBL_EPSILON)

typedef struct StiffGroup {
    int32_t row[MOST_STIFF_ROWS];
    uint16_t slots[2 * MOST_STIFF_ROWS]; /* 1 more than a row's place, or 0; twice `most_rows` are in use */
    int32_t count;
    int32_t most_rows;
    double unit;      /* in which all its nonzeros are measured; or 0, and each is over its row's largest */
    bool is_cut;      /* it reaches another rank */
    double outside;   /* the largest nonzero that leaves it */
    int32_t ways_out; /* such nonzeros above rounding, less those that are small only by their unknown's unit */
    bool is_held;     /* the diagonal of its block dominates, and in some row clearly */
} StiffGroup;

/* That of a row in the hash table, or the free one where it belongs. */
SETUP_FUNCTION uint32_t slot_in_group(const StiffGroup *group, int32_t row) {
    const uint32_t mask = 2 * (uint32_t)group->most_rows - 1;
    uint32_t slot = (uint32_t)row * 0x9e3779b1U >> 16 & mask;
    while (group->slots[slot] != 0 && group->row[group->slots[slot] - 1] != row)
        slot = (slot + 1) & mask;
    return slot;
}

/* The group's count for a row outside it. */
SETUP_FUNCTION int32_t place_in_group(const StiffGroup *group, int32_t row) {
    const int32_t held = group->slots[slot_in_group(group, row)];
    return held != 0 ? held - 1 : group->count;
}

/* With both parts of a complex unknown. */
SETUP_FUNCTION void join_group(const ContrastSearch *with, StiffGroup *group, int32_t row) {
    for (int32_t part = 0; part < with->block_size; part++) {
        group->row[group->count] = row ^ part;
        group->count++;
        group->slots[slot_in_group(group, row ^ part)] = (uint16_t)group->count;
    }
}

SETUP_FUNCTION double unit_of(const ContrastSearch *with, const StiffGroup *group, int32_t row) {
    return group->unit > 0 ? group->unit : scale_of_row(with, row);
}

/* Along this rank's nonzeros above a share of their unit. Returns false if those lead too far. */
SETUP_FUNCTION bool grow_stiff_group(const ContrastSearch *with, StiffGroup *group, double share) {
    for (int32_t next = 0; next < group->count; next++) {
        const int32_t row = group->row[next];
        group->is_cut = group->is_cut || row >= with->rows.count;
        if (row >= with->rows.count)
            continue;
        const double least = share * unit_of(with, group, row);
        FOR_EACH_BLOCK (entry, with->rows, row) {
            const int32_t column = entry_column(with->rows, row, entry);
            if (fabs(entry_value(with->rows, row, entry)) <= least || place_in_group(group, column) < group->count)
                continue;
            if (group->count == group->most_rows)
                return false;
            join_group(with, group, column);
        }
    }
    return true;
}

/* Whether an own unknown counts in its own row. */
SETUP_FUNCTION bool has_usual_unit(const ContrastSearch *with, int32_t row) {
    return LEAST_CONTRAST * fmax(share_of(with, row, row), share_of(with, row, row ^ (with->block_size - 1))) >= 1;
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
            const double share = fabs(entry_value(with->rows, row, entry)) / unit_of(with, group, row);
            excess += place == i ? share : place < group->count ? -share : 0;
            group->outside = raised_to(group->outside, place < group->count ? 0 : share);
            if (place == group->count && share > NOISE_SHARE && column < with->rows.count)
                group->ways_out += has_usual_unit(with, column) ? 1 : -1;
        }
        least_excess = fmin(least_excess, excess);
        most_excess = raised_to(most_excess, excess);
    }
    group->is_held = least_excess >= -NOISE_SHARE && most_excess >= STRONG_SHARE;
}

/* The diagonal of |B^-1| |B| shows how far the terms of a small group's block cancel, in whatever units. */
SETUP_FUNCTION double cancellation_in(const ContrastSearch *with, const StiffGroup *group) {
    const int32_t n = group->count, other_part = with->block_size - 1;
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
            sum += fabs(inverse[i * n + j]) * fmax(fabs(block[j * n + i]), fabs(block[j * n + (i ^ other_part)]));
        most = raised_to(most, sum);
    }
    return most;
}

/* One that is cut, or too large to invert, may cancel as far as its couplings are weak. But a large cluster of a mesh
 * may be loosely attached by chance, so it takes several that are all far weaker. */
SETUP_FUNCTION double contrast_of_group(const ContrastSearch *with, const StiffGroup *group) {
    if (group->count <= with->block_size ||
        (with->kind != CONTRAST_STEP_GROUP && group->is_cut != (with->kind == CONTRAST_CUT_GROUP)))
        return 0;
    double largest = 1;
    for (int32_t i = 0; group->unit > 0 && i < group->count; i++)
        largest = raised_to(largest, scale_of_row(with, group->row[i]) / group->unit);
    const double most = fmin(largest / group->outside, 1 / DBL_EPSILON);
    if (group->is_cut && group->count <= MOST_CUT_ROWS * with->block_size)
        return most >= LEAST_GROUP_CONTRAST && group->ways_out >= 0 ? most : 0;
    if (!group->is_cut && group->count <= MOST_INVERTED_ROWS)
        return fmin(cancellation_in(with, group), most);
    const bool is_far_weaker = group->ways_out > 1 && most >= 10.0 * LEAST_GROUP_CONTRAST;
    return is_far_weaker && (group->is_cut || !group->is_held) ? most : 0;
}

/* Rates spread over many decades make groups within groups, each of which is grown from the last. */
SETUP_FUNCTION double contrast_around(const ContrastSearch *with, int32_t row, double unit, bool is_wide) {
    enum { MOST_NESTED = 16, MOST_NARROW_NESTED = 2 };
    StiffGroup group;
    group.most_rows = with->kind == CONTRAST_CUT_GROUP ? MOST_STIFF_ROWS / 4
                      : is_wide                        ? MOST_STIFF_ROWS
                                                       : MOST_INVERTED_ROWS;
    for (int32_t slot = 0; slot < 2 * group.most_rows; slot++)
        group.slots[slot] = 0;
    group.count = 0;
    join_group(with, &group, row);
    group.unit = unit;
    group.is_cut = false;
    double contrast = 0;
    double share = 1.0 / LEAST_CONTRAST;
    for (int32_t left = is_wide ? MOST_NESTED : MOST_NARROW_NESTED; left > 0 && grow_stiff_group(with, &group, share);
         left--) {
        if (group.is_cut && unit > 0) /* without the other rows, it cannot be told from unequal units */
            break;
        measure_stiff_group(with, &group);
        if (group.outside == 0)
            break;
        contrast = raised_to(contrast, contrast_of_group(with, &group));
        if (group.is_held && !group.is_cut)
            break;
        share = group.outside / 8;
    }
    return contrast;
}

SETUP_FUNCTION bool towers_over(const ContrastSearch *with, int64_t row, int64_t other) {
    return other >= 0 && other < with->rows.count && with->scales[row] >= LEAST_CONTRAST * with->scales[other] &&
           row_length(with->rows, row) > with->block_size && row_length(with->rows, other) > with->block_size;
}

/* One weak coupling may be chance. */
SETUP_FUNCTION bool has_weak_couplings(const ContrastSearch *with, int64_t row) {
    const double largest = scale_of_row(with, row), weak = largest / LEAST_GROUP_CONTRAST;
    int32_t count = 0;
    FOR_EACH_BLOCK (entry, with->rows, row) {
        const double magnitude = fabs(entry_value(with->rows, row, entry));
        count += magnitude <= weak && magnitude > NOISE_SHARE * largest;
    }
    return count > 1;
}

/* In any numbering, some row of a small stiff zone lies beside an ordinary one, and is far larger. */
SETUP_FUNCTION bool is_step(const ContrastSearch *with, int64_t row) {
    if (with->hides_steps)
        return has_weak_couplings(with, row);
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
    if (at_steps && (lot % stride != 0 || !is_step(with, item)))
        return;
    const int32_t row = (int32_t)(at_steps ? item : item * stride + lot % stride);
    const bool is_wide = lot / stride % (uint32_t)with->wide_stride == 0;
    double contrast = contrast_around(with, row, 0, is_wide);
    if (is_wide && with->rows_differ) /* by its own row, a slow species is tied to the mesh as firmly as to the rest */
        contrast = raised_to(contrast, contrast_around(with, row, scale_of_row(with, row), true));
    team->tally.sum += contrast > 0;
    tally_most(team, value_bits(contrast));
}
