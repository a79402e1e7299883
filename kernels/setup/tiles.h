/* Reading and writing the payloads of portable/tile_format.h. */

/* Where position p's item of column j lies in a plane of bytes, and in one of wider items. */
SETUP_FUNCTION int64_t wide_place(bool paired, int32_t j, int32_t p) {
    return (int64_t)j * SLICE_ROWS + (paired ? 2 * (p % SLICE_LANES) + p / SLICE_LANES : p);
}

SETUP_FUNCTION int64_t byte_place(bool paired, int32_t j, int32_t p) {
    return paired ? (j & -BYTE_COLUMNS) * SLICE_ROWS + 2 * BYTE_COLUMNS * (p % SLICE_LANES) + p / SLICE_LANES +
                        2 * (j % BYTE_COLUMNS)
                  : j * SLICE_ROWS + p;
}

SETUP_FUNCTION void unpack_row(const Unpacking *with, int64_t item, int32_t form) {
    const int32_t block_size = FORM_SIZE(form), planes = FORM_PLANES(form),
                  i = (int32_t)(item / SLICE_ROWS % block_size);
    const SliceHeader header = with->slices[item / SLICE_ROWS / block_size];
    const int32_t own = (int32_t)(item % SLICE_ROWS), width = SLICE_INDEX_WIDTH(header);
    const int32_t strands =
        SLICE_ROW_KIND(header) == ROWS_ONE ? SLICE_ROWS : 1; /* which the first position takes in turn */
    const uint8_t *payload = with->payload + (int64_t)header.payload * PAYLOAD_UNIT;
    const uint8_t *values = payload + SLICE_LIST_BYTES(header);
    const int32_t value_bytes = with->code_values != NULL ? 1 : with->narrow ? 4 : 8;
    const uint8_t *indices = values + (int64_t)PLANE_BYTES(header.length * planes, value_bytes);
    const bool listed = SLICE_ROW_KIND(header) == ROWS_LISTED, fills = with->to.column != NULL;
    const int32_t node =
        header.first_row + (listed ? ((const uint16_t *)payload)[wide_place(with->paired, 0, own)] : own);
    const int32_t row = node * block_size + i;
    if (own >= (strands > 1 ? 1 : header.rows) || row >= with->to.count)
        return;
    int64_t next = fills ? with->to.begin[row] : 0;
    int32_t column = header.base;
    for (int32_t slot = 0; slot < header.length * strands; slot++) {
        const int32_t j = strands > 1 ? slot / SLICE_ROWS : slot, p = strands > 1 ? slot % SLICE_ROWS : own;
        const int64_t wide = wide_place(with->paired, j, p), byte = byte_place(with->paired, j, p);
        column = strands > 1 ? header.base : column;
        for (int32_t before = 0; fills && strands > 1 && width == INDEX_STEP && before < j; before++)
            column += ((const uint16_t *)indices)[wide_place(with->paired, before, p)];
        if (fills && width <= INDEX_NEAR)
            column = with->patterns[header.base + j] + row + (width == INDEX_NEAR ? indices[byte] : 0);
        else if (fills)
            column =
                width == INDEX_STEP ? column + ((const uint16_t *)indices)[wide] : ((const int32_t *)indices)[wide];
        for (int32_t k = 0; k < block_size; k++) {
            const int64_t place = wide_place(with->paired, j * planes + FORM_PLANE(form, i, k), p);
            const double value = value_bytes == 1   ? with->code_values[values[byte]]
                                 : value_bytes == 4 ? ((const float *)values)[place]
                                                    : ((const double *)values)[place];
            if (fills && value != 0) {
                with->to.column[next] = column + k;
                with->to.value[next] = FORM_NEGATES(form, i, k) ? -value : value;
            }
            next += value != 0;
        }
    }
    if (!fills)
        with->to.begin[row] = next;
}

/* An item is one row of a position, in a slice of whole rows. Zeros are left out. */
SETUP_KERNEL(unpack_rows, Unpacking) {
    if (with->form == FORM_SCALAR)
        unpack_row(with, item, FORM_SCALAR);
    else
        unpack_row(with, item, with->form);
}

