/* Which rows a slice takes, and which of their nonzeros each of its positions holds. Here a row is one of single
 * values, also within blocks. */

/* The nonzeros first, first + stride, ... of a row, which one position holds. */
typedef struct Strand {
    const int32_t *column;
    const double *value;
    int32_t first;
    int32_t stride;
    int32_t count;
    int32_t row;
} Strand;

SETUP_FUNCTION bool is_scalar(Rows rows) {
    return rows.height == 1 && rows.width == 1;
}

/* Rows without blocks, in a form that lets the compiler drop all arithmetic on blocks. */
SETUP_FUNCTION Rows as_scalar(Rows rows) {
    rows.height = rows.width = 1;
    return rows;
}

#define WITH_ROWS(function, ...)                                                                                       \
    (is_scalar(with->from) ? function(with, as_scalar(with->from), __VA_ARGS__)                                        \
                           : function(with, with->from, __VA_ARGS__))

SETUP_FUNCTION Strand whole_row(Rows rows, int32_t row) {
    if (has_complex_numbers(rows)) {
        const int64_t first = number_of_entry(rows, row, rows.begin[row]);
        const Strand numbers = {rows.column + first, rows.value + 2 * first, 0, 1, row_length(rows, row), row};
        return numbers;
    }
    const int32_t node = rows.height == 1 ? row : row / rows.height;
    const Strand strand = {rows.column + rows.begin[node],
                           block_at(rows, rows.begin[node]) + (int64_t)(row - node * rows.height) * rows.width,
                           0,
                           1,
                           row_length(rows, node) * rows.width,
                           row};
    return strand;
}

SETUP_FUNCTION int32_t strand_column(Rows rows, Strand strand, int32_t j) {
    const int32_t k = strand.first + j * strand.stride;
    if (has_complex_numbers(rows))
        return strand.column[k >> 1] + (k & 1);
    return rows.width == 1 ? strand.column[k] : strand.column[k / rows.width] * rows.width + k % rows.width;
}

SETUP_FUNCTION double strand_value(Rows rows, Strand strand, int32_t j) {
    const int32_t k = strand.first + j * strand.stride;
    if (has_complex_numbers(rows))
        return part_of_number(strand.value + (k & ~1), strand.row, k);
    return strand.value[rows.width == 1 ? (int64_t)k * rows.height
                                        : (int64_t)(k / rows.width) * block_area(rows) + k % rows.width];
}

SETUP_FUNCTION int32_t at_most(int64_t count, int32_t limit) {
    return count < limit ? (int32_t)count : limit;
}

/* Empty for a position that is not in use. */
SETUP_FUNCTION Strand strand_at(const Tiling *with, Rows rows, PlannedSlice slice, int32_t p) {
    const int32_t kind = SLICE_ROW_KIND(slice.header);
    const bool used = p < slice.header.rows;
    int32_t row = slice.header.first_row;
    if (kind < ROWS_ONE && used)
        row += kind == ROWS_LISTED ? with->order[slice.start + (uint32_t)p] : p;
    Strand strand = whole_row(rows, row);
    if (kind >= ROWS_ONE) {
        const int32_t entries = at_most(strand.count - (int32_t)slice.start, with->slicing.piece_nonzeros);
        strand.first = (int32_t)slice.start + p;
        strand.stride = SLICE_ROWS;
        strand.count = (entries - p + SLICE_ROWS - 1) / SLICE_ROWS;
    }
    strand.count = used ? strand.count : 0;
    return strand;
}

/* The rows of an item of the kernels below. */
typedef struct Window {
    int32_t first;
    int32_t rows;
} Window;

SETUP_FUNCTION Window window_of(const Tiling *with, int64_t item) {
    const int64_t first = (with->resorted != NULL ? with->resorted[item] : item) * with->window;
    const Window window = {(int32_t)first,
                           at_most((int64_t)with->from.count * with->from.height - first, with->window)};
    return window;
}

/* Returns the number of the next slice. Until there is room for the slices, they are only counted. */
SETUP_FUNCTION int64_t add_slice(const Tiling *with, int64_t number, int32_t kind, int32_t first_row, int32_t rows,
                                 int64_t start) {
    const PlannedSlice slice = {
        {0, first_row, 0, 0, (uint8_t)at_most(rows, SLICE_ROWS), (uint8_t)(16 * kind)}, (uint32_t)start, 0, false};
    if (with->slices != NULL)
        with->slices[number] = slice;
    return number + 1;
}

/* A window that is sorted anew keeps the slices that its long rows have. */
SETUP_FUNCTION int64_t add_long_row(const Tiling *with, int64_t number, int32_t row, int32_t entries) {
    const int32_t piece = with->slicing.piece_nonzeros;
    for (int32_t rest = with->resorted == NULL ? entries : 0; rest > 0; rest -= piece)
        number = add_slice(with, number, entries > piece ? ROWS_PIECE : ROWS_ONE, row, rest, entries - rest);
    return number;
}

SETUP_FUNCTION bool has_patterns(const Tiling *with) {
    return with->options.index_compression && with->form == FORM_SCALAR;
}

/* Extra diagonals pay while their values take fewer bytes than a one-byte index would. */
SETUP_FUNCTION int32_t pattern_limit(const Tiling *with, int32_t longest_row) {
    return longest_row + longest_row / with->value_bytes;
}

/* A window has a count of slices for the short rows of each of its trial windows, and then one for the long rows of
 * each. */
