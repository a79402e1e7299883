/* A copy of a matrix with its rows and columns in another order. An item is a row of the copy. */

SETUP_KERNEL(mark_kept_columns, Permuting) {
    const int32_t source = with->source[item];
    if (source == PADDING_ROW || source >= with->from.own.count)
        return;
    FOR_EACH_BLOCK (entry, with->from.own, source)
        if (with->place[with->from.own.column[entry]] == 0)
            with->place[with->from.own.column[entry]] = 1;
}

SETUP_KERNEL(measure_permuted_row, Permuting) {
    int64_t row = with->source[item];
    const Rows from = part_with(&with->from, &row);
    with->to.begin[item] = row == PADDING_ROW ? 1 : row_length(from, row);
}

/* Counting the smaller keys has no branch, and takes many at once. */
SETUP_FUNCTION void rank_keys(RankedRow *row) {
    for (int32_t first = 0; first < row->length; first += RANKED_AT_ONCE) {
        int32_t below[RANKED_AT_ONCE] = {0};
        for (int32_t k = 0; k < row->length; k++)
            for (int32_t i = 0; i < RANKED_AT_ONCE; i++)
                below[i] += row->key[k] < row->key[first + i];
        for (int32_t i = 0; i < RANKED_AT_ONCE; i++)
            row->rank[first + i] = below[i];
    }
}

/* The rows of a node have the same columns, so the last row's ranks often serve again. */
SETUP_FUNCTION void permute_short_row(Rows from, Rows to, int32_t length, const int32_t *place, RankedRow *last) {
    int32_t differs = length != last->length;
    int32_t descends = 0;
    for (int32_t k = 0, before = -1; k < length; k++) {
        const int32_t key = place != NULL ? place[from.column[k]] : from.column[k];
        differs |= key ^ last->key[k];
        descends |= key < before;
        last->key[k] = before = key;
    }
    last->length = length;
    if (descends == 0) {
        for (int32_t k = 0; k < length; k++)
            to.column[k] = last->key[k];
        for (int32_t k = 0; k < length; k++)
            to.value[k] = from.value[k];
        return;
    }
    if (differs != 0)
        rank_keys(last);
    for (int32_t k = 0; k < length; k++) {
        to.column[last->rank[k]] = last->key[k];
        to.value[last->rank[k]] = from.value[k];
    }
}

/* Each key is sorted in the room of the value that then replaces it. */
SETUP_FUNCTION void permute_long_row(Rows from, Rows to, int32_t length, const int32_t *place, const Team *team) {
    int64_t *keys = (int64_t *)(void *)to.value;
    for (int32_t k = 0; k < length; k++)
        keys[k] = (int64_t)(place != NULL ? place[from.column[k]] : from.column[k]) << 32 | k;
    team_sort(team, keys, length);
    for (int32_t k = 0; k < length; k++) {
        const int64_t key = keys[k];
        to.column[k] = (int32_t)(key >> 32);
        to.value[k] = from.value[key & INT32_MAX];
    }
}

SETUP_FUNCTION Rows entries_from(Rows rows, int64_t row) {
    rows.column += rows.begin[row];
    rows.value += rows.begin[row];
    return rows;
}

SETUP_FUNCTION void fetch_source_rows(const Permuting *with, int64_t item) {
    enum { NEAR = 4, FAR = 12, LINE_VALUES = 8, MOST_VALUES = 96 };
    const Rows own = with->from.own;
    const int32_t far = with->source[item + FAR < with->to.count ? item + FAR : item];
    const int32_t near = with->source[item + NEAR < with->to.count ? item + NEAR : item];
    if (far >= 0 && far < own.count)
        FETCH_AHEAD(own.begin + far);
    for (int32_t k = 0; near >= 0 && near < own.count && k < row_length(own, near) && k < MOST_VALUES;
         k += LINE_VALUES) {
        FETCH_AHEAD(own.column + own.begin[near] + k);
        FETCH_AHEAD(own.value + own.begin[near] + k);
    }
}

/* For teams of one, with a RankedRow as scratch. A padding row gets a zero on its diagonal. */
SETUP_KERNEL(fill_permuted_row, Permuting) {
    const Rows to = entries_from(with->to, item);
    int64_t row = with->source[item];
    if (LOOKS_AHEAD)
        fetch_source_rows(with, item);
    if (row == PADDING_ROW) {
        to.column[0] = (int32_t)item;
        to.value[0] = 0;
        return;
    }
    const int32_t *place = row < with->from.own.count ? with->place : NULL;
    const Rows part = part_with(&with->from, &row);
    const int32_t length = row_length(part, row);
    if (length <= MAX_RANKED_ROW)
        permute_short_row(entries_from(part, row), to, length, place, (RankedRow *)(void *)team->scratch);
    else
        permute_long_row(entries_from(part, row), to, length, place, team);
}