SETUP_KERNEL(narrow_slice, Narrowing) {
    const SliceHeader header = with->slices[item];
    const int32_t list = SLICE_LIST_BYTES(header) / 4, values = SLICE_SLOTS(header) * with->planes;
    const int32_t words = (int32_t)(with->places[item + 1] - with->places[item]) * (PAYLOAD_UNIT / 4);
    const uint32_t *from =
        (const uint32_t *)(with->from + (int64_t)(header.payload - with->slices[0].payload) * PAYLOAD_UNIT);
    uint32_t *to = (uint32_t *)(with->to + (int64_t)with->places[item] * PAYLOAD_UNIT);
    FOR_EACH_LANE (k, list)
        to[k] = from[k];
    FOR_EACH_LANE (k, values)
        ((float *)(to + list))[k] = (float)((const double *)(from + list))[k];
    FOR_EACH_LANE (k, words - list - values)
        to[list + values + k] = from[list + 2 * values + k];
}

/* The planes of a slice, as one of its positions sees them. */
typedef struct Planes {
    uint8_t *values;
    uint8_t *indices;
    int32_t value_bytes;
    int32_t index_bytes;
    int32_t p;
} Planes;

/* Slot j gets nonzero k of the strand, or padding if k is negative. Its index leads to `column`, as a byte or a step
 * from `from`. */
SETUP_FUNCTION void write_slot(const Tiling *with, Rows rows, Planes planes, int32_t j, Strand strand, int32_t k,
                               int32_t column, int32_t from) {
    const int64_t wide = wide_place(with->options.paired, j, planes.p),
                  byte = byte_place(with->options.paired, j, planes.p);
    const double value = k < 0 ? 0 : strand_value(rows, strand, k);
    if (planes.value_bytes == 1)
        planes.values[byte] = k < 0 ? 0 : with->codes->code[code_slot(with->codes, value_bits(value))];
    else
        store_real(planes.values, wide, k < 0 ? 0 : with->options.scale * value, planes.value_bytes == 4);
    if (planes.index_bytes == INDEX_NEAR) {
        planes.indices[byte] = (uint8_t)(column - from);
    } else if (planes.index_bytes == INDEX_STEP) {
        ((uint16_t *)planes.indices)[wide] = (uint16_t)(column - from);
    } else if (planes.index_bytes == INDEX_FULL) {
        const int32_t hub = with->hub_number != NULL && column < with->owned_columns ? with->hub_number[column] : 0;
        ((int32_t *)planes.indices)[wide] = hub > 0 ? with->columns + hub - 1 : column;
    }
}

/* Sorted rows lie where a CPU would not foresee. */
SETUP_FUNCTION void fetch_listed_row(const Tiling *with, Rows rows, PlannedSlice slice, int32_t p) {
    enum { LINE_REALS = 8 };
    if (!LOOKS_AHEAD || SLICE_ROW_KIND(slice.header) != ROWS_LISTED || p >= slice.header.rows)
        return;
    const Strand strand = strand_at(with, rows, slice, p);
    for (int32_t k = 0; k < strand.count; k += LINE_REALS) {
        FETCH_AHEAD(strand.value + k);
        FETCH_AHEAD(strand.column + k / (has_complex_numbers(rows) ? 2 : rows.width));
    }
}

/* Padding repeats the previous column, which is readable and already in the cache. */
SETUP_FUNCTION void write_in_order(const Tiling *with, Rows rows, PlannedSlice slice, Planes planes) {
    enum { ROWS_AHEAD = 4 };
    const Strand strand = strand_at(with, rows, slice, planes.p);
    int32_t previous = slice.header.base;
    fetch_listed_row(with, rows, slice, planes.p + ROWS_AHEAD);
    for (int32_t j = 0; j < strand.count; j++) {
        const int32_t column = strand_column(rows, strand, j);
        write_slot(with, rows, planes, j, strand, j, column, previous);
        previous = column;
    }
    for (int32_t j = strand.count; j < slice.header.length; j++)
        write_slot(with, rows, planes, j, strand, -1, previous, previous);
}

