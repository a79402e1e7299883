/* The rows of each group, and their places in an order in which a node's unknowns lie side by side. */

SETUP_FUNCTION int32_t group_size(const Grouping *with, int64_t group) {
    return (int32_t)(with->begin[group + 1] - with->begin[group]);
}

SETUP_FUNCTION int32_t *group_rows(const Grouping *with, int64_t group) {
    return with->member + with->begin[group];
}

SETUP_FUNCTION bool votes_as_irregular(const Grouping *with, int64_t group) {
    const int32_t size = group_size(with, group);
    return size > 0 && size != with->block_size && size <= MAX_GROUP_ROWS;
}

/* An item is a row, as in the next. */
SETUP_KERNEL(count_member, Grouping) {
    count_one(with->begin + with->leader[item]);
}

SETUP_KERNEL(deal_member, Grouping) {
    const int32_t group = with->leader[item];
    group_rows(with, group)[take_turn(with->voted + group)] = (int32_t)item;
}

/* Shell's sort. */
SETUP_FUNCTION void sort_rows(int32_t *rows, int32_t count) {
    for (int32_t gap = count; gap > 1;) {
        gap = gap / 3 + 1;
        for (int32_t k = gap; k < count; k++) {
            const int32_t row = rows[k];
            int32_t at = k;
            for (; at >= gap && rows[at - gap] > row; at -= gap)
                rows[at] = rows[at - gap];
            rows[at] = row;
        }
    }
}

/* An item is a group, as in the next two. Its components are guessed from the order of the user's fields, and then of
 * the rows; an irregular group's are only a stopgap. `first` gets the places that it takes. */
SETUP_KERNEL(order_members, Grouping) {
    const int32_t size = group_size(with, item), block_size = with->block_size;
    const double *fields = with->fields;
    int32_t *rows = group_rows(with, item);
    sort_rows(rows, size);
    for (int32_t k = 0; k < size; k++) {
        int32_t place = k;
        for (int32_t other = 0; fields != NULL && size == block_size && other < size; other++)
            place += other < k ? -(fields[rows[other]] > fields[rows[k]]) : fields[rows[other]] < fields[rows[k]];
        with->component[rows[k]] = place % block_size;
    }
    with->first[item] = (int64_t)((size + block_size - 1) / block_size) * block_size;
}

/* Short rows are those beyond a group's whole nodes, unless they are fixed unknowns. */
SETUP_KERNEL(weigh_group, Grouping) {
    const int32_t size = group_size(with, item), rest = size % with->block_size;
    const int64_t length = rest > 0 ? row_length(with->a, group_rows(with, item)[0]) : 0;
    const int64_t short_rows = length > 1 ? rest : 0;
    team->tally.sum += (uint64_t)(with->counted == COUNT_WHOLE_ROWS   ? size - rest
                                  : with->counted == COUNT_SHORT_ROWS ? short_rows
                                                                      : short_rows * length);
}

/* A group's rows of one component go to its nodes in turn. */
SETUP_KERNEL(place_members, Grouping) {
    const int32_t *rows = group_rows(with, item);
    int32_t taken[MAX_BLOCK_SIZE] = {0};
    for (int32_t k = 0; k < group_size(with, item); k++) {
        const int32_t component = with->component[rows[k]];
        with->place[rows[k]] = (int32_t)with->first[item] + with->block_size * taken[component]++ + component;
    }
}

/* An item is a row, as in the next. */
SETUP_KERNEL(forget_components, Grouping) {
    if (votes_as_irregular(with, with->leader[item]))
        with->component[item] = NO_COMPONENT;
}

SETUP_KERNEL(take_votes, Grouping) {
    if (votes_as_irregular(with, with->leader[item]))
        with->component[item] = with->voted[item];
}
