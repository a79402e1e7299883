/* SpMV with the block forms on a GPU, after portable/spmv.h. A thread takes all rows of a node, so it loads each value
 * of x once for them. The form is in the flags, and `items` is the number of rows, since the last node may lack some.
 */

enum { MAX_BLOCK_CHUNK = 4, MAX_FORM_PLANES = MAX_FORM_SIZE * MAX_FORM_SIZE };

/* Columns whose loads are in flight together, as the registers allow. */
DEVICE_FUNCTION int32_t block_chunk(int32_t form, bool floats) {
    return form == FORM_COMPLEX ? MAX_BLOCK_CHUNK : (form == FORM_2X2 ? 2 : 1) * (floats ? 2 : 1);
}

/* The lane's two columns, or in `x` its two steps. */
DEVICE_FUNCTION int2 load_block_index(const Cursor *at, SliceHeader header, int32_t j) {
    int2 index = {0, 0};
    if (j < header.length && SLICE_INDEX_WIDTH(header) == INDEX_FULL)
        index = load_columns(at, at->indices, j * SLICE_LANES + at->lane);
    if (j < header.length && SLICE_INDEX_WIDTH(header) != INDEX_FULL)
        index.x = LOAD_ONCE(int32_t, (const GLOBAL int32_t *)at->indices + j * SLICE_LANES + at->lane);
    return index;
}

/* A complex number takes one load. */
DEVICE_FUNCTION void load_node(const Cursor *at, int32_t column, int32_t form, real *x) {
    if (form == FORM_COMPLEX && (at->variant & FLAG_NARROW_LOADS) == 0) {
        const real2 number = LOAD_SHARED(real2, (const GLOBAL real2 *)(at->x + column));
        x[0] = number.x;
        x[1] = number.y;
        return;
    }
    UNROLLED
    for (int32_t k = 0; k < FORM_SIZE(form); k++)
        x[k] = LOAD_SHARED(real, at->x + column + k);
}

DEVICE_FUNCTION void add_block(int32_t form, bool mirrored, const real *values, const real *x, real *sums) {
    UNROLLED
    for (int32_t i = 0; i < FORM_SIZE(form); i++) {
        UNROLLED
        for (int32_t k = 0; k < FORM_SIZE(form); k++) {
            const real value = values[mirrored ? MIRROR_PLANE(form, i, k) : FORM_PLANE(form, i, k)];
            sums[i] = fma(FORM_NEGATES(form, i, k) ? -value : value, x[k], sums[i]);
        }
    }
}

/* Columns [j, j + count). `indices` has theirs, and gets those of the next chunk, so that x waits for no other load. */
DEVICE_FUNCTION void multiply_block_chunk(Cursor *at, SliceHeader header, int32_t j, int32_t count, int32_t form,
                                          int2 *indices, real *low, real *high) {
    const int32_t planes = FORM_PLANES(form);
    float2 floats[MAX_BLOCK_CHUNK][MAX_FORM_PLANES];
    real2 values[MAX_BLOCK_CHUNK][MAX_FORM_PLANES];
    real x[MAX_BLOCK_CHUNK][2][MAX_FORM_SIZE];
    UNROLLED
    for (int32_t c = 0; c < count; c++) {
        UNROLLED
        for (int32_t k = 0; k < planes; k++) {
            const int32_t item = ((j + c) * planes + k) * SLICE_LANES + at->lane;
            if (has_floats(at))
                floats[c][k] = load_floats(at, at->values, item);
            else
                values[c][k] = load_values(at, at->values, item);
        }
    }
    UNROLLED
    for (int32_t c = 0; c < count; c++) {
        const bool full = SLICE_INDEX_WIDTH(header) == INDEX_FULL;
        at->column.x = full ? indices[c].x : at->column.x + (indices[c].x & 0xffff);
        at->column.y = full ? indices[c].y : at->column.y + (int32_t)((uint32_t)indices[c].x >> 16);
        load_node(at, at->column.x, form, x[c][0]);
        load_node(at, at->column.y, form, x[c][1]);
        indices[c] = load_block_index(at, header, j + count + c);
    }
    UNROLLED
    for (int32_t c = 0; c < count; c++) {
        real blocks[2][MAX_FORM_PLANES];
        UNROLLED
        for (int32_t k = 0; k < planes; k++) {
            blocks[0][k] = has_floats(at) ? floats[c][k].x : as_counted(at->variant, values[c][k].x);
            blocks[1][k] = has_floats(at) ? floats[c][k].y : as_counted(at->variant, values[c][k].y);
        }
        add_block(form, false, blocks[0], x[c][0], low);
        add_block(form, false, blocks[1], x[c][1], high);
    }
}