/* Nonzeros take the slots that row_fits() found for them. Padding takes its slot's first column that exists. */
SETUP_FUNCTION void write_by_pattern(const Tiling *with, Rows rows, PlannedSlice slice, Planes planes) {
    const int32_t *pattern = with->patterns + slice.start;
    const int32_t row = slice.header.first_row + planes.p, reach = planes.index_bytes == INDEX_NEAR ? UINT8_MAX : 0;
    const bool used = planes.p < slice.header.rows;
    const Strand strand = whole_row(rows, used ? row : slice.header.first_row);
    const int32_t count = used ? strand.count : 0;
    if (count == slice.header.length) {
        for (int32_t j = 0; j < count; j++)
            write_slot(with, rows, planes, j, strand, j, strand_column(rows, strand, j), pattern[j] + row);
        return;
    }
    for (int32_t j = 0, k = 0; j < slice.header.length; j++) {
        const int32_t first = pattern[j] + row;
        const bool filled = k < count && reaches(pattern[j], reach, row, strand_column(rows, strand, k));
        const int32_t column = filled ? strand_column(rows, strand, k) : first > 0 ? first : 0;
        write_slot(with, rows, planes, j, strand, filled ? k++ : -1, column, first);
    }
}

/* If the slice has one. Returns how far the position's row lies past the first: 0 for one that is not in use. */
SETUP_FUNCTION int32_t write_list(const Tiling *with, PlannedSlice slice, int32_t p) {
    if (SLICE_ROW_KIND(slice.header) != ROWS_LISTED)
        return p < slice.header.rows ? p : 0;
    uint16_t *list = (uint16_t *)(with->payload + (int64_t)slice.header.payload * PAYLOAD_UNIT);
    return list[wide_place(with->options.paired, 0, p)] =
               p < slice.header.rows ? with->order[slice.start + (uint32_t)p] : 0;
}

SETUP_FUNCTION void write_planes(const Tiling *with, Rows rows, PlannedSlice slice, int32_t first, int32_t value_bytes,
                                 int32_t index_bytes) {
    const int32_t length = slice.header.length;
    uint8_t *list = with->payload + (int64_t)slice.header.payload * PAYLOAD_UNIT;
    uint8_t *values = list + SLICE_LIST_BYTES(slice.header);
    for (int32_t p = first; p < first + with->positions; p++) {
        const Planes planes = {values, values + (int64_t)PLANE_BYTES(length, value_bytes), value_bytes, index_bytes, p};
        if (index_bytes <= INDEX_NEAR)
            write_by_pattern(with, rows, slice, planes);
        else
            write_in_order(with, rows, slice, planes);
        if (index_bytes > INDEX_NEAR)
            write_list(with, slice, p);
        for (int32_t j = length; j % BYTE_COLUMNS != 0; j++) {
            if (value_bytes == 1)
                planes.values[byte_place(with->options.paired, j, p)] = 0;
            if (index_bytes == INDEX_NEAR)
                planes.indices[byte_place(with->options.paired, j, p)] = 0;
        }
    }
}

/* With the widths as constants, no loop tests them. */
SETUP_FUNCTION void write_with_values(const Tiling *with, Rows rows, PlannedSlice slice, int32_t first,
                                      int32_t value_bytes) {
    const int32_t width = SLICE_INDEX_WIDTH(slice.header);
    if (width == INDEX_DIAGONAL)
        write_planes(with, rows, slice, first, value_bytes, INDEX_DIAGONAL);
    else if (width == INDEX_NEAR)
        write_planes(with, rows, slice, first, value_bytes, INDEX_NEAR);
    else if (width == INDEX_STEP)
        write_planes(with, rows, slice, first, value_bytes, INDEX_STEP);
    else
        write_planes(with, rows, slice, first, value_bytes, INDEX_FULL);
}

/* An item is a run of a slice's positions, and fills every byte that they have. */
SETUP_KERNEL(write_positions, Tiling) {
    const PlannedSlice slice = with->slices[item * with->positions / SLICE_ROWS];
    const int32_t first = (int32_t)(item * with->positions % SLICE_ROWS);
    if (!is_scalar(with->from))
        write_planes(with, with->from, slice, first, with->value_bytes, SLICE_INDEX_WIDTH(slice.header));
    else if (with->value_bytes == 1)
        write_with_values(with, as_scalar(with->from), slice, first, 1);
    else if (with->value_bytes == 4)
        write_with_values(with, as_scalar(with->from), slice, first, 4);
    else
        write_with_values(with, as_scalar(with->from), slice, first, 8);
}
