/* A copy of a matrix with its rows and columns in another order. An item is a row of the copy. */

SETUP_KERNEL(measure_permuted_row, Permuting) {
    const int32_t row = with->source[item];
    with->to.begin[item] = row == PADDING_ROW ? 1 : row_length(with->from, row);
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

/* The keys may lie in the room of the values that then replace them. */
SETUP_FUNCTION void permute_by_sorting(Rows from, Rows to, int32_t length, const int32_t *place, int64_t *keys,
                                       const Team *team) {
    FOR_EACH_LANE (k, length)
        keys[k] = (int64_t)(place != NULL ? place[from.column[k]] : from.column[k]) << 32 | k;
    team_sync(team);
    team_sort(team, keys, length);
    FOR_EACH_LANE (k, length) {
        const int64_t key = keys[k];
        to.column[k] = (int32_t)(key >> 32);
        to.value[k] = from.value[key & INT32_MAX];
    }
    team_sync(team);
}

SETUP_FUNCTION Rows entries_from(Rows rows, int64_t row) {
    rows.column += rows.begin[row];
    rows.value += rows.begin[row];
    return rows;
}

SETUP_FUNCTION void fetch_source_rows(const Permuting *with, int64_t item) {
    enum { NEAR = 4, FAR = 12, LINE_VALUES = 8, MOST_VALUES = 96 };
    const Rows own = with->from;
    const int32_t far = with->source[item + FAR < with->to.count ? item + FAR : item];
    const int32_t near = with->source[item + NEAR < with->to.count ? item + NEAR : item];
    if (far >= 0)
        FETCH_AHEAD(own.begin + far);
    for (int32_t k = 0; near >= 0 && k < row_length(own, near) && k < MOST_VALUES; k += LINE_VALUES) {
        FETCH_AHEAD(own.column + own.begin[near] + k);
        FETCH_AHEAD(own.value + own.begin[near] + k);
    }
}

/* With a RankedRow as scratch. */
SETUP_FUNCTION void permute_row(Rows from, Rows to, int32_t length, const int32_t *place, const Team *team) {
    void *room = length <= MAX_RANKED_ROW ? (void *)team->scratch : (void *)to.value;
    if (length <= MAX_RANKED_ROW && team->lanes == 1)
        permute_short_row(from, to, length, place, (RankedRow *)room);
    else
        permute_by_sorting(from, to, length, place, (int64_t *)room, team);
}

SETUP_KERNEL(fill_permuted_row, Permuting) {
    const int32_t row = with->source[item];
    if (LOOKS_AHEAD)
        fetch_source_rows(with, item);
    if (row != PADDING_ROW)
        permute_row(entries_from(with->from, row), entries_from(with->to, item), row_length(with->from, row),
                    with->place, team);
}

/* An item is an old row, of which only the values are read. */
SETUP_KERNEL(settle_row, Permuting) {
    const Rows to = entries_from(with->to, with->target[item]);
    Rows from = to;
    from.value = with->from.value + with->from.begin[item];
    permute_row(from, to, row_length(with->from, item), NULL, team);
}

/* Once the other rows are filled. */
SETUP_KERNEL(fill_padding_row, Permuting) {
    if (with->source[item] != PADDING_ROW)
        return;
    int64_t other = item - item % with->node_rows;
    while (with->source[other] == PADDING_ROW)
        other++;
    double diagonal = 0;
    FOR_EACH_BLOCK (entry, with->to, other)
        diagonal = with->to.column[entry] == other ? with->to.value[entry] : diagonal;
    with->to.column[with->to.begin[item]] = (int32_t)item;
    with->to.value[with->to.begin[item]] = PADDING_VALUE(diagonal);
}
