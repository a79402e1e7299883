/* Finding the unknowns of one node, wherever they lie, and the component that each of them is. */
#include "setup/row_likeness.h"

SETUP_FUNCTION int64_t global_column(const NodeSearch *with, int32_t column) {
    return column < with->a.count ? with->first + column : with->ghost[column - with->a.count];
}

SETUP_FUNCTION uint32_t column_hash(const NodeSearch *with, int32_t column) {
    return scramble((uint32_t)global_column(with, column) + 1);
}

SETUP_FUNCTION int32_t earlier_column(const NodeSearch *with, int32_t one, int32_t other) {
    return global_column(with, one) < global_column(with, other) ? one : other;
}

SETUP_FUNCTION bool may_be_in_node(const int32_t *is_constraint, int64_t column) {
    return is_constraint == NULL || is_constraint[column] == 0;
}

SETUP_KERNEL(hash_pattern, NodeSearch) {
    uint32_t hash = 0;
    FOR_EACH_BLOCK (entry, with->a, item)
        if (may_be_in_node(with->is_constraint, with->a.column[entry]))
            hash += column_hash(with, with->a.column[entry]);
    with->hash[item] = hash;
}

/* Twins are coupled rows with the same columns. The tally's sum counts the rows that have too few. */
SETUP_KERNEL(find_twins, NodeSearch) {
    if (!may_be_in_node(with->is_constraint, item)) {
        with->leader[item] = (int32_t)item;
        with->size[item] = 1;
        with->twins[item] = with->block_size; /* so that it joins no other */
        return;
    }
    const uint32_t hash = with->hash[item];
    int32_t leader = (int32_t)item;
    int32_t twins = 1;
    FOR_EACH_BLOCK (entry, with->a, item) {
        const int32_t column = with->a.column[entry];
        if (column < with->columns && with->hash[column] == hash && column != item &&
            may_be_in_node(with->is_constraint, column)) {
            leader = earlier_column(with, leader, column);
            twins++;
        }
    }
    with->leader[item] = leader;
    with->twins[item] = with->size[item] = twins;
    team->tally.sum += twins < with->block_size;
}

/* Each column flips one bit, so two sketches differ in about as many bits as their rows do in columns. */
SETUP_KERNEL(sketch_pattern, NodeSearch) {
    PatternSketch sketch = {{0, 0}};
    if (with->twins[item] < with->block_size) {
        FOR_EACH_BLOCK (entry, with->a, item) {
            const uint32_t hash = column_hash(with, with->a.column[entry]);
            if (may_be_in_node(with->is_constraint, with->a.column[entry]))
                sketch.bits[hash / 64 % 2] ^= UINT64_C(1) << hash % 64;
        }
    }
    with->sketch[item] = sketch;
}

