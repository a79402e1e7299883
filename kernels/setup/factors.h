/* Factors (E + L) E^-1 (E + U) without fill, in the order of the colours. They leave out the ghost columns, and any
 * nonzeros within one colour. */
#include "setup/block_inverse.h"

/* to += factor left right */
SETUP_FUNCTION void add_block_product(double *to, double factor, const double *left, const double *right, int32_t n) {
    for (int32_t k = 0; k < n * n; k++) {
        double sum = 0;
        for (int32_t m = 0; m < n; m++)
            sum += left[k / n * n + m] * right[m * n + k % n];
        to[k] += factor * sum;
    }
}

SETUP_FUNCTION int32_t colour_at(const Factoring *with, int64_t entry) {
    return with->a.column[entry] < with->a.count && !is_zero_block(with->a, entry) ? with->colour[with->a.column[entry]]
                                                                                   : (int32_t)NO_COLOUR;
}

/* The node's own block, with a diagonal that is raised as a smoother needs it. `pivot` comes zeroed. */
SETUP_FUNCTION void load_pivot(const Factoring *with, int32_t node, int32_t n, double *pivot) {
    double others[MAX_BLOCK_SIZE] = {0};
    double left_out[MAX_BLOCK_SIZE] = {0};
    FOR_EACH_BLOCK (entry, with->a, node) {
        const double *block = with->a.value + entry * n * n;
        const bool is_own = with->a.column[entry] == node;
        const bool is_out = colour_at(with, entry) == with->current || colour_at(with, entry) == NO_COLOUR;
        for (int32_t k = 0; k < n * n; k++)
            pivot[k] = is_own ? block[k] : pivot[k];
        for (int32_t i = 0; i < n && !is_own; i++) {
            others[i] += fabs(block[i * n + i]);
            left_out[i] += is_out ? fabs(block[i * n + i]) : 0;
        }
    }
    for (int32_t i = 0; i < n; i++)
        pivot[i * n + i] =
            copysign(fmax(fabs(pivot[i * n + i]), with->dominance * others[i]) + with->compensate * left_out[i],
                     pivot[i * n + i]);
}

/* Subtracts what the earlier node in this nonzero's column makes of the pivot, or of the whole row. */
SETUP_FUNCTION void eliminate_neighbour(const Factoring *with, int32_t node, int64_t entry, int32_t n, double *pivot) {
    const Rows a = with->a;
    const int32_t other = a.column[entry];
    const int64_t end = a.begin[other + 1], own_end = a.begin[node + 1];
    double multiplier[MAX_BLOCK_SIZE * MAX_BLOCK_SIZE];
    for (int32_t k = 0; k < n * n; k++)
        multiplier[k] = 0;
    add_block_product(multiplier, 1, a.value + entry * n * n, with->inverse + (int64_t)other * n * n, n);
    const int64_t mirror = find_column(a, a.begin[other], end, node);
    if (mirror < end && a.column[mirror] == node)
        add_block_product(pivot, -with->share, multiplier, a.value + mirror * n * n, n);
    for (int64_t own = a.begin[node], next = a.begin[other]; with->updates_all && own < own_end; own++) {
        if (a.column[own] == node || colour_at(with, own) <= with->colour[other])
            continue;
        next = find_column(a, next, end, a.column[own]);
        if (next < end && a.column[next] == a.column[own])
            add_block_product(a.value + own * n * n, -with->share, multiplier, a.value + next * n * n, n);
    }
}

/* Scaled by `sizes`, the pivot as it was before the elimination, or by itself where that has zeros. */
SETUP_FUNCTION bool invert_pivot(const double *pivot, const double *sizes, int32_t n, double definite, double least,
                                 double *inverse) {
    double rows[MAX_BLOCK_SIZE] = {0};
    double columns[MAX_BLOCK_SIZE] = {0};
    double scaled[MAX_BLOCK_SIZE * MAX_BLOCK_SIZE];
    for (int32_t i = 0; i < n; i++) {
        rows[i] = definite != 0 ? sqrt(fabs(sizes[i * n + i])) : 0;
        for (int32_t j = 0; definite == 0 && j < n; j++)
            rows[i] = fmax(rows[i], fmax(fabs(sizes[i * n + j]), fabs(pivot[i * n + j])));
    }
    for (int32_t j = 0; j < n; j++) {
        columns[j] = definite * rows[j];
        for (int32_t i = 0; definite == 0 && i < n; i++)
            columns[j] = fmax(columns[j], fmax(fabs(sizes[i * n + j]), fabs(pivot[i * n + j])) / rows[i]);
    }
    for (int32_t k = 0; k < n * n; k++)
        scaled[k] = pivot[k] / rows[k / n] / columns[k % n];
    if (!invert_block(scaled, n, definite != 0, least, inverse))
        return false;
    for (int32_t k = 0; k < n * n; k++)
        inverse[k] = inverse[k] / columns[k / n] / rows[k % n];
    return true;
}

/* Where no pivot will do, each row is divided by the sum of its magnitudes. */
SETUP_FUNCTION void invert_row_sums(const Factoring *with, int32_t node, int32_t n, double *inverse) {
    for (int32_t i = 0; i < n; i++) {
        double sum = 0;
        FOR_EACH_BLOCK (entry, with->a, node)
            for (int32_t j = 0; j < n; j++)
                sum += fabs(with->a.value[(entry * n + i) * n + j]);
        for (int32_t j = 0; j < n; j++)
            inverse[i * n + j] = i == j && sum > DBL_MIN ? (with->definite < 0 ? -1 : 1) / sum : 0;
    }
}

