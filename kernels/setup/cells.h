/* Whether a matrix is symmetric enough for patches, and the cells from which those are made. */

/* The first of a row's nonzeros in this column or a later one. */
SETUP_FUNCTION int64_t entry_from_column(Rows rows, int64_t row, int32_t column) {
    int64_t low = rows.begin[row];
    for (int64_t high = rows.begin[row + 1]; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (rows.column[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* -1 if there is none. */
SETUP_FUNCTION int64_t entry_in_column(Rows rows, int64_t row, int32_t column) {
    const int64_t entry = entry_from_column(rows, row, column);
    return entry < rows.begin[row + 1] && rows.column[entry] == column ? entry : -1;
}

SETUP_KERNEL(find_longest_row, MirrorSurvey) {
    tally_most(team, (uint64_t)row_length(with->rows, item));
}

SETUP_KERNEL(survey_mirrors, MirrorSurvey) {
    enum { MOST_SURVEYED = 32 };
    const Rows rows = with->rows;
    const int32_t row = (int32_t)(scramble((uint32_t)item + 1) % (uint32_t)rows.count), length = row_length(rows, row);
    RowSurvey survey = {0, 0, row + 1 < rows.count && row_length(rows, row + 1) == length};
    for (int64_t entry = rows.begin[row]; entry < rows.begin[row + 1]; entry += length / MOST_SURVEYED + 1) {
        const int32_t column = rows.column[entry];
        survey.is_stencil = survey.is_stencil && rows.column[entry + length] == column + 1;
        if (column == row || column >= rows.count)
            continue;
        const int64_t mirror = entry_in_column(rows, column, row);
        const double size = fabs(rows.value[entry]);
        survey.couplings++;
        survey.mirrored += mirror >= 0 && fabs(fabs(rows.value[mirror]) - size) <= 1e-12 * size;
    }
    with->samples[item] = survey;
}

SETUP_FUNCTION bool follows(const int32_t *leader, int64_t node) {
    return leader != NULL && leader[node] != node;
}

SETUP_FUNCTION bool is_hub_node(const CellSearch *with, int64_t node) {
    return with->longest_row > 0 && row_length(with->graph, node) > with->longest_row;
}

SETUP_FUNCTION bool is_seed(const CellSearch *with, int64_t node) {
    return with->spacing == 1 || (scramble(with->first_node + (uint32_t)node + 1) % (uint32_t)with->spacing == 0 &&
                                  row_length(with->graph, node) > 1 && !is_hub_node(with, node));
}

/* An item is a node. */
SETUP_KERNEL(mark_cell_nodes, CellSearch) {
    with->marks[item] =
        with->spacing == 0 ? with->cell[item] == NO_CELL : is_seed(with, item) && !follows(with->leader, item);
}

/* After a scan of the marks. A seed is a cell, and nodes that none has reached form cells in their own order. */
SETUP_KERNEL(number_cells, CellSearch) {
    const int32_t number = (int32_t)with->marks[item];
    if (with->marks[item + 1] > number)
        with->cell[item] = with->first_cell + (with->spacing == 0 ? number / STRAY_CELL_NODES : number);
    else if (with->spacing > 0)
        with->cell[item] = NO_CELL;
}

SETUP_FUNCTION int32_t node_of_column(int32_t block_size, int32_t column) {
    return block_size == 1 ? column : block_size == 2 ? column / 2 : column / 3;
}

/* Of the cells that a node reaches, the one whose number ranks highest, in an order in which NO_CELL is the lowest. */
SETUP_FUNCTION int32_t cell_beside(const CellSearch *with, int64_t node, int32_t block_size) {
    const uint32_t odd = 0x9e3779b1U, inverse = 0x0e8b2f51U;
    uint32_t best = 0;
    FOR_EACH_BLOCK (entry, with->graph, node) {
        const int32_t other = node_of_column(block_size, with->graph.column[entry]);
        const uint32_t key = odd * (uint32_t)(with->cell[other < with->nodes ? other : node] + 1);
        best = key > best ? key : best;
    }
    return (int32_t)(inverse * best) - 1;
}

/* The tally counts the nodes that join a cell. */
SETUP_KERNEL(grow_cells, CellSearch) {
    int32_t cell = with->cell[item];
    if (cell == NO_CELL && follows(with->leader, item))
        cell = with->cell[with->leader[item]];
    else if (cell == NO_CELL && !is_hub_node(with, item))
        cell = with->block_size == 1 ? cell_beside(with, item, 1) : cell_beside(with, item, with->block_size);
    team->tally.sum += cell != with->cell[item];
    with->next[item] = cell;
}

/* Returns the slot of `key` in a table that has room, and lists the key if it is new. */
SETUP_FUNCTION uint32_t enter_key(uint32_t *table, uint32_t slots, int32_t key, int64_t *list, int32_t *count) {
    for (uint32_t slot = scramble((uint32_t)key) & (slots - 1);; slot = (slot + 1) & (slots - 1)) {
        const uint32_t held = team_claim(table + slot, (uint32_t)key + 1);
        if (held == 0)
            team_append(list, count, (int64_t)key << 32 | slot);
        if (held == 0 || held == (uint32_t)key + 1)
            return slot;
    }
}

/* An item is a cell, with a CellScratch. The tally's sum counts those with too many neighbours, which get no links,
 * and its `most` is the nodes of the largest. */
SETUP_KERNEL(link_cell, CellSearch) {
    CellScratch *scratch = (CellScratch *)(void *)team->scratch;
    const int32_t nodes = (int32_t)(with->begin[item + 1] - with->begin[item]);
    FOR_EACH_LANE (k, nodes) {
        FOR_EACH_BLOCK (entry, with->graph, with->member[with->begin[item] + k]) {
            const int32_t node = node_of_column(with->block_size, with->graph.column[entry]);
            if (node < with->graph.count && with->cell[node] != item &&
                team_peek(&scratch->count) <= MOST_CELL_NEIGHBOURS)
                team_count(scratch->couplings +
                               enter_key(scratch->key, CELL_SLOTS, with->cell[node], scratch->list, &scratch->count),
                           1);
        }
    }
    team_sync(team);
    const int32_t count = scratch->count;
    FOR_EACH_LANE (k, count) {
        const int64_t slot = scratch->list[k] % CELL_SLOTS;
        scratch->list[k] = (int64_t)scratch->couplings[slot] << 32 | scratch->list[k] >> 32;
        scratch->key[slot] = 0;
        scratch->couplings[slot] = 0;
    }
    team_sync(team);
    team_sort(team, scratch->list, count);
    Cell *cell = with->cells + item;
    const int32_t links = count > MOST_CELL_NEIGHBOURS ? 0 : at_most(count, CELL_LINKS);
    FOR_EACH_LANE (k, CELL_LINKS) {
        const int64_t link = k < links ? scratch->list[count - 1 - k] : 0;
        cell->neighbour[k] = (int32_t)(link & INT32_MAX);
        cell->couplings[k] = (uint16_t)at_most(link >> 32, UINT16_MAX);
    }
    if (team->lane == 0) {
        cell->nodes = nodes;
        cell->links = links;
        scratch->count = 0;
        team->tally.sum += count > MOST_CELL_NEIGHBOURS;
        tally_most(team, (uint64_t)nodes);
    }
    team_sync(team);
}