SETUP_FUNCTION void cut_rows(const Tiling *with, Rows rows, int64_t item) {
    const int32_t size = with->slicing.trial_window, parts = with->window / size, long_row = with->slicing.long_row;
    const int64_t total = (int64_t)rows.count * rows.height, of_short = item + item / parts * parts;
    const int32_t begin = at_most(item * size, (int32_t)total), end = begin + at_most(total - begin, size);
    const bool fills = with->slices != NULL;
    int64_t slice = fills ? with->first_slice[of_short] : 0;
    int64_t long_slice = fills ? with->first_slice[of_short + parts] : 0;
    int64_t pattern = fills ? with->first_pattern[item] : 0;
    for (int32_t row = begin; row < end;) {
        const int32_t first = row, stop = first + at_most(end - first, SLICE_ROWS);
        int32_t longest = 0;
        for (; row < stop && whole_row(rows, row).count <= long_row; row++)
            longest = whole_row(rows, row).count > longest ? whole_row(rows, row).count : longest;
        if (row == first) {
            long_slice = add_long_row(with, long_slice, row, whole_row(rows, row).count);
            row++;
            continue;
        }
        slice = add_slice(with, slice, ROWS_CONSECUTIVE, first, row - first, pattern);
        pattern += has_patterns(with) ? pattern_limit(with, longest) : 0;
    }
    if (!fills) {
        with->first_slice[of_short] = slice;
        with->first_slice[of_short + parts] = long_slice;
        with->first_pattern[item] = pattern;
    }
}

/* Slices a trial window's rows in their own order. Without `slices` it counts those, and the room for their patterns.
 */
SETUP_KERNEL(cut_window, Tiling) {
    WITH_ROWS(cut_rows, item);
}

/* Interior rows from long to short, then boundary rows from short to long: lengths stay close where the two meet. */
SETUP_FUNCTION int32_t class_of(const Tiling *with, Rows rows, Strand row) {
    const int32_t classes = with->slicing.length_classes, long_row = with->slicing.long_row;
    const int32_t size = long_row < classes ? row.count : row.count * (classes - 1) / long_row;
    const bool boundary = with->columns > with->owned_columns && row.count > 0 &&
                          strand_column(rows, row, row.count - 1) >= with->owned_columns;
    return boundary ? classes + size : classes - 1 - size;
}

SETUP_FUNCTION void classify_rows(const Tiling *with, Rows rows, Window window, uint16_t *row_class, const Team *team) {
    FOR_EACH_LANE (i, window.rows) {
        const Strand row = whole_row(rows, window.first + i);
        row_class[i] = (uint16_t)(row.count > with->slicing.long_row ? 2 * with->slicing.length_classes
                                                                     : class_of(with, rows, row));
    }
}

SETUP_FUNCTION void order_by_class(const Tiling *with, int64_t item, const uint16_t *row_class, uint16_t *next) {
    const Window window = window_of(with, item);
    const int32_t long_class = 2 * with->slicing.length_classes;
    for (int32_t i = 0; i < window.rows; i++)
        next[row_class[i]]++;
    for (int32_t k = 0, placed = 0; k <= long_class; k++) {
        const int32_t members = next[k];
        next[k] = (uint16_t)placed;
        placed += members;
    }
    int64_t slices = (next[long_class] + SLICE_ROWS - 1) / SLICE_ROWS;
    uint16_t *order = with->order + with->order_start + item * with->window;
    for (int32_t i = 0; i < window.rows; i++) {
        order[next[row_class[i]]++] = (uint16_t)i;
        if (row_class[i] == long_class)
            slices = add_long_row(with, slices, window.first + i, whole_row(with->from, window.first + i).count);
    }
    with->first_slice[item] = slices;
}

/* Sorts a window's rows by counting, the long ones last, and leaves its number of slices in first_slice. Its scratch is
 * the class of each row, and a counter for each class. */
SETUP_KERNEL(order_window, Tiling) {
    uint16_t *row_class = (uint16_t *)(void *)team->scratch, *next = row_class + with->window;
    FOR_EACH_LANE (k, 2 * with->slicing.length_classes + 1)
        next[k] = 0;
    WITH_ROWS(classify_rows, window_of(with, item), row_class, team);
    team_sync(team);
    if (team->lane == 0)
        order_by_class(with, item, row_class, next);
    team_sync(team);
}

/* Slices a window's rows in that order. Where all windows are sorted, consecutive rows do without a list. */
SETUP_KERNEL(cut_ordered_window, Tiling) {
    const Window window = window_of(with, item);
    const int64_t start = with->order_start + item * with->window;
    const uint16_t *order = with->order + start;
    int32_t short_rows = window.rows;
    while (short_rows > 0 && whole_row(with->from, window.first + order[short_rows - 1]).count > with->slicing.long_row)
        short_rows--;
    int64_t slice = with->first_slice[item];
    for (int32_t i = 0; i < short_rows; i += SLICE_ROWS) {
        const int32_t rows = at_most(short_rows - i, SLICE_ROWS);
        bool consecutive = with->resorted == NULL;
        for (int32_t p = 1; p < rows && consecutive; p++)
            consecutive = order[i + p] == order[i] + p;
        slice = consecutive ? add_slice(with, slice, ROWS_CONSECUTIVE, window.first + order[i], rows, 0)
                            : add_slice(with, slice, ROWS_LISTED, window.first, rows, start + i);
    }
    for (int32_t i = short_rows; i < window.rows; i++)
        slice =
            add_long_row(with, slice, window.first + order[i], whole_row(with->from, window.first + order[i]).count);
}