DEVICE_FUNCTION void multiply_nodes(Cursor at, SliceHeader header, int32_t form, int32_t chunk, real *low, real *high) {
    at.values += SLICE_LIST_BYTES(header);
    at.indices = at.values + PLANE_BYTES(header.length * FORM_PLANES(form),
                                         (int32_t)(has_floats(&at) ? sizeof(float) : sizeof(real)));
    at.column.x = at.column.y = header.base;
    int2 indices[MAX_BLOCK_CHUNK];
    UNROLLED
    for (int32_t c = 0; c < chunk; c++)
        indices[c] = load_block_index(&at, header, c);
    int32_t j = 0;
    NOT_UNROLLED
    for (; j + chunk <= header.length; j += chunk)
        multiply_block_chunk(&at, header, j, chunk, form, indices, low, high);
    if (chunk > 1 && header.length - j == 1)
        multiply_block_chunk(&at, header, j, 1, form, indices, low, high);
    if (chunk > 2 && header.length - j == 2)
        multiply_block_chunk(&at, header, j, 2, form, indices, low, high);
    if (chunk > 3 && header.length - j == 3)
        multiply_block_chunk(&at, header, j, 3, form, indices, low, high);
}

/* Each form gets its own copy of the loop. `unrolled` is a constant. */
DEVICE_FUNCTION void multiply_form(Cursor at, SliceHeader header, int32_t form, bool unrolled, real *low, real *high) {
    if (form == FORM_3X3)
        multiply_nodes(at, header, FORM_3X3, unrolled ? block_chunk(FORM_3X3, has_floats(&at)) : 1, low, high);
    else if (form == FORM_2X2)
        multiply_nodes(at, header, FORM_2X2, unrolled ? block_chunk(FORM_2X2, has_floats(&at)) : 1, low, high);
    else
        multiply_nodes(at, header, FORM_COMPLEX, unrolled ? block_chunk(FORM_COMPLEX, has_floats(&at)) : 1, low, high);
}

/* The variant is a constant in each call, and only a plain one rounds. */
DEVICE_FUNCTION void multiply_variant(Cursor at, SliceHeader header, int32_t flags, int32_t variant, real *low,
                                      real *high) {
    const bool unrolled = (variant & FLAG_NOT_UNROLLED) == 0;
    if (sizeof(real) > sizeof(float) && (flags & FLAG_FLOAT_VALUES) != 0) {
        at.variant = variant | FLAG_FLOAT_VALUES;
        multiply_form(at, header, FORM_IN(flags), unrolled, low, high);
    } else {
        at.variant = variant != 0 ? variant | (flags & FLAG_ROUND_VALUES) : 0;
        multiply_form(at, header, FORM_IN(flags), unrolled, low, high);
    }
}

DEVICE_FUNCTION RowSums take_block_slice(KERNEL_ARGUMENTS, Cursor at, SliceHeader header, bool plain) {
    const int32_t flags = PARAMETERS.flags, block_size = FORM_SIZE(FORM_IN(flags));
    real low[MAX_FORM_SIZE] = {0, 0, 0};
    real high[MAX_FORM_SIZE] = {0, 0, 0};
    if (!plain)
        multiply_variant(at, header, flags, 0, low, high);
    else if ((flags & FLAG_NARROW_LOADS) == 0)
        multiply_variant(at, header, flags, FLAG_NOT_UNROLLED, low, high);
    else if ((flags & FLAG_NOT_UNROLLED) == 0)
        multiply_variant(at, header, flags, FLAG_NARROW_LOADS, low, high);
    else
        multiply_variant(at, header, flags, FLAG_NARROW_LOADS | FLAG_NOT_UNROLLED, low, high);
    const int2 node = rows_of_lane(at, header);
    RowSums sums = {0, 0};
    UNROLLED
    for (int32_t i = 0; i < MAX_FORM_SIZE; i++) {
        const int2 row = {node.x * block_size + i, node.y * block_size + i};
        const real2 product = {low[i], high[i]};
        finish_pair(PASS_ARGUMENTS, flags, row, i < block_size && at.lane < header.rows && row.x < PARAMETERS.items,
                    i < block_size && at.lane + SLICE_LANES < header.rows && row.y < PARAMETERS.items, product, &sums);
    }
    return sums;
}

DEVICE_FUNCTION void multiply_block_tiles(KERNEL_ARGUMENTS, bool plain) {
    const KernelParameters parameters = PARAMETERS;
    const int32_t per_group = (int32_t)((uint32_t)GROUP_SIZE / SLICE_LANES);
    const int32_t end = parameters.first + parameters.count;
    Cursor at = first_cursor(PASS_ARGUMENTS, 0, 0);
    for (int32_t tile = parameters.first + GROUP_ID * per_group; tile < end; tile += GROUP_COUNT * per_group) {
        const int32_t slice = tile + (int32_t)((uint32_t)LOCAL_ID / SLICE_LANES);
        const SliceHeader header = load_header(OPERAND(const uint4, SPMV_SLICES), slice, end);
        at.values = payload_of(PASS_ARGUMENTS, header);
        store_row_sums(PASS_ARGUMENTS, take_block_slice(PASS_ARGUMENTS, at, header, plain), slice, slice < end);
    }
}

TUNED_KERNEL(spmv_blocks, 2) {
    BEGIN_KERNEL;
    multiply_block_tiles(PASS_ARGUMENTS, false);
}

