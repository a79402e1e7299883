#include "sparse/tiles/slice.h"

#include "base/integer.h"

/* The entries at one position of a slice: `count` of them, `stride` apart in the CSR. */
typedef struct Strand {
    const int32_t *column;
    const double *value;
    int32_t count;
    int64_t stride;
} Strand;

static inline Strand strand_at(const Csr *csr, const Slice *slice, const uint16_t *list, int32_t position) {
    const SliceHeader *header = &slice->header;
    if (position >= header->rows)
        return (Strand){csr->column, csr->value, 0, 1};
    if (SLICE_ROW_KIND(*header) >= ROWS_ONE) {
        const int64_t first = slice->first_entry + position;
        const int32_t count = (int32_t)divide_up(slice->entries - position, SLICE_ROWS);
        return (Strand){csr->column + first, csr->value + first, count, SLICE_ROWS};
    }
    const int32_t row = header->first_row + (SLICE_ROW_KIND(*header) == ROWS_LISTED ? list[position] : position);
    return (Strand){csr->column + csr->row_begin[row], csr->value + csr->row_begin[row], csr_row_length(csr, row), 1};
}

static int32_t value_bytes(const SliceFormat *format) {
    return format->codes != NULL ? 1 : (int32_t)(format->single ? sizeof(float) : sizeof(double));
}

int32_t slice_payload_bytes(const SliceFormat *format, const SliceHeader *header) {
    return SLICE_LIST_BYTES(*header) + PLANE_BYTES(header->length, value_bytes(format)) +
           PLANE_BYTES(header->length, SLICE_INDEX_WIDTH(*header));
}

/* ---- Choosing the index ---- */

/* Whether pattern offset `offset` plus at most `reach` takes `row` to `column`. */
static inline bool reaches(int32_t offset, int32_t reach, int32_t row, int32_t column) {
    return (uint64_t)((int64_t)column - row - offset) <= (uint64_t)reach;
}

/* Each entry takes the first slot that reaches it, which finds an assignment whenever there is one. Most rows need
 * every slot, and then no test waits for the last. */
static inline bool row_fits(const Strand *strand, int32_t row, const int32_t *pattern, int32_t length, int32_t reach) {
    int32_t placed = 0;
    if (strand->count == length) {
        for (int32_t j = 0; j < length; j++)
            placed += reaches(pattern[j], reach, row, strand->column[j]);
        return placed == length;
    }
    for (int32_t j = 0; j < length && placed < strand->count; j++)
        placed += reaches(pattern[j], reach, row, strand->column[placed]);
    return placed == strand->count;
}

/* Padding is multiplied too, so every slot of all 64 positions must reach some column in [0, readable). */
static bool padding_is_readable(const int32_t *pattern, int32_t length, int32_t reach, int32_t first_row,
                                int32_t readable) {
    return (int64_t)pattern[0] + first_row + reach >= 0 &&
           (int64_t)pattern[length - 1] + first_row + SLICE_ROWS <= readable;
}

/* Adds a row's offsets to an ascending pattern; returns the new length, or 0 if it passes `limit`. */
static int32_t merge_offsets(const Strand *strand, int32_t row, int32_t *pattern, int32_t length, int32_t limit) {
    int32_t merged[MAX_PATTERN];
    int32_t count = 0;
    for (int32_t j = 0, k = 0; j < length || k < strand->count; count++) {
        if (count == limit)
            return 0;
        const int32_t old = j < length ? pattern[j] : INT32_MAX;
        const int32_t added = k < strand->count ? strand->column[k] - row : INT32_MAX;
        merged[count] = (int32_t)smaller(old, added);
        j += old <= added;
        k += added <= old;
    }
    memcpy(pattern, merged, (size_t)count * sizeof *pattern);
    return count;
}

/* The union of the rows' offsets, if it is no longer than `limit`. */
static int32_t find_diagonals(const Strand *strands, const SliceHeader *header, int32_t limit, int32_t *pattern) {
    int32_t length = 0;
    for (int32_t p = 0; p < header->rows; p++) {
        if (row_fits(&strands[p], header->first_row + p, pattern, length, 0))
            continue;
        length = merge_offsets(&strands[p], header->first_row + p, pattern, length, limit);
        if (length == 0)
            break;
    }
    return length;
}

