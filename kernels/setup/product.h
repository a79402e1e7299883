/* The product of two sparse matrices. A team takes a row and gathers it in a hash table. It goes through the left
 * row's nonzeros in order, and its lanes share out the right row, whose columns differ: so no sum has two writers. */

typedef struct RowTable {
    int32_t *used;
    int64_t *order; /* a column and its slot */
    LaneTerm *posted;
    uint32_t *keys; /* a column plus one */
    double *values;
    int32_t slot_bits;
} RowTable;

/* row_table_bytes() of table.h gives its size. */
SETUP_FUNCTION RowTable row_table_of(const SparseProduct *with, const Team *team) {
    int64_t *order = (int64_t *)team->scratch + 1;
    LaneTerm *posted = (LaneTerm *)(void *)(order + with->most + team->lanes);
    uint32_t *keys = (uint32_t *)(void *)(posted + team->lanes);
    const RowTable table = {
        (int32_t *)team->scratch, order, posted, keys, (double *)(keys + (INT64_C(1) << with->slot_bits)),
        with->slot_bits};
    return table;
}

SETUP_FUNCTION uint32_t slot_of(RowTable table, int32_t column) {
    const uint32_t key = (uint32_t)column + 1;
    for (uint32_t slot = key * 0x9e3779b1U >> (32 - table.slot_bits);;
         slot = (slot + 1) & ((1U << table.slot_bits) - 1)) {
        const uint32_t held = team_claim(table.keys + slot, key);
        if (held == key)
            return slot;
        if (held == 0) {
            team_append(table.order, table.used, (int64_t)column << 32 | slot);
            return slot;
        }
    }
}

/* The right factor's row for one left nonzero. */
typedef struct Terms {
    const int32_t *column;
    const double *value; /* NULL for a single one */
    int32_t count;
    int32_t owned_columns; /* later ones are still to be translated */
} Terms;

/* For the tentative prolongator, a weakly linked node counts as part of this row's own aggregate. That keeps the
 * product sparse, and leaves what it makes of the near-nullspace as it is. */
SETUP_FUNCTION Terms terms_of(const SparseProduct *with, int64_t row, int64_t entry, int32_t area) {
    int64_t middle = with->left.column[entry];
    if (with->aggregate != NULL) {
        const int32_t *column = with->aggregate + (with->link[entry] != 0 ? middle : row);
        const Terms terms = {column, with->near_nullspace != NULL ? with->near_nullspace + middle * area : NULL,
                             *column != NO_AGGREGATE, INT32_MAX};
        return terms;
    }
    const int32_t owned_columns = middle < with->right.own.count ? with->owned_columns : INT32_MAX;
    const Rows right = part_with(&with->right, &middle);
    const int64_t first = right.begin[middle];
    const Terms terms = {right.column + first, right.value + first * area, row_length(right, middle), owned_columns};
    return terms;
}

/* The right rows lie all over the memory. */
SETUP_FUNCTION void fetch_later_terms(const SparseProduct *with, int64_t entry, bool with_values) {
    enum { NEAR = 12, FAR = 24 };
    const Rows right = with->right.own;
    if (!LOOKS_AHEAD || entry + FAR >= with->left.begin[with->left.count])
        return;
    const int32_t near = with->left.column[entry + NEAR], far = with->left.column[entry + FAR];
    if (far < right.count)
        FETCH_AHEAD(right.begin + far);
    if (near >= right.count)
        return;
    FETCH_AHEAD(right.column + right.begin[near]);
    FETCH_AHEAD(right.column + right.begin[near + 1]);
    if (with_values) {
        FETCH_AHEAD(right.value + right.begin[near]);
        FETCH_AHEAD(right.value + right.begin[near + 1]);
    }
}

SETUP_FUNCTION int32_t term_column(const SparseProduct *with, Terms terms, int32_t k) {
    const int32_t column = terms.column[k];
    return column < terms.owned_columns ? column : with->ghost_column[column - terms.owned_columns];
}

