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
        index.x = ONCE_IN_PAYLOAD(int32_t, at->indices, j * SLICE_LANES + at->lane);
    return index;
}

/* A complex number takes one load. */
DEVICE_FUNCTION void load_node(const Cursor *at, int32_t column, int32_t form, real factors[MAX_FORM_SIZE]) {
    if (form == FORM_COMPLEX && (at->variant & FLAG_NARROW_LOADS) == 0) {
        const real2 number = SHARED_AT(real2, SPMV_X, MOVED(real, at->x, column), 0);
        factors[0] = number.x;
        factors[1] = number.y;
        return;
    }
    UNROLLED
    for (int32_t k = 0; k < FORM_SIZE(form); k++)
        factors[k] = SHARED_AT(real, SPMV_X, MOVED(real, at->x, column), k);
}

DEVICE_FUNCTION void add_block(int32_t form, bool mirrored, const real values[MAX_FORM_PLANES],
                               const real factors[MAX_FORM_SIZE], real sums[MAX_FORM_SIZE]) {
    UNROLLED
    for (int32_t i = 0; i < FORM_SIZE(form); i++) {
        UNROLLED
        for (int32_t k = 0; k < FORM_SIZE(form); k++) {
            const real value = values[mirrored ? MIRROR_PLANE(form, i, k) : FORM_PLANE(form, i, k)];
            sums[i] = fma(FORM_NEGATES(form, i, k) ? -value : value, factors[k], sums[i]);
        }
    }
}

/* Columns [j, j + count). `indices` has theirs, and gets those of the next chunk, so that x waits for no other load. */
DEVICE_FUNCTION void multiply_block_chunk(Cursor *at, SliceHeader header, int32_t j, int32_t count, int32_t form,
                                          int2 indices[MAX_BLOCK_CHUNK], real low[MAX_FORM_SIZE],
                                          real high[MAX_FORM_SIZE]) {
    const int32_t planes = FORM_PLANES(form);
    float2 floats[MAX_BLOCK_CHUNK][MAX_FORM_PLANES];
    real2 values[MAX_BLOCK_CHUNK][MAX_FORM_PLANES];
    real factors[MAX_BLOCK_CHUNK][2][MAX_FORM_SIZE];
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
        load_node(at, at->column.x, form, factors[c][0]);
        load_node(at, at->column.y, form, factors[c][1]);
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
        add_block(form, false, blocks[0], factors[c][0], low);
        add_block(form, false, blocks[1], factors[c][1], high);
    }
}

DEVICE_FUNCTION void multiply_nodes(Cursor at, SliceHeader header, int32_t form, int32_t chunk, real low[MAX_FORM_SIZE],
                                    real high[MAX_FORM_SIZE]) {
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
DEVICE_FUNCTION void multiply_form(Cursor at, SliceHeader header, int32_t form, bool unrolled, real low[MAX_FORM_SIZE],
                                   real high[MAX_FORM_SIZE]) {
    if (form == FORM_3X3)
        multiply_nodes(at, header, FORM_3X3, unrolled ? block_chunk(FORM_3X3, has_floats(&at)) : 1, low, high);
    else if (form == FORM_2X2)
        multiply_nodes(at, header, FORM_2X2, unrolled ? block_chunk(FORM_2X2, has_floats(&at)) : 1, low, high);
    else
        multiply_nodes(at, header, FORM_COMPLEX, unrolled ? block_chunk(FORM_COMPLEX, has_floats(&at)) : 1, low, high);
}

/* The variant is a constant in each call, and only a plain one rounds. */
DEVICE_FUNCTION void multiply_variant(Cursor at, SliceHeader header, int32_t flags, int32_t variant,
                                      real low[MAX_FORM_SIZE], real high[MAX_FORM_SIZE]) {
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
        const SliceHeader header = load_header(PASS_ARGUMENTS, slice, end);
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
