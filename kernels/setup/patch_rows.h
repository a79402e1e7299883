/* The nodes of each patch, and the blocks that it stores. */

SETUP_FUNCTION int32_t own_nodes_of(const Patching *with, int64_t patch) {
    return (int32_t)(with->begin[patch + 1] - with->begin[patch]);
}

SETUP_FUNCTION bool is_in_patch(const Patching *with, int32_t node, int64_t patch) {
    return node < with->graph.count && with->patch[node] == patch;
}

/* An item is a patch. Its scratch is a count, a list of `room` and SETUP_GROUP_SIZE keys, and a table. The tally counts
 * the patches that do not fit. */
SETUP_KERNEL(list_patch, Patching) {
    int32_t *count = (int32_t *)(void *)team->scratch;
    int64_t *list = (int64_t *)(void *)team->scratch + 1;
    uint32_t *table = (uint32_t *)(void *)(list + with->room + SETUP_GROUP_SIZE);
    int32_t *members = with->member + with->begin[item], *halo = with->halos + item * with->room;
    const int32_t own = own_nodes_of(with, item), most = with->room - 2 * own, block_size = FORM_SIZE(with->form);
    FOR_EACH_LANE (k, own)
        list[k] = members[k];
    team_sync(team);
    team_sort(team, list, own);
    FOR_EACH_LANE (k, own) {
        members[k] = (int32_t)list[k];
        with->local[list[k]] = (uint16_t)k;
    }
    team_sync(team);
    FOR_EACH_LANE (k, own) {
        FOR_EACH_BLOCK (entry, with->graph, members[k]) {
            const int32_t node = node_of_column(block_size, with->graph.column[entry]);
            if (!is_in_patch(with, node, item) && team_peek(count) <= most)
                (void)enter_key(table, 1U << HALO_SLOT_BITS, node, list, count);
        }
    }
    team_sync(team);
    const int32_t around = *count;
    team_sort(team, list, around);
    FOR_EACH_LANE (k, around) {
        table[list[k] & UINT32_MAX] = 0;
        if (k < most)
            halo[k] = (int32_t)(list[k] >> 32);
    }
    team_sync(team);
    if (team->lane == 0) {
        const PlannedPatch patch = {{0, 0, own + around, (uint16_t)own, 0, 16 * ROWS_PATCH},
                                    around > 0 && list[around - 1] >> 32 >= with->graph.count};
        with->patches[item] = patch;
        *count = 0;
        team->tally.sum += around > most;
    }
    team_sync(team);
}

/* An item is a row. A constraint's largest nonzero stands in for the diagonal that it lacks. */
SETUP_KERNEL(measure_diagonal, Patching) {
    const int64_t diagonal = entry_in_column(with->rows, item, (int32_t)item);
    double size = diagonal >= 0 ? fabs(with->rows.value[diagonal]) : 0;
    if (size == 0) {
        FOR_EACH_BLOCK (entry, with->rows, item)
            size = fmax(size, fabs(with->rows.value[entry]));
    }
    with->diagonal[item] = size;
}

/* The values of a node's block, row by row. A row that fills all its blocks needs no search. */
SETUP_FUNCTION void read_block(const Patching *with, int32_t block_size, int32_t node, int32_t block, double *values) {
    const Rows rows = with->rows;
    for (int32_t i = 0; i < block_size; i++) {
        const int64_t row = (int64_t)node * block_size + i;
        if (block_size == 1 || row_length(rows, row) == block_size * row_length(with->graph, node)) {
            for (int32_t k = 0; k < block_size; k++)
                values[i * block_size + k] = rows.value[rows.begin[row] + (int64_t)block * block_size + k];
            continue;
        }
        const int32_t column = with->graph.column[with->graph.begin[node] + block];
        int64_t entry = entry_from_column(rows, row, column);
        for (int32_t k = 0; k < block_size; k++)
            values[i * block_size + k] =
                entry < rows.begin[row + 1] && rows.column[entry] == column + k ? rows.value[entry++] : 0;
    }
}