SETUP_FUNCTION void empty_table(RowTable table, Team *team, int32_t used) {
    FOR_EACH_LANE (k, used)
        table.keys[table.order[k] & UINT32_MAX] = 0;
    team_sync(team);
    if (team->lane == 0)
        *table.used = 0;
    team_sync(team);
}

/* A nonzero whose column has no name becomes a zero on the diagonal. Where `to` shares its values, the tally's sum
 * counts those that are yet to be zeroed. */
SETUP_KERNEL(rename_columns, Renaming) {
    const int64_t first = with->from.begin[item];
    const int32_t own = with->name[item];
    FOR_EACH_LANE (k, row_length(with->from, item)) {
        const int32_t name = with->name[with->from.column[first + k]];
        with->to.column[first + k] = name != NO_AGGREGATE ? name : own != NO_AGGREGATE ? own : 0;
        if (with->to.value != with->from.value)
            with->to.value[first + k] = name != NO_AGGREGATE ? with->from.value[first + k] : 0;
        else if (name == NO_AGGREGATE && own != NO_AGGREGATE)
            team->tally.sum += with->from.value[first + k] != 0;
    }
}

/* The tally's sum counts the products of blocks. */
SETUP_KERNEL(count_terms, SparseProduct) {
    FOR_EACH_BLOCK (entry, with->left, item)
        team->tally.sum += (uint64_t)terms_of(with, item, entry, 0).count;
}

/* The tally's sum counts the rows that overflow, and its `most` is the longest of the others. */
SETUP_KERNEL(count_product, SparseProduct) {
    if (with->least > 0 && with->out.begin[item] != ROW_OVERFLOWED)
        return;
    const RowTable table = row_table_of(with, team);
    FOR_EACH_BLOCK (entry, with->left, item) {
        const Terms terms = terms_of(with, item, entry, 0);
        fetch_later_terms(with, entry, false);
        for (int32_t k = team->lane; k < terms.count && team_peek(table.used) <= with->most; k += team->lanes)
            slot_of(table, term_column(with, terms, k));
        if (team_peek(table.used) > with->most)
            break;
    }
    team_sync(team);
    const int32_t used = *table.used;
    if (team->lane == 0) {
        with->out.begin[item] = used <= with->most ? used : ROW_OVERFLOWED;
        team->tally.sum += used > with->most;
        tally_most(team, used <= with->most ? (uint64_t)used : 0);
    }
    empty_table(table, team, used);
}

#define NO_SLOT UINT32_MAX

/* Each of the first `count` lanes has a term. The first lane with a slot adds all that go there, in the lanes' order.
 */
SETUP_FUNCTION void add_in_order(RowTable table, const Team *team, int32_t count, uint32_t slot, double term) {
    table.posted[team->lane].value = term;
    table.posted[team->lane].slot = slot;
    team_sync(team);
    int32_t first = 0;
    while (table.posted[first].slot != slot)
        first++;
    if (slot != NO_SLOT && first == team->lane) {
        double sum = table.values[slot];
        for (int32_t lane = first; lane < count; lane++)
            if (table.posted[lane].slot == slot)
                sum += table.posted[lane].value;
        table.values[slot] = sum;
    }
}

/* Term k of `terms`, where it has so many. With `sharers`, so many lanes may have terms for one column. */
SETUP_FUNCTION void add_scalar_term(const SparseProduct *with, RowTable table, const Team *team, double left,
                                    Terms terms, int32_t k, int32_t sharers) {
    const uint32_t slot = k < terms.count ? slot_of(table, term_column(with, terms, k)) : NO_SLOT;
    const double term = k < terms.count && terms.value != NULL ? left * terms.value[k] : left;
    if (team->lanes > 1 && sharers > 1)
        add_in_order(table, team, sharers < team->lanes ? sharers : team->lanes, slot, term);
    else if (k < terms.count)
        table.values[slot] += term;
    team_sync(team);
}

SETUP_FUNCTION void add_scalar_terms(const SparseProduct *with, RowTable table, Team *team, double left, Terms terms) {
    for (int32_t first = 0; first < terms.count; first += team->lanes)
        add_scalar_term(with, table, team, left, terms, first + team->lane, with->repeats ? terms.count - first : 1);
}