/* Windows centred on the offsets of the longest row. */
static bool find_near_pattern(const Strand *strands, const SliceHeader *header, int32_t longest, int32_t *pattern) {
    for (int32_t j = 0; j < header->length; j++)
        pattern[j] = strands[longest].column[j] - (header->first_row + longest) - UINT8_MAX / 2;
    for (int32_t p = 0; p < header->rows; p++)
        if (!row_fits(&strands[p], header->first_row + p, pattern, header->length, UINT8_MAX))
            return false;
    return true;
}

static bool steps_fit(const Strand *strands, const SliceHeader *header) {
    for (int32_t p = 0; p < header->rows; p++) {
        const Strand *strand = &strands[p];
        if (strand->count == 0 || strand->column[(strand->count - 1) * strand->stride] - header->base <= UINT16_MAX)
            continue;
        int32_t previous = header->base;
        for (int32_t k = 0; k < strand->count; k++) {
            if (strand->column[k * strand->stride] - previous > UINT16_MAX)
                return false;
            previous = strand->column[k * strand->stride];
        }
    }
    return true;
}

static int32_t readable_columns(const Csr *csr, const Slice *slice) {
    return slice->boundary ? csr->columns : csr->owned_columns;
}

static enum IndexWidth narrowest_index(const SliceFormat *format, const Strand *strands, int32_t longest, Slice *slice,
                                       int32_t *pattern) {
    SliceHeader *header = &slice->header;
    if (!format->index_compression || header->length == 0)
        return INDEX_FULL;
    if (SLICE_ROW_KIND(*header) == ROWS_CONSECUTIVE) {
        const int32_t readable = readable_columns(format->csr, slice);
        /* Extra diagonals pay while their values take fewer bytes than a one-byte index would. */
        const int32_t limit = header->length + header->length / value_bytes(format);
        const int32_t diagonals = find_diagonals(strands, header, limit, pattern);
        if (diagonals > 0 && padding_is_readable(pattern, diagonals, 0, header->first_row, readable)) {
            header->length = (uint16_t)diagonals;
            return INDEX_DIAGONAL;
        }
        if (find_near_pattern(strands, header, longest, pattern) &&
            padding_is_readable(pattern, header->length, UINT8_MAX, header->first_row, readable))
            return INDEX_NEAR;
    }
    return steps_fit(strands, header) ? INDEX_STEP : INDEX_FULL;
}

void slice_choose_index(const SliceFormat *format, const uint16_t *list, Slice *slice, int32_t *pattern) {
    SliceHeader *header = &slice->header;
    Strand strands[SLICE_ROWS] = {{0}};
    int32_t longest = 0;
    int32_t entries = 0;
    int64_t lowest = INT32_MAX;
    int64_t highest = -1;
    for (int32_t p = 0; p < header->rows; p++) {
        const Strand strand = strands[p] = strand_at(format->csr, slice, list, p);
        if (strand.count == 0)
            continue;
        entries += strand.count;
        longest = strand.count > strands[longest].count ? p : longest;
        lowest = smaller(lowest, strand.column[0]);
        highest = larger(highest, strand.column[(strand.count - 1) * strand.stride]);
    }
    slice->entries = entries;
    slice->boundary = highest >= format->csr->owned_columns;
    header->length = (uint16_t)strands[longest].count;
    header->base = entries > 0 ? (int32_t)lowest : 0;
    header->kind |= (uint8_t)narrowest_index(format, strands, longest, slice, pattern);
}

/* ---- Writing the payload ---- */

/* Where one position's items lie in the planes of a slice. */
typedef struct Writer {
    const SliceFormat *format;
    const ValueCodes *codes;
    uint8_t *values;
    uint8_t *indices;
    bool paired;
    bool single;
    double scale;
    int32_t wide_place; /* among the 64 items of a column */
    int32_t byte_place; /* among the 256 bytes of four columns */
} Writer;

static inline int32_t wide_item(const Writer *writer, int32_t j) {
    return j * SLICE_ROWS + writer->wide_place;
}

static inline int32_t byte_item(const Writer *writer, int32_t j) {
    return writer->paired ? (j & -BYTE_COLUMNS) * SLICE_ROWS + writer->byte_place + 2 * (j & (BYTE_COLUMNS - 1))
                          : wide_item(writer, j);
}