/* Without wide loads, or without unrolling, or both, as its flags say. It gives the same bits. */
TUNED_KERNEL(spmv_blocks_plain, 2) {
    BEGIN_KERNEL;
    multiply_block_tiles(PASS_ARGUMENTS, true);
}

DEVICE_FUNCTION int32_t index_of_item(const GLOBAL uint8_t *indices, SliceHeader header, int32_t j, int32_t item) {
    if (j >= header.length)
        return 0;
    return SLICE_INDEX_WIDTH(header) == INDEX_FULL ? ((const GLOBAL int32_t *)indices)[j * SLICE_ROWS + item]
                                                   : ((const GLOBAL uint16_t *)indices)[j * SLICE_ROWS + item];
}

/* The node that is item `item` of each plane, for the right-hand sides from `left` on. */
DEVICE_FUNCTION void multiply_node_by_columns(KERNEL_ARGUMENTS, SliceHeader header, int32_t item, int32_t left,
                                              int32_t form) {
    const KernelParameters parameters = PARAMETERS;
    const GLOBAL real *scalars = BUFFER(real, BUFFER_SCALARS);
    READS(real, x, SPMV_X);
    WRITES(real, y, SPMV_Y);
    READS(real, w, SPMV_W);
    READS(real, d, SPMV_DIAGONAL);
    const int32_t block_size = FORM_SIZE(form), planes = FORM_PLANES(form), columns = parameters.columns - left;
    const bool floats = HAS_FLAG(FLAG_FLOAT_VALUES);
    const GLOBAL uint8_t *list = payload_of(PASS_ARGUMENTS, header);
    const GLOBAL uint8_t *values = list + SLICE_LIST_BYTES(header);
    const GLOBAL uint8_t *indices =
        values + PLANE_BYTES(header.length * planes, (int32_t)(floats ? sizeof(float) : sizeof(real)));
    real sums[SPMM_COLUMNS][MAX_FORM_SIZE] = {{0}};
    int32_t column = header.base, index = index_of_item(indices, header, 0, item);
    NOT_UNROLLED
    for (int32_t j = 0; j < header.length; j++) {
        real block[MAX_FORM_PLANES];
        UNROLLED
        for (int32_t k = 0; k < planes; k++) {
            const int32_t at = (j * planes + k) * SLICE_ROWS + item;
            block[k] = floats ? ((const GLOBAL float *)values)[at]
                              : as_counted(parameters.flags, ((const GLOBAL real *)values)[at]);
        }
        column = SLICE_INDEX_WIDTH(header) == INDEX_FULL ? index : column + index;
        index = index_of_item(indices, header, j + 1, item);
        UNROLLED
        for (int32_t batch = 0; batch < SPMM_COLUMNS; batch += SPMM_BATCH) {
            if (batch >= columns)
                continue;
            UNROLLED
            for (int32_t c = batch; c < batch + SPMM_BATCH; c++) {
                real factors[MAX_FORM_SIZE];
                UNROLLED
                for (int32_t k = 0; k < block_size; k++)
                    factors[k] = x[(left + (c < columns ? c : batch)) * parameters.source_pitch + column + k];
                add_block(form, false, block, factors, sums[c]);
            }
        }
    }
    const int32_t position = item / 2 + item % 2 * SLICE_LANES;
    const int32_t node =
        header.first_row + (SLICE_ROW_KIND(header) == ROWS_LISTED ? ((const GLOBAL uint16_t *)list)[item] : position);
    UNROLLED
    for (int32_t c = 0; c < SPMM_COLUMNS; c++) {
        UNROLLED
        for (int32_t i = 0; i < block_size; i++)
            if (c < columns && position < header.rows && node * block_size + i < parameters.items)
                SPMM_STORE(c, node * block_size + i, sums[c][i])
    }
}

/* As in spmm, a group takes a slice and SPMM_COLUMNS right-hand sides. */
TUNED_KERNEL(spmm_blocks, 2) {
    BEGIN_KERNEL;
    const int32_t parts = (parameters.columns + SPMM_COLUMNS - 1) / SPMM_COLUMNS, form = FORM_IN(parameters.flags);
    for (int32_t task = GROUP_ID; task < parameters.count * parts; task += GROUP_COUNT) {
        const int32_t slice = parameters.first + task / parts, left = task % parts * SPMM_COLUMNS;
        const SliceHeader header = load_header(OPERAND(const uint4, SPMV_SLICES), slice, slice + 1);
        for (int32_t item = LOCAL_ID; item < SLICE_ROWS; item += GROUP_SIZE) {
            if (form == FORM_3X3)
                multiply_node_by_columns(PASS_ARGUMENTS, header, item, left, FORM_3X3);
            else if (form == FORM_2X2)
                multiply_node_by_columns(PASS_ARGUMENTS, header, item, left, FORM_2X2);
            else
                multiply_node_by_columns(PASS_ARGUMENTS, header, item, left, FORM_COMPLEX);
        }
    }
}