/* A row of the tentative prolongator has one nonzero at most, so here the lanes share out the left row. */
SETUP_FUNCTION void add_tentative_terms(const SparseProduct *with, int64_t row, RowTable table, Team *team) {
    const int64_t end = with->left.begin[row + 1];
    for (int64_t first = with->left.begin[row]; first < end; first += team->lanes) {
        const bool has_entry = first + team->lane < end;
        const int64_t entry = has_entry ? first + team->lane : first;
        add_scalar_term(with, table, team, with->left.value[entry], terms_of(with, row, entry, 1), has_entry ? 0 : 1,
                        (int32_t)(end - first));
    }
}

/* The left block is `height` by `inner`, and the right ones `inner` by `width`. A lane takes one row of a product. */
SETUP_FUNCTION void add_block_terms(const SparseProduct *with, RowTable table, Team *team, const double *left,
                                    Terms terms, int32_t height, int32_t inner, int32_t width) {
    FOR_EACH_LANE (task, terms.count * height) {
        const int32_t k = task / height, i = task % height;
        double *sums = table.values + ((int64_t)slot_of(table, term_column(with, terms, k)) * height + i) * width;
        double own[MAX_BLOCK_SIZE];
        for (int32_t j = 0; j < width; j++)
            own[j] = sums[j];
        for (int32_t m = 0; m < inner; m++)
            for (int32_t j = 0; j < width; j++)
                own[j] += left[i * inner + m] * terms.value[((int64_t)k * inner + m) * width + j];
        for (int32_t j = 0; j < width; j++)
            sums[j] = own[j];
    }
    team_sync(team);
}

SETUP_FUNCTION void add_right_rows(const SparseProduct *with, int64_t row, RowTable table, Team *team, int32_t height,
                                   int32_t inner, int32_t width) {
    FOR_EACH_BLOCK (entry, with->left, row) {
        const Terms terms = terms_of(with, row, entry, inner * width);
        const double *left = with->left.value + entry * height * inner;
        fetch_later_terms(with, entry, height * inner * width == 1);
        if (height * inner * width == 1)
            add_scalar_terms(with, table, team, *left, terms);
        else
            add_block_terms(with, table, team, left, terms, height, inner, width);
    }
}

SETUP_FUNCTION void fill_row(const SparseProduct *with, int64_t row, Team *team, int32_t height, int32_t inner,
                             int32_t width) {
    const int32_t length = row_length(with->out, row), area = height * width;
    if (length <= with->least || length > with->most)
        return;
    const RowTable table = row_table_of(with, team);
    if (area * inner == 1 && with->aggregate != NULL)
        add_tentative_terms(with, row, table, team);
    else
        add_right_rows(with, row, table, team, height, inner, width);
    if (with->sorted)
        team_sort(team, table.order, length);
    const int64_t first = with->out.begin[row];
    FOR_EACH_LANE (k, length)
        with->out.column[first + k] = (int32_t)(table.order[k] >> 32);
    FOR_EACH_LANE (task, length * area) {
        double *sum = table.values + (table.order[task / area] & UINT32_MAX) * area + task % area;
        with->out.value[first * area + task] = *sum;
        *sum = 0;
    }
    empty_table(table, team, length);
}

SETUP_KERNEL(fill_product, SparseProduct) {
    fill_row(with, item, team, 1, 1, 1);
}

/* The shapes of solid mechanics in three dimensions get loops of a constant count. */
SETUP_KERNEL(fill_block_product, SparseProduct) {
    const int32_t height = with->left.height, inner = with->left.width, width = with->out.width;
    if (height == 3 && inner == 3 && width == 3)
        fill_row(with, item, team, 3, 3, 3);
    else if (height == 3 && inner == 3 && width == 6)
        fill_row(with, item, team, 3, 3, 6);
    else if (height == 6 && inner == 3 && width == 6)
        fill_row(with, item, team, 6, 3, 6);
    else if (height == 6 && inner == 6 && width == 6)
        fill_row(with, item, team, 6, 6, 6);
    else
        fill_row(with, item, team, height, inner, width);
}