SETUP_FUNCTION int32_t count_ones(uint64_t bits) {
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return (int32_t)(((bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * UINT64_C(0x0101010101010101) >> 56);
}

/* Where zeros were dropped, a row with too few twins fills its node with the rows that differ least from it. */
SETUP_KERNEL(find_alike, NodeSearch) {
    const int32_t room = with->block_size - with->twins[item];
    if (room <= 0)
        return;
    const PatternSketch own = with->sketch[item];
    const int32_t length = row_length(with->a, item), most = MOST_DIFFERING_COLUMNS(with->likeness, length);
    int32_t nearest[MAX_BLOCK_SIZE];
    int32_t distances[MAX_BLOCK_SIZE];
    int32_t count = 0;
    FOR_EACH_BLOCK (entry, with->a, item) {
        const int32_t column = with->a.column[entry];
        if (column >= with->columns || with->twins[column] > room || with->hash[column] == with->hash[item])
            continue;
        const PatternSketch other = with->sketch[column];
        int32_t distance = count_ones(own.bits[0] ^ other.bits[0]) + count_ones(own.bits[1] ^ other.bits[1]);
        if (distance <= most && with->likeness == ROWS_AKIN && column < with->a.count) /* a sketch is too rough */
            distance = count_differing(with->a, item, column);
        if (distance > most)
            continue;
        int32_t k = count;
        for (; k > 0 && distances[k - 1] > distance; k--) {
            nearest[k] = nearest[k - 1];
            distances[k] = distances[k - 1];
        }
        nearest[k] = column;
        distances[k] = distance;
        count += count < room;
    }
    for (int32_t k = 0; k < count; k++)
        with->leader[item] = earlier_column(with, with->leader[item], nearest[k]);
    with->size[item] += count;
    if (count > 0 && with->nearest != NULL)
        with->nearest[item] = nearest[0];
}

/* On an edge of a regular mesh, only one row of a node may be coupled to all the others. */
SETUP_KERNEL(follow_nearest, NodeSearch) {
    if (with->size[item] >= with->block_size || with->size[item] == with->twins[item])
        return;
    const int32_t nearest = with->nearest[item];
    if (nearest < with->a.count && with->size[nearest] == with->block_size)
        with->leader[item] = with->leader[nearest];
}

/* A constant in one component c is all but a null vector. So a row's entries in the other nodes' c sum to minus its
 * entry in its own node's c, which over the root of the diagonal is largest in the row that is c. */
SETUP_FUNCTION void weigh_components(const Grouping *with, int32_t row, double *score) {
    double diagonal = 0;
    for (int32_t c = 0; c < with->block_size; c++)
        score[c] = 0;
    FOR_EACH_BLOCK (entry, with->a, row) {
        const int32_t column = with->a.column[entry];
        diagonal = column == row ? with->a.value[entry] : diagonal;
        if (with->component[column] != NO_COMPONENT && may_be_in_node(with->is_constraint, column) &&
            (column >= with->a.count || with->leader[column] != with->leader[row]))
            score[with->component[column]] -= with->a.value[entry];
    }
    for (int32_t c = 0; c < with->block_size; c++)
        score[c] *= diagonal != 0 ? copysign(1 / sqrt(fabs(diagonal)), diagonal) : 0;
}

/* An item is a group. The highest score is served first. The tally counts the groups that vote, and those in which a
 * component changes. */
SETUP_KERNEL(vote_components, Grouping) {
    const int64_t group = with->list != NULL ? with->list[item] : item;
    const int32_t count = group_size(with, group), *rows = group_rows(with, group);
    if (with->list != NULL ? count != with->block_size : !votes_as_irregular(with, group))
        return;
    double score[MAX_GROUP_ROWS][MAX_BLOCK_SIZE];
    int32_t taken[MAX_BLOCK_SIZE] = {0};
    bool changes = false;
    for (int32_t k = 0; k < count; k++) {
        weigh_components(with, rows[k], score[k]);
        with->voted[rows[k]] = NO_COMPONENT;
    }
    for (int32_t served = 0; served < count; served++) {
        int32_t best = -1;
        int32_t component = 0;
        for (int32_t k = 0; k < count; k++) {
            for (int32_t c = 0; c < with->block_size && with->voted[rows[k]] == NO_COMPONENT; c++) {
                if (taken[c] * with->block_size < count && (best < 0 || score[k][c] > score[best][component])) {
                    best = k;
                    component = c;
                }
            }
        }
        with->voted[rows[best]] = component;
        taken[component]++;
        changes = changes || component != with->component[rows[best]];
    }
    team->tally.sum += 1 + ((uint64_t)changes << VOTER_BITS);
}

/* Adds, for each order of a node's rows, how nearly symmetric that makes its block with an oriented neighbour. The
 * diagonal counts a little more, which decides between orders that are equally symmetric. */
SETUP_FUNCTION void weigh_orientations(const double *block, int32_t block_size, int32_t neighbour, double *score) {
    for (int32_t own = 0; own < ORIENTATIONS(block_size); own++) {
        for (int32_t i = 0; i < block_size; i++) {
            for (int32_t j = i; j < block_size; j++)
                score[own] += (i == j ? 1.1 : 2) * block[ORIENTED(own, i) * block_size + ORIENTED(neighbour, j)] *
                              block[ORIENTED(own, j) * block_size + ORIENTED(neighbour, i)];
        }
    }
}

SETUP_FUNCTION void propose_orientation(const Orienting *with, int64_t node) {
    const Rows a = with->a;
    double score[ORIENTATIONS(MAX_ORIENTED_SIZE)] = {0};
    double whole = 0;
    FOR_EACH_BLOCK (entry, a, node) {
        if (a.column[entry] == node || with->orientation[a.column[entry]] == OUTSIDE_NODES)
            continue;
        for (int32_t k = 0; k < block_area(a); k++)
            whole += block_at(a, entry)[k] * block_at(a, entry)[k];
        if (with->orientation[a.column[entry]] >= 0)
            weigh_orientations(block_at(a, entry), a.height, with->orientation[a.column[entry]], score);
    }
    int32_t best = 0;
    double second = -DBL_MAX;
    for (int32_t own = 1; own < ORIENTATIONS(a.height); own++) {
        second = fmax(second, fmin(score[own], score[best]));
        best = score[own] > score[best] ? own : best;
    }
    const double lead = (score[best] - second) / whole;
    with->proposed[node] = best;
    with->lead[node] = lead >= 0 ? (int32_t)ceil(LEAD_UNITS * fmin(lead, 1.0)) : -1;
}

/* The tally's `most` is the greatest lead of a node that is not oriented yet. */
SETUP_KERNEL(propose_orientations, Orienting) {
    if (with->orientation[item] != NOT_ORIENTED)
        return;
    if (with->awake[item] != 0)
        propose_orientation(with, item);
    with->awake[item] = 0;
    tally_most(team, with->lead[item] > 0 ? (uint64_t)with->lead[item] : 0);
}

SETUP_KERNEL(accept_orientations, Orienting) {
    if (with->orientation[item] != NOT_ORIENTED || with->lead[item] < with->least_lead)
        return;
    with->orientation[item] = with->proposed[item];
    FOR_EACH_BLOCK (entry, with->a, item)
        with->awake[with->a.column[entry]] = 1;
}

/* Blocks on a surface are not symmetric, and may mislead. But a node's rows annihilate each component's constant only
 * in the right order. The tally's sum counts the nodes that are proposed another. */
SETUP_KERNEL(balance_orientations, Orienting) {
    const int32_t block_size = with->a.height, current = with->proposed[item] = with->orientation[item];
    double sums[MAX_ORIENTED_SIZE * MAX_ORIENTED_SIZE] = {0};
    const double *own = NULL;
    FOR_EACH_BLOCK (entry, with->a, item) {
        const int32_t other = with->orientation[with->a.column[entry]];
        if (other == OUTSIDE_NODES && current >= 0)
            continue;
        if (current < 0 || other < 0)
            return;
        own = with->a.column[entry] == item ? block_at(with->a, entry) : own;
        for (int32_t k = 0; k < block_size * block_size && with->a.column[entry] != item; k++)
            sums[k] += block_at(with->a, entry)[k / block_size * block_size + ORIENTED(other, k % block_size)];
    }
    double least = INFINITY;
    for (int32_t orientation = 0; own != NULL && orientation < ORIENTATIONS(block_size); orientation++) {
        double excess = 0;
        for (int32_t k = 0; k < block_size * block_size; k++)
            excess += fabs(sums[k] + own[k / block_size * block_size + ORIENTED(orientation, k % block_size)]);
        excess /= orientation == current ? 2 : 1;
        with->proposed[item] = excess < least ? orientation : with->proposed[item];
        least = fmin(least, excess);
    }
    team->tally.sum += with->proposed[item] != current;
}