static inline void write_value(const Writer *writer, int32_t j, double value) {
    if (writer->codes != NULL)
        writer->values[byte_item(writer, j)] = value_codes_encode(writer->codes, value);
    else if (writer->single)
        ((float *)writer->values)[wide_item(writer, j)] = (float)(writer->scale * value);
    else
        ((double *)writer->values)[wide_item(writer, j)] = writer->scale * value;
}

/* Entry j goes to slot j. Doubles, the usual case, have a loop without a branch. */
static inline void write_values_in_order(const Writer *writer, const Strand *strand) {
    if (writer->codes == NULL && !writer->single) {
        double *values = (double *)writer->values + writer->wide_place;
        for (int64_t j = 0; j < strand->count; j++)
            values[j * SLICE_ROWS] = writer->scale * strand->value[j * strand->stride];
        return;
    }
    for (int32_t j = 0; j < strand->count; j++)
        write_value(writer, j, strand->value[j * strand->stride]);
}

static inline void write_by_pattern(const Writer *writer, const Strand *strand, int32_t row, const int32_t *pattern,
                                    const SliceHeader *header) {
    const int32_t length = header->length;
    const bool near = SLICE_INDEX_WIDTH(*header) == INDEX_NEAR;
    if (strand->count == length) {
        write_values_in_order(writer, strand);
        for (int32_t j = 0; near && j < length; j++)
            writer->indices[byte_item(writer, j)] = (uint8_t)(strand->column[j] - (pattern[j] + row));
        return;
    }
    for (int32_t j = 0, k = 0; j < length; j++) {
        const bool filled = k < strand->count && reaches(pattern[j], near ? UINT8_MAX : 0, row, strand->column[k]);
        write_value(writer, j, filled ? strand->value[k] : 0.0);
        if (near) {
            const int32_t first = pattern[j] + row;
            writer->indices[byte_item(writer, j)] = (uint8_t)((filled ? strand->column[k] : larger(first, 0)) - first);
        }
        k += filled;
    }
}

/* Padding repeats the previous column, which is readable and already in the cache. */
static inline void write_in_order(const Writer *writer, const Strand *strand, const SliceHeader *header) {
    const int32_t length = header->length;
    const bool steps = SLICE_INDEX_WIDTH(*header) == INDEX_STEP;
    write_values_in_order(writer, strand);
    int32_t previous = header->base;
    for (int32_t j = 0; j < length; j++) {
        const int32_t column = j < strand->count ? strand->column[j * strand->stride] : previous;
        if (steps)
            ((uint16_t *)writer->indices)[wide_item(writer, j)] = (uint16_t)(column - previous);
        else
            ((int32_t *)writer->indices)[wide_item(writer, j)] =
                hubs_redirect(writer->format->hubs, writer->format->csr, column);
        previous = column;
    }
}

void slice_write(const SliceFormat *format, const Slice *slice, const uint16_t *list, const int32_t *pattern,
                 uint8_t *payload) {
    const SliceHeader header = slice->header;
    /* This is the values' padding, and defines the unused columns of the byte planes. */
    memset(payload, 0, (size_t)slice_payload_bytes(format, &header));
    Writer writer = {.format = format,
                     .codes = format->codes,
                     .values = payload + SLICE_LIST_BYTES(header),
                     .paired = format->paired,
                     .single = format->single,
                     .scale = format->scale};
    writer.indices = writer.values + (ptrdiff_t)PLANE_BYTES(header.length, value_bytes(format));
    for (int32_t p = 0; p < SLICE_ROWS; p++) {
        writer.wide_place = format->paired ? 2 * (p % SLICE_LANES) + p / SLICE_LANES : p;
        writer.byte_place = 2 * BYTE_COLUMNS * (p % SLICE_LANES) + p / SLICE_LANES;
        if (SLICE_ROW_KIND(header) == ROWS_LISTED && p < header.rows)
            ((uint16_t *)payload)[writer.wide_place] = list[p];
        const Strand strand = strand_at(format->csr, slice, list, p);
        if (slice_has_pattern(&header))
            write_by_pattern(&writer, &strand, header.first_row + p, pattern, &header);
        else
            write_in_order(&writer, &strand, &header);
    }
}
