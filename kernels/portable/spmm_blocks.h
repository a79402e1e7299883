/* spmm.h for the block forms, after portable/spmv_blocks.h. */

DEVICE_FUNCTION int32_t index_of_item(Address indices, SliceHeader header, int32_t j, int32_t item) {
    if (j >= header.length)
        return 0;
    return SLICE_INDEX_WIDTH(header) == INDEX_FULL ? IN_PAYLOAD(int32_t, indices, j * SLICE_ROWS + item)
                                                   : HALF_IN_PAYLOAD(indices, j * SLICE_ROWS + item);
}

/* The node that is item `item` of each plane, for the right-hand sides from `left` on. */
DEVICE_FUNCTION void multiply_node_by_columns(KERNEL_ARGUMENTS, SliceHeader header, int32_t item, int32_t left,
                                              int32_t form) {
    const KernelParameters parameters = PARAMETERS;
    USE_SCALARS;
    READS(real, x, SPMV_X);
    WRITES(real, y, SPMV_Y);
    READS(real, w, SPMV_W);
    READS(real, d, SPMV_DIAGONAL);
    const int32_t block_size = FORM_SIZE(form), planes = FORM_PLANES(form), columns = parameters.columns - left;
    const bool floats = HAS_FLAG(FLAG_FLOAT_VALUES);
    const Address list = payload_of(PASS_ARGUMENTS, header);
    const Address values = list + SLICE_LIST_BYTES(header);
    const Address indices =
        values + PLANE_BYTES(header.length * planes, (int32_t)(floats ? sizeof(float) : sizeof(real)));
    real sums[SPMM_COLUMNS][MAX_FORM_SIZE];
    UNROLLED
    for (int32_t c = 0; c < SPMM_COLUMNS; c++)
        sums[c][0] = sums[c][1] = sums[c][2] = 0;
    int32_t column = header.base, index = index_of_item(indices, header, 0, item);
    NOT_UNROLLED
    for (int32_t j = 0; j < header.length; j++) {
        real block[MAX_FORM_PLANES];
        UNROLLED
        for (int32_t k = 0; k < planes; k++) {
            const int32_t at = (j * planes + k) * SLICE_ROWS + item;
            block[k] =
                floats ? IN_PAYLOAD(float, values, at) : as_counted(parameters.flags, IN_PAYLOAD(real, values, at));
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
        header.first_row + (SLICE_ROW_KIND(header) == ROWS_LISTED ? HALF_IN_PAYLOAD(list, item) : position);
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
        const SliceHeader header = load_header(PASS_ARGUMENTS, slice, slice + 1);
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