/* A pivot that the elimination has all but cancelled stays as it was. */
SETUP_FUNCTION void factor_node(const Factoring *with, int32_t node, int32_t n) {
    double before[MAX_BLOCK_SIZE * MAX_BLOCK_SIZE] = {0};
    double pivot[MAX_BLOCK_SIZE * MAX_BLOCK_SIZE] = {0};
    double *inverse = with->inverse + (int64_t)node * n * n;
    load_pivot(with, node, n, before);
    for (int32_t k = 0; k < n * n; k++)
        pivot[k] = before[k];
    for (int32_t pass = 0; pass < (with->updates_all ? with->current : 1); pass++) {
        FOR_EACH_BLOCK (entry, with->a, node) {
            const int32_t colour = colour_at(with, entry);
            if (with->updates_all ? colour == pass : colour != NO_COLOUR && colour < with->current)
                eliminate_neighbour(with, node, entry, n, pivot);
        }
    }
    if (!invert_pivot(pivot, before, n, with->definite, n > 1 ? 1e-4 : 0.02, inverse) &&
        !invert_pivot(before, before, n, with->definite, 1e-10, inverse))
        invert_row_sums(with, node, n, inverse);
}

/* A colour's rows lie apart, where a CPU would not fetch them by itself. */
SETUP_FUNCTION int32_t node_of_item(const Factoring *with, int64_t item) {
    enum { AHEAD = 4, LINE = 64 };
    const int32_t *node = with->node + with->offset + item;
    if (LOOKS_AHEAD && item + (int64_t)2 * AHEAD < with->to[PART_LOWER].count) {
        const int64_t begin = with->a.begin[node[AHEAD] - 1], end = with->a.begin[node[AHEAD]];
        FETCH_AHEAD(with->a.begin + node[(ptrdiff_t)2 * AHEAD]);
        for (int64_t entry = begin; entry < end && entry < begin + LINE; entry += LINE / (int64_t)sizeof(double)) {
            FETCH_AHEAD(with->a.column + entry);
            FETCH_AHEAD(block_at(with->a, entry));
        }
    }
    return *node - 1;
}

/* It also counts the nonzeros of the node's rows of L and U. */
SETUP_KERNEL(factor_colour, Factoring) {
    const int32_t node = node_of_item(with, item);
    if (with->a.height == 1)
        factor_node(with, node, 1);
    else
        factor_node(with, node, with->a.height);
    int32_t lower = 0;
    int32_t upper = 0;
    FOR_EACH_BLOCK (entry, with->a, node) {
        const int32_t colour = colour_at(with, entry);
        lower += colour != NO_COLOUR && colour < with->current;
        upper += colour > with->current;
    }
    with->to[PART_LOWER].begin[item] = lower;
    with->to[PART_UPPER].begin[item] = upper;
}

/* A row's nonzeros go by colour, so that its places ascend. */
SETUP_FUNCTION void extract_node(const Factoring *with, int64_t item, int32_t n) {
    const int32_t node = node_of_item(with, item), area = n * n;
    int32_t next[MAX_COLOURS + 1] = {0};
    FOR_EACH_BLOCK (entry, with->a, node)
        next[colour_at(with, entry) + 1]++;
    next[0] = 0;
    for (int32_t colour = 0; colour < with->colours; colour++)
        next[colour + 1] = colour == with->current ? 0 : next[colour + 1] + next[colour];
    FOR_EACH_BLOCK (entry, with->a, node) {
        const int32_t colour = colour_at(with, entry);
        if (colour == NO_COLOUR || colour == with->current)
            continue;
        const Rows *to = colour < with->current ? &with->to[PART_LOWER] : &with->to[PART_UPPER];
        const int64_t own = to->begin[item] + next[colour]++;
        to->column[own] = with->place[with->a.column[entry]];
        for (int32_t k = 0; k < area; k++)
            to->value[own * area + k] = 0;
        add_block_product(to->value + own * area, 1, with->inverse + (int64_t)node * area, with->a.value + entry * area,
                          n);
    }
}

/* Rows of E^-1 L and E^-1 U, whose columns are places. */
SETUP_KERNEL(extract_factors, Factoring) {
    if (with->a.height == 1)
        extract_node(with, item, 1);
    else
        extract_node(with, item, with->a.height);
}

/* Rows of E^-1 for all places, whose columns are nodes. Without columns, it counts. */
SETUP_KERNEL(extract_pivots, Factoring) {
    const Rows to = with->to[PART_PIVOTS];
    const int32_t node = with->node[item] - 1, area = block_area(with->a);
    if (to.column == NULL) {
        to.begin[item] = node != NO_NODE;
    } else if (node != NO_NODE) {
        to.column[to.begin[item]] = node;
        for (int32_t k = 0; k < area; k++)
            block_at(to, to.begin[item])[k] = with->inverse[(int64_t)node * area + k];
    }
}

SETUP_KERNEL(place_unknown, Colouring) {
    with->node[item] = with->place[item / with->a.height] * with->a.height + (int32_t)(item % with->a.height);
}
