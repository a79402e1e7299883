/* The row that stands for each node, and the levels of a breadth-first search among those. */

SETUP_FUNCTION int32_t place_of_row(const NodePlaces *with, int64_t row) {
    return with->place != NULL ? with->place[row] : (int32_t)row;
}

/* An item is a row, as in the next. */
SETUP_KERNEL(fill_places, NodePlaces) {
    with->filled[with->place[item]] = (int32_t)item + 1;
}

SETUP_KERNEL(find_node_leader, NodePlaces) {
    const int32_t first = place_of_row(with, item) / with->block_size * with->block_size;
    int32_t longest = -1;
    for (int32_t place = first; place < first + with->block_size; place++) {
        const int32_t row = with->place != NULL ? with->filled[place] - 1 : place;
        if (row >= 0 && row_length(with->a, row) > longest) {
            longest = row_length(with->a, row);
            with->leader[item] = row;
        }
    }
}

SETUP_FUNCTION uint64_t *claim_on(const Frontier *with, int32_t column) {
    return with->claim + (with->nodes.block_size == 1 ? column : with->nodes.place[column] / with->nodes.block_size);
}

/* The highest is the one that a search in turn would make first. */
SETUP_FUNCTION uint64_t search_claim(const Frontier *with, int64_t item, int32_t k) {
    return ~((uint64_t)(with->head + item + 1) << 32 | (uint32_t)k);
}

SETUP_KERNEL(claim_root, Frontier) {
    *claim_on(with, with->queue[item]) = UINT64_MAX;
}

/* An item is a node of the level, as in the next. */
SETUP_KERNEL(claim_neighbours, Frontier) {
    enum { NEAR = 4, FAR = 12 };
    const Rows a = with->nodes.a;
    const int32_t *row = with->queue + with->head + item, *columns = a.column + a.begin[*row];
    if (LOOKS_AHEAD && with->head + item + FAR < with->tail) {
        FETCH_AHEAD(a.begin + row[FAR]);
        FETCH_AHEAD(a.column + a.begin[row[NEAR]]);
        FETCH_AHEAD(a.column + a.begin[row[NEAR] + 1]);
    }
    uint64_t leads = 0;
    for (int32_t k = 0, length = row_length(a, *row); k < length && columns[k] < a.count; k++)
        if (raise_to(claim_on(with, columns[k]), search_claim(with, item, k)))
            leads |= UINT64_C(1) << k % 64;
    with->leads[item] = leads;
}

/* It counts them, and after a scan it fills the queue. */
SETUP_KERNEL(queue_children, Frontier) {
    const Rows a = with->nodes.a;
    const uint64_t leads = with->leads[item];
    const int32_t row = with->queue[with->head + item], length = leads != 0 ? row_length(a, row) : 0;
    int64_t next = with->fills ? with->first[item] : 0;
    for (int32_t k = 0; k < length; k++) {
        if ((leads >> k % 64 & 1) == 0)
            continue;
        const int32_t column = a.column[a.begin[row] + k];
        if (column >= a.count || *claim_on(with, column) != search_claim(with, item, k))
            continue;
        if (with->fills)
            with->queue[with->tail + next] = with->nodes.leader != NULL ? with->nodes.leader[column] : column;
        next++;
    }
    if (!with->fills)
        with->first[item] = next;
}
