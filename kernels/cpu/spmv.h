/* The SpMV on a CPU, over the operations of a lanes_*.h. Slices are in the plain order, so a column of a
 * slice is a few whole registers, and with INDEX_DIAGONAL so is its part of x. */

#include "portable/spmv_operands.h"

#include <string.h>

/* Eight registers of sums leave enough for the rest, on every instruction set. */
enum { PASS_REGISTERS = 8, PASS_ROWS = PASS_REGISTERS * LANES, PREFETCH_BYTES = 2048, CACHE_LINE = 64 };

enum { USUAL_WINDOW = 1024 /* rows that the packer sorts together */ };

typedef enum Coding { VALUES_FULL, VALUES_ROUNDED, VALUES_FLOAT, VALUES_FEW_CODES, VALUES_CODED } Coding;

typedef struct Multiplier {
    const real *x;
    const int32_t *patterns;
    const real *code_values;
    LaneTable table;
} Multiplier;

DEVICE_FUNCTION int32_t value_bytes_of(Coding coding) {
    return (int32_t)(coding <= VALUES_ROUNDED ? sizeof(real) : coding == VALUES_FLOAT ? sizeof(float) : 1);
}

DEVICE_FUNCTION Lanes load_values(const Multiplier *with, const uint8_t *values, int32_t item, Coding coding) {
    if (coding == VALUES_FULL)
        return lanes_load((const real *)values + item);
    if (coding == VALUES_ROUNDED)
        return lanes_round_to_floats(lanes_load((const real *)values + item));
    if (coding == VALUES_FLOAT)
        return lanes_load_floats((const float *)values + item);
    return coding == VALUES_FEW_CODES ? lanes_decode_few(with->table, values + item)
                                      : lanes_gather_bytes(with->code_values, values + item, 0);
}

/* As in most columns of a stencil. One value then serves the whole pass, and nothing is decoded. */
DEVICE_FUNCTION bool codes_are_alike(const uint8_t *codes) {
    uint64_t first = 0;
    memcpy(&first, codes, sizeof first);
    uint64_t differences = first ^ (first << 8 | first >> 56);
    if (differences != 0)
        return false;
    UNROLLED
    for (int32_t p = sizeof first; p < PASS_ROWS; p += (int32_t)sizeof first) {
        uint64_t word = 0;
        memcpy(&word, codes + p, sizeof word);
        differences |= word ^ first;
    }
    return differences == 0;
}

/* The products of positions [first, first + PASS_ROWS). */
DEVICE_FUNCTION void multiply_pass(const Multiplier *with, SliceHeader header, const uint8_t *values, int32_t first,
                                   int32_t width, Coding coding, real *products) {
    const int32_t value_bytes = value_bytes_of(coding);
    const uint8_t *indices = values + (ptrdiff_t)PLANE_BYTES(header.length, value_bytes);
    Lanes sums[PASS_REGISTERS];
    UNROLLED
    for (int32_t k = 0; k < PASS_REGISTERS; k++)
        sums[k] = lanes_zero();
    int32_t stepped[PASS_ROWS];
    for (int32_t p = 0; width == INDEX_STEP && p < PASS_ROWS; p++)
        stepped[p] = header.base;

    /* One of several passes skips through the planes, as does one with wide indices. So it fetches its share of the
     * next slice, in order. */
    const bool skips = (int32_t)PASS_ROWS < (int32_t)SLICE_ROWS || width >= INDEX_STEP;
    const int32_t column_bytes = PASS_ROWS * (value_bytes + (skips ? width : 0));
    const uint8_t *ahead = values + PREFETCH_BYTES;
    if (skips)
        ahead += indices - values + (ptrdiff_t)header.length * (SLICE_ROWS * width + first * (value_bytes + width));
    for (int32_t j = 0; j < header.length; j++, ahead += column_bytes) {
        UNROLLED
        for (int32_t byte = 0; byte < column_bytes; byte += CACHE_LINE)
            __builtin_prefetch(ahead + byte);
        const int32_t item = j * SLICE_ROWS + first;
        for (int32_t p = 0; width == INDEX_STEP && p < PASS_ROWS; p++)
            stepped[p] += ((const uint16_t *)indices)[item + p];
        const int32_t *columns = width == INDEX_STEP ? stepped : (const int32_t *)indices + item;
        const real *x =
            with->x + (width <= INDEX_NEAR ? with->patterns[header.base + j] + header.first_row + first : 0);
        if (value_bytes == 1 && width == INDEX_DIAGONAL && codes_are_alike(values + item)) {
            const Lanes value = lanes_repeat(with->code_values[values[item]]);
            UNROLLED
            for (int32_t k = 0; k < PASS_REGISTERS; k++)
                sums[k] = lanes_multiply_add(value, lanes_load(x + (ptrdiff_t)k * LANES), sums[k]);
            continue;
        }
        UNROLLED
        for (int32_t k = 0; k < PASS_REGISTERS; k++) {
            const int32_t p = k * LANES;
            const Lanes factors = width == INDEX_DIAGONAL ? lanes_load(x + p)
                                  : width == INDEX_NEAR   ? lanes_gather_bytes(x + p, indices + item + p, 1)
                                                          : lanes_gather(x, columns + p);
            sums[k] = lanes_multiply_add(load_values(with, values, item + p, coding), factors, sums[k]);
        }
    }
    UNROLLED
    for (int32_t k = 0; k < PASS_REGISTERS; k++)
        lanes_store(products + first + (ptrdiff_t)k * LANES, sums[k]);
}

