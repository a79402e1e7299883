/* Rearranging rows without arithmetic: choosing some, merging them into nodes, and transposing. */

SETUP_KERNEL(mark_boundary_rows, RowChoice) {
    bool has_ghost = false;
    FOR_EACH_BLOCK (entry, with->from, item)
        has_ghost = has_ghost || with->from.column[entry] >= with->owned_columns;
    with->marks[item] = has_ghost;
}

SETUP_KERNEL(list_marked_rows, RowChoice) {
    if (with->marks[item + 1] > with->marks[item])
        with->list[with->marks[item]] = (int32_t)item;
}

SETUP_KERNEL(invert_list, RowChoice) {
    with->place[with->list[item]] = (int32_t)item + 1;
}

/* Copies the listed rows. Without `place` their columns stay as they are. */
SETUP_KERNEL(select_rows, RowChoice) {
    const bool fills = with->to.column != NULL;
    int64_t next = fills ? with->to.begin[item] : 0;
    FOR_EACH_BLOCK (entry, with->from, with->list[item]) {
        const int32_t old = with->from.column[entry], column = with->place != NULL ? with->place[old] - 1 : old;
        if (column >= 0 && fills) {
            with->to.column[next] = column;
            for (int32_t k = 0; k < block_area(with->from); k++)
                block_at(with->to, next)[k] = block_at(with->from, entry)[k];
        }
        next += column >= 0;
    }
    if (!fills)
        with->to.begin[item] = next;
}

SETUP_FUNCTION int32_t place_in_nodes(const NodeMerge *with, int64_t entry) {
    const int32_t column = with->from.column[entry];
    return column < with->owned_columns ? column : with->ghost_place[column - with->owned_columns];
}

/* Merges the sorted rows of one node into a row of square blocks. */
SETUP_KERNEL(merge_nodes, NodeMerge) {
    const int32_t block_size = with->to.height;
    const int64_t *begin = with->from.begin + item * block_size;
    const bool fills = with->to.column != NULL;
    int64_t next[MAX_BLOCK_SIZE];
    for (int32_t i = 0; i < block_size; i++)
        next[i] = begin[i];
    int64_t block = fills ? with->to.begin[item] : 0;
    for (;; block++) {
        int32_t lowest = INT32_MAX;
        for (int32_t i = 0; i < block_size; i++)
            if (next[i] < begin[i + 1] && place_in_nodes(with, next[i]) < lowest)
                lowest = place_in_nodes(with, next[i]);
        if (lowest == INT32_MAX)
            break;
        const int32_t node = lowest / block_size;
        for (int32_t i = 0; i < block_size; i++) {
            for (int32_t j = 0; j < block_size; j++) {
                const bool is_there = next[i] < begin[i + 1] && place_in_nodes(with, next[i]) == node * block_size + j;
                if (fills)
                    block_at(with->to, block)[i * block_size + j] = is_there ? with->from.value[next[i]] : 0;
                next[i] += is_there;
            }
        }
        if (fills)
            with->to.column[block] = node;
    }
    if (!fills)
        with->to.begin[item] = block;
}

/* The transpose takes the owned columns alone, one row for each. */
SETUP_KERNEL(count_columns, Transposition) {
    const Rows from = part_with(&with->from, &item);
    FOR_EACH_BLOCK (entry, from, item)
        if (from.column[entry] < with->to.count)
            count_one(with->to.begin + from.column[entry]);
}

/* Gives each nonzero some place in its column, as its row and its position there. */
SETUP_KERNEL(deal_entries, Transposition) {
    int64_t row = item;
    const Rows from = part_with(&with->from, &row);
    FOR_EACH_BLOCK (entry, from, row) {
        const int32_t column = from.column[entry];
        if (column < with->to.count)
            with->source[with->to.begin[column] + take_turn(with->dealt + column)] =
                item << 32 | (entry - from.begin[row]);
    }
}

SETUP_KERNEL(fill_transpose, Transposition) {
    const int64_t first = with->to.begin[item];
    const int32_t length = row_length(with->to, item);
    team_sort(team, with->source + first, length);
    FOR_EACH_LANE (k, length) {
        int64_t row = with->source[first + k] >> 32;
        with->to.column[first + k] = (int32_t)row;
        const Rows from = part_with(&with->from, &row);
        const double *block = block_at(from, from.begin[row] + (with->source[first + k] & INT32_MAX));
        for (int32_t i = 0; i < from.height; i++)
            for (int32_t j = 0; j < from.width; j++)
                block_at(with->to, first + k)[j * from.height + i] = block[i * from.width + j];
    }
}

/* An item is a row of the real equivalent. */
SETUP_KERNEL(expand_complex_row, ComplexExpansion) {
    const int64_t begin = with->from.begin[item], first = number_of_entry(with->from, item, begin);
    FOR_EACH_LANE (k, row_length(with->from, item)) {
        with->to.value[begin + k] = part_of_number(with->from.value + 2 * (first + k / 2), item, k);
        if (with->to.column != NULL)
            with->to.column[begin + k] = with->from.column[first + k / 2] + k % 2;
    }
}
