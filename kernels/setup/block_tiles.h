/* Covering rows with the blocks of a tile form, and writing those. A node is `block_size` consecutive rows. Each of its
 * blocks starts at the lowest column that is left, so no fewer would cover it, and columns need no alignment
 * unless that is asked for. */

/* What is left of a node's rows. Those past the end of the matrix are empty. */
typedef struct NodeWalk {
    Strand rows[MAX_FORM_SIZE];
    int32_t next[MAX_FORM_SIZE];
} NodeWalk;

SETUP_FUNCTION NodeWalk walk_node(Rows rows, int32_t block_size, int32_t node) {
    NodeWalk walk;
    for (int32_t i = 0; i < block_size; i++) {
        const bool exists = (int64_t)node * block_size + i < (int64_t)rows.count * rows.height;
        walk.rows[i] = whole_row(rows, node * block_size + (exists ? i : 0));
        walk.rows[i].count = exists ? walk.rows[i].count : 0;
        walk.next[i] = 0;
    }
    return walk;
}

/* INT32_MAX at the end of the row. */
SETUP_FUNCTION int32_t next_column(Rows rows, const NodeWalk *walk, int32_t i) {
    return walk->next[i] < walk->rows[i].count ? strand_column(rows, walk->rows[i], walk->next[i]) : INT32_MAX;
}

/* Passes the block that starts at this column. `values` gets it, row by row, unless that is NULL. */
SETUP_FUNCTION void take_block(Rows rows, int32_t block_size, NodeWalk *walk, int32_t column, double *values) {
    for (int32_t i = 0; i < block_size; i++) {
        const bool whole = walk->next[i] + block_size <= walk->rows[i].count &&
                           strand_column(rows, walk->rows[i], walk->next[i] + block_size - 1) < column + block_size;
        for (int32_t k = 0; k < block_size && whole && values != NULL; k++)
            values[i * block_size + k] = strand_value(rows, walk->rows[i], walk->next[i] + k);
        walk->next[i] += whole ? block_size : 0;
        for (int32_t k = 0; k < block_size && !whole; k++) {
            const bool is_there = next_column(rows, walk, i) == column + k;
            if (values != NULL)
                values[i * block_size + k] = is_there ? strand_value(rows, walk->rows[i], walk->next[i]) : 0;
            walk->next[i] += is_there;
        }
    }
}

/* Lists the first columns of a node's blocks, unless `columns` is NULL, and stops after one more than MAX_LONG_ROW. No
 * block reaches past the owned columns or past the ghosts. */
SETUP_FUNCTION NodeCover cover_node(const BlockCover *with, Rows rows, int32_t block_size, int32_t node,
                                    int32_t *columns) {
    NodeWalk walk = walk_node(rows, block_size, node);
    NodeCover cover = {0, 0, block_size == 2 && columns == NULL};
    for (; cover.blocks <= MAX_LONG_ROW; cover.blocks++) {
        int32_t column = INT32_MAX;
        for (int32_t i = 0; i < block_size; i++)
            column = at_most(next_column(rows, &walk, i), column);
        if (column == INT32_MAX)
            break;
        column =
            with->aligned
                ? column - column % block_size
                : at_most(column, (column < with->owned_columns ? with->owned_columns : with->columns) - block_size);
        if (columns != NULL)
            columns[cover.blocks] = column;
        if (block_size == 2 && cover.is_complex) {
            double values[4];
            take_block(rows, 2, &walk, column, values);
            cover.is_complex = column % 2 == 0 && values[0] == values[3] && values[1] == -values[2];
        } else {
            take_block(rows, block_size, &walk, column, NULL);
        }
    }
    for (int32_t i = 0; i < block_size; i++)
        cover.nonzeros += walk.next[i];
    return cover;
}

/* With the block size as a constant, a walk stays in registers. */
#define WITH_BLOCK_SIZE(function, rows, block_size, ...)                                                               \
    (!is_scalar(rows)                                                                                                  \
         ? ((block_size) == 2 ? function(with, rows, 2, __VA_ARGS__) : function(with, rows, 3, __VA_ARGS__))           \
     : (block_size) == 2 ? function(with, as_scalar(rows), 2, __VA_ARGS__)                                             \
                         : function(with, as_scalar(rows), 3, __VA_ARGS__))

/* An item is a node from each of `sample_count` equal parts. */
SETUP_KERNEL(sample_nodes, BlockCover) {
    const int64_t first = item * with->to.count / with->sample_count;
    const int64_t part = (item + 1) * with->to.count / with->sample_count - first;
    with->samples[item] =
        cover_node(with, with->from, with->block_size, (int32_t)(first + scramble((uint32_t)item) % part), NULL);
}

/* The tally has the blocks of the longest node, and counts the nodes that are not complex. */
SETUP_KERNEL(count_blocks, BlockCover) {
    const NodeCover cover = WITH_BLOCK_SIZE(cover_node, with->from, with->block_size, (int32_t)item, NULL);
    with->to.begin[item] = cover.blocks;
    tally_most(team, (uint64_t)cover.blocks);
    team->tally.sum += !cover.is_complex;
}

SETUP_KERNEL(list_blocks, BlockCover) {
    (void)WITH_BLOCK_SIZE(cover_node, with->from, with->block_size, (int32_t)item,
                          with->to.column + with->to.begin[item]);
}

/* Padding repeats the previous block's columns, whose nonzeros have all been taken. */
SETUP_FUNCTION void write_node(const Tiling *with, Rows rows, int32_t block_size, PlannedSlice slice, int32_t p) {
    const int32_t planes = FORM_PLANES(with->form), length = slice.header.length;
    const bool paired = with->options.paired;
    uint8_t *list = with->payload + (int64_t)slice.header.payload * PAYLOAD_UNIT;
    uint8_t *values = list + SLICE_LIST_BYTES(slice.header);
    uint8_t *indices = values + (int64_t)PLANE_BYTES(length * planes, with->value_bytes);
    const int32_t place = write_list(with, slice, p);
    const Strand blocks = strand_at(with, as_scalar(with->from), slice, p);
    NodeWalk walk = walk_node(rows, block_size, slice.header.first_row + place);
    for (int32_t j = 0, previous = slice.header.base; j < length; j++) {
        const int32_t column = j < blocks.count ? blocks.column[j] : previous;
        double block[MAX_FORM_SIZE * MAX_FORM_SIZE] = {0};
        if (j < blocks.count)
            take_block(rows, block_size, &walk, column, block);
        for (int32_t k = 0; k < block_size * block_size; k++)
            if (k < planes)
                store_real(values, wide_place(paired, j * planes + k, p), with->options.scale * block[k],
                           with->value_bytes == 4);
        if (SLICE_INDEX_WIDTH(slice.header) == INDEX_STEP)
            ((uint16_t *)indices)[wide_place(paired, j, p)] = (uint16_t)(column - previous);
        else
            ((int32_t *)indices)[wide_place(paired, j, p)] = column;
        previous = column;
    }
}

/* An item is a run of a slice's positions. */
SETUP_KERNEL(write_nodes, Tiling) {
    const PlannedSlice slice = with->slices[item * with->positions / SLICE_ROWS];
    const int32_t first = (int32_t)(item * with->positions % SLICE_ROWS);
    for (int32_t p = first; p < first + with->positions; p++)
        WITH_BLOCK_SIZE(write_node, with->covered, FORM_SIZE(with->form), slice, p);
}