/* But for the rounding of an assembly, whose terms are no larger than either diagonal. Both nodes find the same. */
SETUP_FUNCTION bool is_mirrored(const Patching *with, int32_t block_size, int32_t node, int32_t block, int32_t other) {
    const int64_t mirror = entry_in_column(with->graph, other, node * block_size);
    if (mirror < 0)
        return false;
    double own[MAX_FORM_SIZE * MAX_FORM_SIZE];
    double image[MAX_FORM_SIZE * MAX_FORM_SIZE];
    read_block(with, block_size, node, block, own);
    read_block(with, block_size, other, (int32_t)(mirror - with->graph.begin[other]), image);
    bool holds = true;
    for (int32_t i = 0; i < block_size; i++) {
        for (int32_t k = 0; k < block_size; k++) {
            const double a = own[i * block_size + k],
                         b = with->form == FORM_COMPLEX ? image[i * block_size + k] : image[k * block_size + i];
            if (a == b)
                continue;
            const double diagonal = fmin(with->diagonal[node * block_size + i], with->diagonal[other * block_size + k]);
            holds = holds && fabs(a - b) <= 4 * DBL_EPSILON * fmax(fmin(fabs(a), fabs(b)), diagonal);
        }
    }
    return holds;
}

/* A node can take one mirror image in a step, so a pair is stored in the row that is much the longer. */
SETUP_FUNCTION bool stores_pair(Rows graph, int32_t node, int32_t other) {
    const int32_t own = row_length(graph, node), others = row_length(graph, other);
    if (2 * own > 3 * others || 2 * others > 3 * own)
        return own > others;
    return ((scramble((uint32_t)node + (uint32_t)other) & 1) != 0) == (node < other);
}

SETUP_FUNCTION void assign_roles_of(const Patching *with, int32_t block_size, int32_t node, const Team *team) {
    const int64_t first = with->graph.begin[node];
    FOR_EACH_LANE (block, row_length(with->graph, node)) {
        const int32_t other = with->graph.column[first + block] / block_size;
        const bool is_pair = other != node && is_in_patch(with, other, with->patch[node]) &&
                             is_mirrored(with, block_size, node, block, other);
        with->role[first + block] = !is_pair && other != node                          ? BLOCK_PLAIN
                                    : is_pair && stores_pair(with->graph, node, other) ? BLOCK_MIRRORED
                                                                                       : BLOCK_LEFT_OUT;
    }
}

/* With the block size as a constant, a block stays in registers. */
#define WITH_FORM_SIZE(function, ...)                                                                                  \
    (with->form == FORM_SCALAR ? function(with, 1, __VA_ARGS__)                                                        \
     : with->form == FORM_3X3  ? function(with, 3, __VA_ARGS__)                                                        \
                               : function(with, 2, __VA_ARGS__))

/* An item is a member, as in the next two. */
SETUP_KERNEL(assign_roles, Patching) {
    WITH_FORM_SIZE(assign_roles_of, with->member[item], team);
}

SETUP_KERNEL(count_items, Patching) {
    int64_t count = 1;
    FOR_EACH_BLOCK (entry, with->graph, with->member[item])
        count += with->role[entry] != BLOCK_LEFT_OUT;
    with->first_item[item] = count;
}

SETUP_FUNCTION int32_t place_in_patch(const Patching *with, int32_t patch, int32_t node) {
    if (is_in_patch(with, node, patch))
        return with->local[node];
    const SliceHeader header = with->patches[patch].header;
    const int32_t *halo = with->halos + (int64_t)patch * with->room;
    int32_t low = 0;
    for (int32_t count = PATCH_NODES(header) - PATCH_OWN_NODES(header); count > 1; count -= count / 2)
        low += halo[low + count / 2] <= node ? count / 2 : 0;
    return PATCH_OWN_NODES(header) + low;
}

/* The diagonal, the mirrored blocks, and from the far end the others. */
SETUP_KERNEL(list_items, Patching) {
    const int32_t node = with->member[item], patch = with->patch[node];
    int64_t low = with->first_item[item] + 1, high = with->first_item[item + 1];
    PatchItem start = {(uint16_t)(PATCH_STARTS | with->local[node]), BLOCK_OF_ZEROS};
    FOR_EACH_BLOCK (entry, with->graph, node) {
        const int32_t other = node_of_column(FORM_SIZE(with->form), with->graph.column[entry]),
                      role = with->role[entry];
        const uint16_t block = (uint16_t)(entry - with->graph.begin[node]);
        start.block = other == node ? block : start.block;
        if (role == BLOCK_LEFT_OUT)
            continue;
        const PatchItem own = {
            (uint16_t)(place_in_patch(with, patch, other) | (role == BLOCK_MIRRORED ? PATCH_MIRRORED : 0)), block};
        with->items[role == BLOCK_MIRRORED ? low++ : --high] = own;
    }
    with->items[with->first_item[item]] = start;
}