DEVICE_FUNCTION void multiply_slice(const Multiplier *with, SliceHeader header, const uint8_t *values, Coding coding,
                                    real *products) {
    for (int32_t first = 0; first < header.rows; first += PASS_ROWS) {
        if (SLICE_INDEX_WIDTH(header) == INDEX_DIAGONAL)
            multiply_pass(with, header, values, first, INDEX_DIAGONAL, coding, products);
        else if (SLICE_INDEX_WIDTH(header) == INDEX_NEAR)
            multiply_pass(with, header, values, first, INDEX_NEAR, coding, products);
        else if (SLICE_INDEX_WIDTH(header) == INDEX_STEP)
            multiply_pass(with, header, values, first, INDEX_STEP, coding, products);
        else
            multiply_pass(with, header, values, first, INDEX_FULL, coding, products);
    }
}

DEVICE_FUNCTION real sum_of(const real *values, int32_t count) {
    real sum = 0;
    for (int32_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

DEVICE_FUNCTION void finish_one_row(const CpuArguments *arguments, int32_t row, real product, RowSums *sums) {
    FINISH_ONE_ROW(arguments->parameters, row, product, sums);
}

/* What finishing these rows will need. */
DEVICE_FUNCTION void prefetch_rows(const CpuArguments *arguments, int32_t first, int32_t count) {
    for (int32_t row = first; row < first + count; row += CACHE_LINE / (int32_t)sizeof(real)) {
        __builtin_prefetch(OPERAND(real, SPMV_Y) + row, 1);
        if (needs_w(arguments->parameters.flags))
            __builtin_prefetch(OPERAND(const real, SPMV_W) + row);
        if (needs_diagonal(arguments->parameters.flags))
            __builtin_prefetch(OPERAND(const real, SPMV_DIAGONAL) + row);
        if ((arguments->parameters.flags & FLAG_SMOOTH) != 0)
            __builtin_prefetch(OPERAND(const real, SPMV_X) + row);
    }
}

/* finish_row() for 64 consecutive rows. */
DEVICE_FUNCTION RowSums finish_full_slice(const CpuArguments *arguments, int32_t first_row, const real *products) {
    const int32_t flags = arguments->parameters.flags;
    real *y = OPERAND(real, SPMV_Y) + first_row;
    Lanes w_y = lanes_zero();
    Lanes y_y = lanes_zero();
    UNROLLED
    for (int32_t p = 0; p < SLICE_ROWS; p += LANES) {
        const Lanes w = needs_w(flags) ? lanes_load(OPERAND(const real, SPMV_W) + first_row + p) : lanes_zero();
        Lanes result = lanes_load(products + p);
        if ((flags & FLAG_RESIDUAL) != 0)
            result = w - result;
        lanes_store(y + p, result);
        w_y = lanes_multiply_add(w, result, w_y);
        Lanes scaled = result;
        if ((flags & FLAG_JACOBI) != 0)
            scaled = result / lanes_load(OPERAND(const real, SPMV_DIAGONAL) + first_row + p);
        y_y = lanes_multiply_add(result, scaled, y_y);
    }
    real parts[2][LANES];
    lanes_store(parts[0], w_y);
    lanes_store(parts[1], y_y);
    return (RowSums){sum_of(parts[0], LANES), sum_of(parts[1], LANES)};
}

DEVICE_FUNCTION void smooth_full_slice(const CpuArguments *arguments, int32_t first_row, const real *products) {
    const real *x = OPERAND(const real, SPMV_X) + first_row;
    const real *d = OPERAND(const real, SPMV_DIAGONAL) + first_row;
    const real *w = OPERAND(const real, SPMV_W) + first_row;
    real *y = OPERAND(real, SPMV_Y) + first_row;
    const real weight = arguments->parameters.weight;
    UNROLLED
    for (int32_t p = 0; p < SLICE_ROWS; p += LANES)
        lanes_store(
            y + p, SMOOTHED(lanes_load(x + p), weight, lanes_load(d + p), lanes_load(w + p), lanes_load(products + p)));
}

DEVICE_FUNCTION RowSums finish_slice(const CpuArguments *arguments, SliceHeader header, const uint16_t *list,
                                     const real *products) {
    const int32_t kind = SLICE_ROW_KIND(header);
    RowSums sums = {0, 0};
    const bool full = kind == ROWS_CONSECUTIVE && header.rows == SLICE_ROWS;
    if (full && (arguments->parameters.flags & FLAG_SMOOTH) != 0)
        smooth_full_slice(arguments, header.first_row, products);
    else if (full)
        sums = finish_full_slice(arguments, header.first_row, products);
    else if (kind == ROWS_PIECE)
        OPERAND(real, SPMV_PIECE_SUMS)[header.first_row] = sum_of(products, header.rows);
    else if (kind == ROWS_ONE)
        finish_one_row(arguments, header.first_row, sum_of(products, header.rows), &sums);
    else
        for (int32_t p = 0; p < header.rows; p++)
            finish_one_row(arguments, header.first_row + (kind == ROWS_LISTED ? list[p] : p), products[p], &sums);
    return sums;
}

DEVICE_FUNCTION void store_row_sums(const CpuArguments *arguments, int32_t index, RowSums sums) {
    if ((arguments->parameters.flags & FLAG_SUM_W_Y) != 0)
        BUFFER(double, BUFFER_PARTIALS)[index] = sums.w_y;
    if ((arguments->parameters.flags & FLAG_SUM_Y_Y) != 0)
        BUFFER(double, BUFFER_PARTIALS)[y_y_offset(arguments->parameters) + index] = sums.y_y;
}

DEVICE_FUNCTION Multiplier multiplier_of(const CpuArguments *arguments, Coding coding) {
    Multiplier with = {.x = OPERAND(const real, SPMV_X),
                       .patterns = OPERAND(const int32_t, SPMV_PATTERNS),
                       .code_values = OPERAND(const real, SPMV_CODE_VALUES)};
    if (coding == VALUES_FEW_CODES)
        with.table = lanes_table(with.code_values);
    return with;
}

DEVICE_FUNCTION int32_t first_slice_of(const CpuArguments *arguments, int32_t group) {
    return arguments->parameters.first + (int32_t)((int64_t)arguments->parameters.count * group / GROUP_COUNT);
}

DEVICE_FUNCTION const uint8_t *payload_of(const CpuArguments *arguments, SliceHeader header) {
    return OPERAND(const uint8_t, SPMV_PAYLOAD) +
           (int64_t)(header.payload - arguments->parameters.origin) * PAYLOAD_UNIT;
}

/* Sorted rows meet their part of y and w in no order. So each slice of a window fetches a share of the next one's. */
DEVICE_FUNCTION void prefetch_next_window(const CpuArguments *arguments, SliceHeader header, int32_t slice) {
    const int32_t first = header.first_row + USUAL_WINDOW + slice % (USUAL_WINDOW / SLICE_ROWS) * SLICE_ROWS;
    if (SLICE_ROW_KIND(header) == ROWS_LISTED)
        prefetch_rows(arguments, first, SLICE_ROWS);
}

DEVICE_FUNCTION void multiply_slices(const CpuArguments *arguments, int32_t begin, int32_t end, Coding coding) {
    const Multiplier with = multiplier_of(arguments, coding);
    for (int32_t slice = begin; slice < end; slice++) {
        const SliceHeader header = OPERAND(const SliceHeader, SPMV_SLICES)[slice];
        const uint8_t *payload = payload_of(arguments, header);
        real products[SLICE_ROWS];
        prefetch_next_window(arguments, header, slice);
        multiply_slice(&with, header, payload + SLICE_LIST_BYTES(header), coding, products);
        store_row_sums(arguments, slice, finish_slice(arguments, header, (const uint16_t *)payload, products));
    }
}

/* One column of a slice in a block form. It has too many sums for the registers, so those stay in the nearest cache. */
DEVICE_FUNCTION void add_blocks(const Multiplier *with, const uint8_t *values, const int32_t *columns, int32_t form,
                                Coding coding, real sums[][SLICE_ROWS]) {
    const int32_t block_size = FORM_SIZE(form);
    const int32_t bytes = LANES * FORM_PLANES(form) * value_bytes_of(coding);
    const uint8_t *ahead = values + (ptrdiff_t)FORM_PLANES(form) * SLICE_ROWS * value_bytes_of(coding) + PREFETCH_BYTES;
    for (int32_t p = 0; p < SLICE_ROWS; p += LANES, ahead += bytes) {
        for (int32_t byte = 0; byte < bytes; byte += CACHE_LINE)
            __builtin_prefetch(ahead + byte);
        Lanes x[MAX_FORM_SIZE];
        UNROLLED
        for (int32_t k = 0; k < block_size; k++)
            x[k] = lanes_gather(with->x + k, columns + p);
        UNROLLED
        for (int32_t i = 0; i < block_size; i++) {
            Lanes sum = lanes_load(sums[i] + p);
            UNROLLED
            for (int32_t k = 0; k < block_size; k++) {
                const Lanes value = load_values(with, values, FORM_PLANE(form, i, k) * SLICE_ROWS + p, coding);
                sum = lanes_multiply_add(FORM_NEGATES(form, i, k) ? -value : value, x[k], sum);
            }
            lanes_store(sums[i] + p, sum);
        }
    }
}

DEVICE_FUNCTION void multiply_nodes(const Multiplier *with, SliceHeader header, const uint8_t *values, int32_t form,
                                    Coding coding, real sums[][SLICE_ROWS]) {
    const ptrdiff_t column_bytes = (ptrdiff_t)PLANE_BYTES(FORM_PLANES(form), value_bytes_of(coding));
    const uint8_t *indices = values + header.length * column_bytes;
    const int32_t width = SLICE_INDEX_WIDTH(header);
    int32_t columns[SLICE_ROWS];
    for (int32_t p = 0; p < SLICE_ROWS; p++)
        columns[p] = header.base;
    for (int32_t j = 0; j < header.length; j++, indices += (ptrdiff_t)SLICE_ROWS * width) {
        for (int32_t byte = 0; byte < SLICE_ROWS * width; byte += CACHE_LINE)
            __builtin_prefetch(indices + (ptrdiff_t)2 * SLICE_ROWS * width + byte);
        for (int32_t p = 0; width == INDEX_STEP && p < SLICE_ROWS; p++)
            columns[p] += ((const uint16_t *)indices)[p];
        add_blocks(with, values + j * column_bytes, width == INDEX_STEP ? columns : (const int32_t *)indices, form,
                   coding, sums);
    }
}

/* Consecutive nodes are finished as so many slices of single rows. */
DEVICE_FUNCTION RowSums finish_nodes(const CpuArguments *arguments, SliceHeader header, const uint16_t *list,
                                     int32_t block_size, real sums[][SLICE_ROWS]) {
    const bool listed = SLICE_ROW_KIND(header) == ROWS_LISTED;
    const bool full = !listed && header.rows == SLICE_ROWS &&
                      (header.first_row + SLICE_ROWS) * block_size <= arguments->parameters.items;
    RowSums total = {0, 0};
    real products[MAX_FORM_SIZE * SLICE_ROWS];
    for (int32_t p = 0; !full && p < header.rows; p++) {
        const int32_t first = (header.first_row + (listed ? list[p] : p)) * block_size;
        for (int32_t i = 0; i < block_size && first + i < arguments->parameters.items; i++)
            finish_one_row(arguments, first + i, sums[i][p], &total);
    }
    for (int32_t p = 0; full && p < SLICE_ROWS; p++)
        for (int32_t i = 0; i < block_size; i++)
            products[p * block_size + i] = sums[i][p];
    for (int32_t part = 0; full && part < block_size; part++) {
        const SliceHeader rows = {.first_row = header.first_row * block_size + part * SLICE_ROWS, .rows = SLICE_ROWS};
        const RowSums own = finish_slice(arguments, rows, NULL, products + (ptrdiff_t)part * SLICE_ROWS);
        total = (RowSums){total.w_y + own.w_y, total.y_y + own.y_y};
    }
    return total;
}

DEVICE_FUNCTION void multiply_block_slices(const CpuArguments *arguments, int32_t begin, int32_t end, Coding coding) {
    const Multiplier with = multiplier_of(arguments, coding);
    const int32_t form = FORM_IN(arguments->parameters.flags);
    for (int32_t slice = begin; slice < end; slice++) {
        const SliceHeader header = OPERAND(const SliceHeader, SPMV_SLICES)[slice];
        const uint8_t *payload = payload_of(arguments, header), *values = payload + SLICE_LIST_BYTES(header);
        _Alignas(CACHE_LINE) real sums[MAX_FORM_SIZE][SLICE_ROWS] = {{0}};
        if (form == FORM_3X3)
            multiply_nodes(&with, header, values, FORM_3X3, coding, sums);
        else if (form == FORM_2X2)
            multiply_nodes(&with, header, values, FORM_2X2, coding, sums);
        else
            multiply_nodes(&with, header, values, FORM_COMPLEX, coding, sums);
        const uint16_t *list = (const uint16_t *)payload;
        store_row_sums(arguments, slice,
                       form == FORM_3X3 ? finish_nodes(arguments, header, list, 3, sums)
                                        : finish_nodes(arguments, header, list, 2, sums));
    }
}

DEVICE_FUNCTION Coding coding_of(const CpuArguments *arguments) {
    const int32_t flags = arguments->parameters.flags,
                  codes = FORM_IN(flags) == FORM_SCALAR ? arguments->parameters.items : 0;
    return (flags & FLAG_FLOAT_VALUES) != 0   ? VALUES_FLOAT
           : (flags & FLAG_ROUND_VALUES) != 0 ? VALUES_ROUNDED
           : codes == 0                       ? VALUES_FULL
           : codes <= REGISTER_CODES          ? VALUES_FEW_CODES
                                              : VALUES_CODED;
}

static void multiply_block_run(const CpuArguments *arguments, int32_t begin, int32_t end) {
    if (coding_of(arguments) == VALUES_FLOAT)
        multiply_block_slices(arguments, begin, end, VALUES_FLOAT);
    else if (coding_of(arguments) == VALUES_ROUNDED)
        multiply_block_slices(arguments, begin, end, VALUES_ROUNDED);
    else
        multiply_block_slices(arguments, begin, end, VALUES_FULL);
}

static void multiply_run(const CpuArguments *arguments, int32_t begin, int32_t end) {
    const Coding coding = coding_of(arguments);
    if (coding == VALUES_FLOAT)
        multiply_slices(arguments, begin, end, VALUES_FLOAT);
    else if (coding == VALUES_ROUNDED)
        multiply_slices(arguments, begin, end, VALUES_ROUNDED);
    else if (coding == VALUES_FULL)
        multiply_slices(arguments, begin, end, VALUES_FULL);
    else if (coding == VALUES_FEW_CODES)
        multiply_slices(arguments, begin, end, VALUES_FEW_CODES);
    else
        multiply_slices(arguments, begin, end, VALUES_CODED);
}

KERNEL(spmv) {
    multiply_run(arguments, first_slice_of(arguments, group), first_slice_of(arguments, group + 1));
}

KERNEL(spmv_blocks) {
    multiply_block_run(arguments, first_slice_of(arguments, group), first_slice_of(arguments, group + 1));
}

/* The variants are about how a GPU loads. */
#define spmv_coded spmv
#define spmv_narrow spmv
#define spmv_plain spmv
#define spmv_blocks_plain spmv_blocks

KERNEL(spmv_split_rows) {
    for (int32_t index = group; index < arguments->parameters.count; index += GROUP_COUNT) {
        const SplitRow split = OPERAND(const SplitRow, SPMV_SPLIT_ROWS)[index];
        RowSums sums = {0, 0};
        finish_one_row(arguments, split.row,
                       sum_of(OPERAND(const real, SPMV_PIECE_SUMS) + split.first_piece, split.pieces), &sums);
        store_row_sums(arguments, arguments->parameters.first + index, sums);
    }
}
