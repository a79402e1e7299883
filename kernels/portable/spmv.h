/* The SpMV on a GPU: 32 lanes take a slice, two rows each. Beyond kernels.h's dialect it needs
 *
 *     LANE_SUM(value)          the sum over the 32 lanes, in a fixed order, for the first of them
 *     ANY_IN_GROUP(condition)  true where it holds, and alike for all the threads that one LANE_SUM needs
 *     KERNEL_ARGUMENTS         a helper's parameters that stand for the launch's; PASS_ARGUMENTS passes them
 *     PARAMETERS               the KernelParameters, in such a helper too
 *
 * and addresses.h's names, PREFETCH, NOT_UNROLLED, LOCAL_ARRAY, GROUP_BARRIER and the types real2, float2, int2, int4,
 * uint2 and uint4. With SHUFFLE_DOWN it may have SWAP_HALVES(value), the value of the lane that is 16 away. It may set
 * all of
 *
 *     MAX_CHUNK                8, or 4 where no stencil is coded, which leaves less to compile
 *     VALUE_CHUNK              columns of values whose loads fit into the registers together
 *     RUNS_ALL_BRANCHES        true for a device that runs them taken or not, and so gains by having few
 *
 * Here a helper may also take a pointer to a thread's own structure, and an array with its size.
 *
 * The helpers are inlined with constant `width`, `coded` and `count`, which leaves each inner loop without a branch:
 * narrow data only pays while enough wide loads are in flight. */

#include "portable/addresses.h"
#include "portable/spmv_operands.h"

#ifndef MAX_CHUNK
#define MAX_CHUNK 8
#define VALUE_CHUNK 8
#define RUNS_ALL_BRANCHES false
#endif

#define SHARED_ITEM(type, slot, item) SHARED_AT(type, slot, START_OF(slot), item)

enum {
    HEADERS_AHEAD = 8192, /* more slices than a card works on at once: every other load waits for the header */
    VARIANT_PLAIN = 1 << 30
};

/* One lane's way through a slice. */
typedef struct Cursor {
    Address values;
    Address indices;
    Address pattern;
    Address x; /* with a pattern, already moved to the lane's first row */
    Room code_values;
    Address code_values_in_place;
    int32_t variant; /* FLAG_FLOAT_VALUES and the flags that turn optimisations off: a constant but in spmv_plain */
    int32_t lane;
    int2 column;
    real2 sum;
} Cursor;

/* Item `half` of column k, among the eight bytes that a lane holds of four columns. */
DEVICE_FUNCTION int32_t byte_at(uint2 bytes, int32_t k, int32_t half_index) {
    const uint32_t word = k % BYTE_COLUMNS < 2 ? bytes.x : bytes.y;
    return (int32_t)(word >> (16 * (k % 2) + 8 * half_index) & 255);
}

DEVICE_FUNCTION int32_t offset_at(int4 offsets, int32_t k) {
    return k % 4 == 0 ? offsets.x : k % 4 == 1 ? offsets.y : k % 4 == 2 ? offsets.z : offsets.w;
}

#define DEFINE_LOAD_PAIR(name, Pair, Half)                                                                             \
    DEVICE_FUNCTION Pair name(const Cursor *at, Address plane, int32_t item) {                                         \
        if ((at->variant & FLAG_NARROW_LOADS) == 0)                                                                    \
            return ONCE_IN_PAYLOAD(Pair, plane, item);                                                                 \
        Pair pair;                                                                                                     \
        pair.x = ONCE_IN_PAYLOAD(Half, plane, 2 * item);                                                               \
        pair.y = ONCE_IN_PAYLOAD(Half, plane, 2 * item + 1);                                                           \
        return pair;                                                                                                   \
    }
DEFINE_LOAD_PAIR(load_values, real2, real)
DEFINE_LOAD_PAIR(load_floats, float2, float)
DEFINE_LOAD_PAIR(load_columns, int2, int32_t)
DEFINE_LOAD_PAIR(load_bytes, uint2, uint32_t)

DEVICE_FUNCTION bool has_floats(const Cursor *at) {
    return (at->variant & FLAG_FLOAT_VALUES) != 0;
}

DEVICE_FUNCTION real as_counted(int32_t flags, real value) {
    return (flags & FLAG_ROUND_VALUES) != 0 ? NEAREST_FLOAT(value) : value;
}

DEVICE_FUNCTION real decode(const Cursor *at, int32_t code) {
    return (at->variant & FLAG_TABLE_IN_PLACE) != 0 ? SHARED_AT(real, SPMV_CODE_VALUES, at->code_values_in_place, code)
                                                    : IN_ROOM(at->code_values, code);
}

/* Columns [j, j + count), where j is `skew` past a multiple of BYTE_COLUMNS, and skew is 0 unless count is 1: first
 * every load of the matrix, then those of x. */
DEVICE_FUNCTION void multiply_chunk(Cursor *at, int32_t j, int32_t skew, int32_t count, int32_t width, bool coded) {
    uint2 codes[MAX_CHUNK / BYTE_COLUMNS];
    uint2 near[MAX_CHUNK / BYTE_COLUMNS];
    int4 offsets[MAX_CHUNK / BYTE_COLUMNS];
    uint32_t steps[MAX_CHUNK];
    int2 columns[MAX_CHUNK];
    float2 floats[MAX_CHUNK];
    real2 values[MAX_CHUNK];
    real2 factors[MAX_CHUNK];
    UNROLLED
    for (int32_t k = 0; k < count; k++) {
        const int32_t item = (j + k) * SLICE_LANES + at->lane;
        const int32_t quad = j / BYTE_COLUMNS + k / BYTE_COLUMNS;
        if (width == INDEX_STEP)
            steps[k] = ONCE_IN_PAYLOAD(uint32_t, at->indices, item);
        if (width == INDEX_FULL)
            columns[k] = load_columns(at, at->indices, item);
        if (k % BYTE_COLUMNS == 0) {
            const int32_t quad_item = quad * SLICE_LANES + at->lane;
            if (width <= INDEX_NEAR)
                offsets[k / BYTE_COLUMNS] = SHARED_AT(int4, SPMV_PATTERNS, at->pattern, quad);
            if (width == INDEX_NEAR)
                near[k / BYTE_COLUMNS] = load_bytes(at, at->indices, quad_item);
            if (coded)
                codes[k / BYTE_COLUMNS] = load_bytes(at, at->values, quad_item);
        }
        if (!coded && has_floats(at))
            floats[k] = load_floats(at, at->values, item);
        else if (!coded)
            values[k] = load_values(at, at->values, item);
    }
    UNROLLED
    for (int32_t k = 0; k < count; k++) {
        if (width <= INDEX_NEAR) {
            const Address diagonal = MOVED(real, at->x, offset_at(offsets[k / BYTE_COLUMNS], k + skew));
            const int32_t low = width == INDEX_NEAR ? byte_at(near[k / BYTE_COLUMNS], k + skew, 0) : 0;
            const int32_t high = width == INDEX_NEAR ? byte_at(near[k / BYTE_COLUMNS], k + skew, 1) : 0;
            factors[k].x = SHARED_AT(real, SPMV_X, diagonal, low);
            factors[k].y = SHARED_AT(real, SPMV_X, diagonal, high + SLICE_LANES);
            continue;
        }
        if (width == INDEX_STEP) {
            at->column.x += (int32_t)(steps[k] & 0xffff);
            at->column.y += (int32_t)(steps[k] >> 16);
            columns[k] = at->column;
        }
        factors[k].x = SHARED_AT(real, SPMV_X, at->x, columns[k].x);
        factors[k].y = SHARED_AT(real, SPMV_X, at->x, columns[k].y);
    }
    UNROLLED
    for (int32_t k = 0; k < count; k++) {
        if (coded) {
            values[k].x = decode(at, byte_at(codes[k / BYTE_COLUMNS], k + skew, 0));
            values[k].y = decode(at, byte_at(codes[k / BYTE_COLUMNS], k + skew, 1));
        } else if (has_floats(at)) {
            values[k].x = floats[k].x;
            values[k].y = floats[k].y;
        } else {
            values[k].x = as_counted(at->variant, values[k].x);
            values[k].y = as_counted(at->variant, values[k].y);
        }
        at->sum.x = fma(values[k].x, factors[k].x, at->sum.x);
        at->sum.y = fma(values[k].y, factors[k].y, at->sum.y);
    }
}

DEVICE_FUNCTION void multiply_columns(Cursor *at, int32_t length, int32_t width, bool coded) {
    const bool unrolled = (at->variant & FLAG_NOT_UNROLLED) == 0;
    const int32_t chunk = !coded                                          ? VALUE_CHUNK
                          : width == INDEX_DIAGONAL && !RUNS_ALL_BRANCHES ? MAX_CHUNK
                                                                          : BYTE_COLUMNS;
    int32_t j = 0;
    NOT_UNROLLED
    for (; unrolled && j + chunk <= length; j += chunk)
        multiply_chunk(at, j, 0, chunk, width, coded);
    NOT_UNROLLED
    for (; (!unrolled || RUNS_ALL_BRANCHES) && j < length; j++)
        multiply_chunk(at, j, j % BYTE_COLUMNS, 1, width, coded);
#define MULTIPLY_REST(rest)                                                                                            \
    if (!RUNS_ALL_BRANCHES && (rest) < chunk && length - j == (rest)) {                                                \
        multiply_chunk(at, j, 0, rest, width, coded);                                                                  \
        return;                                                                                                        \
    }
#if MAX_CHUNK > 4
    MULTIPLY_REST(7)
    MULTIPLY_REST(3) MULTIPLY_REST(5) MULTIPLY_REST(1) MULTIPLY_REST(2) MULTIPLY_REST(4) MULTIPLY_REST(6)
#else
    MULTIPLY_REST(3) MULTIPLY_REST(1) MULTIPLY_REST(2)
#endif
}

DEVICE_FUNCTION Cursor enter_slice(Cursor at, SliceHeader header, bool coded) {
    at.values += SLICE_LIST_BYTES(header);
    const int32_t value_bytes = coded ? 1 : (int32_t)(has_floats(&at) ? sizeof(float) : sizeof(real));
    at.indices = at.values + PLANE_BYTES(header.length, value_bytes);
    at.sum.x = at.sum.y = 0;
    at.column.x = at.column.y = header.base;
    return at;
}

DEVICE_FUNCTION void enter_pattern(Cursor *at, SliceHeader header) {
    at->pattern = MOVED(int32_t, at->pattern, header.base);
    at->x = MOVED(real, at->x, header.first_row + at->lane);
}

DEVICE_FUNCTION real2 multiply_slice(Cursor at, SliceHeader header, bool coded) {
    const int32_t width = SLICE_INDEX_WIDTH(header);
    at = enter_slice(at, header, coded);
    if (width <= INDEX_NEAR) {
        enter_pattern(&at, header);
        if (width == INDEX_DIAGONAL)
            multiply_columns(&at, header.length, INDEX_DIAGONAL, coded);
        else
            multiply_columns(&at, header.length, INDEX_NEAR, coded);
    } else if (width == INDEX_STEP) {
        multiply_columns(&at, header.length, INDEX_STEP, coded);
    } else {
        multiply_columns(&at, header.length, INDEX_FULL, coded);
    }
    return at.sum;
}

/* One load for the whole header. Lanes past the last slice get an empty one. */
DEVICE_FUNCTION SliceHeader load_header(KERNEL_ARGUMENTS, int32_t slice, int32_t end) {
    uint4 words = {0, 0, 0, 0};
    if (slice < end)
        words = SHARED_ITEM(uint4, SPMV_SLICES, slice);
    const SliceHeader header = {words.x,
                                (int32_t)words.y,
                                (int32_t)words.z,
                                (uint16_t)(words.w & 0xffff),
                                (uint8_t)(words.w >> 16 & 255),
                                (uint8_t)(words.w >> 24)};
    return header;
}

/* Where lanes can swap values, each half of them adds up one of the two sums, in the order that LANE_SUM would. */
DEVICE_FUNCTION void store_row_sums(KERNEL_ARGUMENTS, RowSums sums, int32_t index, bool stores) {
    const KernelParameters parameters = PARAMETERS;
    const int32_t lane = LOCAL_ID & (SLICE_LANES - 1);
    if (!ANY_IN_GROUP(HAS_FLAG(FLAG_SUM_W_Y | FLAG_SUM_Y_Y)))
        return;
#ifdef SWAP_HALVES
    const bool first = lane < SLICE_LANES / 2;
    real total = (first ? sums.w_y : sums.y_y) + SWAP_HALVES(first ? sums.y_y : sums.w_y);
    UNROLLED
    for (int32_t distance = SLICE_LANES / 4; distance > 0; distance /= 2)
        total += SHUFFLE_DOWN(total, distance);
    if (stores && lane % (SLICE_LANES / 2) == 0 && HAS_FLAG(first ? FLAG_SUM_W_Y : FLAG_SUM_Y_Y))
        PARTIAL_SUM(index + (first ? 0 : y_y_offset(parameters))) = total;
#else
    const real w_y = LANE_SUM(sums.w_y), y_y = LANE_SUM(sums.y_y);
    if (stores && lane == 0 && HAS_FLAG(FLAG_SUM_W_Y))
        PARTIAL_SUM(index) = w_y;
    if (stores && lane == 0 && HAS_FLAG(FLAG_SUM_Y_Y))
        PARTIAL_SUM(index + y_y_offset(parameters)) = y_y;
#endif
}

DEVICE_FUNCTION int2 rows_of_lane(Cursor at, SliceHeader header) {
    int2 row = {at.lane, at.lane + SLICE_LANES};
    if (SLICE_ROW_KIND(header) == ROWS_LISTED) {
        const uint32_t pair = ONCE_IN_PAYLOAD(uint32_t, at.values, at.lane);
        row.x = (int32_t)(pair & 0xffff);
        row.y = (int32_t)(pair >> 16);
    }
    row.x += header.first_row;
    row.y += header.first_row;
    return row;
}

/* Does what the flags say with those of a lane's two rows that exist. */
DEVICE_FUNCTION void finish_pair(KERNEL_ARGUMENTS, int32_t flags, int2 row, bool low, bool high, real2 product,
                                 RowSums *sums) {
    const real w_low = low && needs_w(flags) ? SHARED_ITEM(real, SPMV_W, row.x) : 0;
    const real w_high = high && needs_w(flags) ? SHARED_ITEM(real, SPMV_W, row.y) : 0;
    const real d_low = low && needs_diagonal(flags) ? SHARED_ITEM(real, SPMV_DIAGONAL, row.x) : 1;
    const real d_high = high && needs_diagonal(flags) ? SHARED_ITEM(real, SPMV_DIAGONAL, row.y) : 1;
    if ((flags & FLAG_SMOOTH) != 0) {
        const real x_low = low ? SHARED_ITEM(real, SPMV_X, row.x) : 0;
        const real x_high = high ? SHARED_ITEM(real, SPMV_X, row.y) : 0;
        if (low)
            OUTPUT(SPMV_Y, row.x) = SMOOTHED(x_low, PARAMETERS.weight, d_low, w_low, product.x);
        if (high)
            OUTPUT(SPMV_Y, row.y) = SMOOTHED(x_high, PARAMETERS.weight, d_high, w_high, product.y);
    } else {
        if (low)
            OUTPUT(SPMV_Y, row.x) = finish_row(flags, product.x, w_low, d_low, sums);
        if (high)
            OUTPUT(SPMV_Y, row.y) = finish_row(flags, product.y, w_high, d_high, sums);
    }
}

DEVICE_FUNCTION void prefetch_operands(KERNEL_ARGUMENTS, int32_t lane, SliceHeader header, int32_t flags) {
    if (needs_diagonal(flags) && SLICE_ROW_KIND(header) == ROWS_CONSECUTIVE && 2 * lane < header.rows) {
        PREFETCH(MOVED(real, START_OF(SPMV_DIAGONAL), header.first_row + 2 * lane));
        if ((flags & FLAG_SMOOTH) != 0)
            PREFETCH(MOVED(real, START_OF(SPMV_W), header.first_row + 2 * lane));
    }
}

/* Multiplies a slice, and finishes its rows. */
DEVICE_FUNCTION RowSums take_slice(KERNEL_ARGUMENTS, Cursor at, SliceHeader header, bool coded) {
    const int32_t lane = at.lane, flags = PARAMETERS.flags;
    const int2 row = rows_of_lane(at, header);
    prefetch_operands(PASS_ARGUMENTS, lane, header, flags);
    real2 product = multiply_slice(at, header, coded);
    int32_t rows = header.rows;
    if (ANY_IN_GROUP(SLICE_ROW_KIND(header) >= ROWS_ONE)) {
        const real total = LANE_SUM(product.x + product.y);
        if (SLICE_ROW_KIND(header) >= ROWS_ONE) {
            product.x = total;
            rows = SLICE_ROW_KIND(header) == ROWS_ONE ? 1 : 0;
        }
        if (SLICE_ROW_KIND(header) == ROWS_PIECE && lane == 0)
            OUTPUT(SPMV_PIECE_SUMS, header.first_row) = total;
    }

    RowSums sums = {0, 0};
    finish_pair(PASS_ARGUMENTS, flags, row, lane < rows, lane + SLICE_LANES < rows, product, &sums);
    return sums;
}

enum { KIND_OF_STENCIL = 16 * ROWS_CONSECUTIVE + INDEX_DIAGONAL };

/* A coded stencil has so few bytes that telling the kinds of slice and the flags apart would take longer than loading
 * them. So its whole slices get copies of the code in which those are constants. */
DEVICE_FUNCTION RowSums take_stencil_slice(KERNEL_ARGUMENTS, Cursor at, SliceHeader header, int32_t flags) {
    header.kind = KIND_OF_STENCIL;
    header.rows = SLICE_ROWS;
    const int2 row = rows_of_lane(at, header);
    prefetch_operands(PASS_ARGUMENTS, at.lane, header, flags);
    at = enter_slice(at, header, true);
    enter_pattern(&at, header);
    multiply_columns(&at, header.length, INDEX_DIAGONAL, true);
    RowSums sums = {0, 0};
    finish_pair(PASS_ARGUMENTS, flags, row, true, true, at.sum, &sums);
    return sums;
}

DEVICE_FUNCTION RowSums take_any_slice(KERNEL_ARGUMENTS, Cursor at, SliceHeader header, bool coded) {
#if MAX_CHUNK > 4
    const int32_t flags = PARAMETERS.flags;
    if (coded && (at.variant & VARIANT_PLAIN) == 0 &&
        !ANY_IN_GROUP(header.kind != KIND_OF_STENCIL || header.rows != SLICE_ROWS))
        return (flags & (FLAG_RESIDUAL | FLAG_JACOBI | FLAG_SMOOTH)) != 0
                   ? take_stencil_slice(PASS_ARGUMENTS, at, header, flags)
                   : take_stencil_slice(PASS_ARGUMENTS, at, header, flags & FLAG_SUM_W_Y);
#endif
    return take_slice(PASS_ARGUMENTS, at, header, coded);
}

DEVICE_FUNCTION Cursor first_cursor(KERNEL_ARGUMENTS, Room code_values, int32_t variant) {
    Cursor at;
    at.pattern = START_OF(SPMV_PATTERNS);
    at.x = START_OF(SPMV_X);
    at.code_values = code_values;
    at.code_values_in_place = START_OF(SPMV_CODE_VALUES);
    at.variant = variant;
    at.lane = LOCAL_ID & (SLICE_LANES - 1);
    return at;
}

DEVICE_FUNCTION Address payload_of(KERNEL_ARGUMENTS, SliceHeader header) {
    return START_OF(SPMV_PAYLOAD) + (int64_t)(header.payload - PARAMETERS.origin) * PAYLOAD_UNIT;
}

DEVICE_FUNCTION void multiply_tiles(KERNEL_ARGUMENTS, Room code_values, bool coded, int32_t variant) {
    const KernelParameters parameters = PARAMETERS;
    const int32_t per_group = (int32_t)((uint32_t)GROUP_SIZE / SLICE_LANES);
    const int32_t end = parameters.first + parameters.count;
    Cursor at = first_cursor(PASS_ARGUMENTS, code_values, variant);
    for (int32_t tile = parameters.first + GROUP_ID * per_group; tile < end; tile += GROUP_COUNT * per_group) {
        const int32_t slice = tile + (int32_t)((uint32_t)LOCAL_ID / SLICE_LANES);
        const SliceHeader header = load_header(PASS_ARGUMENTS, slice, end);
        if (at.lane == 0 && slice + HEADERS_AHEAD < end)
            PREFETCH(MOVED(uint4, START_OF(SPMV_SLICES), slice + HEADERS_AHEAD));
        at.values = payload_of(PASS_ARGUMENTS, header);
        store_row_sums(PASS_ARGUMENTS, take_any_slice(PASS_ARGUMENTS, at, header, coded), slice, slice < end);
    }
}

DEVICE_FUNCTION void load_code_values(KERNEL_ARGUMENTS, Room code_values, int32_t count) {
    for (int32_t code = LOCAL_ID; code < count; code += GROUP_SIZE)
        IN_ROOM(code_values, code) = INPUT(SPMV_CODE_VALUES, code);
    GROUP_BARRIER();
}

TUNED_KERNEL(spmv, 3) {
    BEGIN_KERNEL;
    multiply_tiles(PASS_ARGUMENTS, 0, false, 0);
}

TUNED_KERNEL(spmv_coded, 5) {
    BEGIN_KERNEL;
    LOCAL_ARRAY(real, code_values, MAX_VALUE_CODES);
    load_code_values(PASS_ARGUMENTS, code_values, parameters.items);
    multiply_tiles(PASS_ARGUMENTS, code_values, true, 0);
}

TUNED_KERNEL(spmv_narrow, 4) {
    BEGIN_KERNEL;
    multiply_tiles(PASS_ARGUMENTS, 0, false, FLAG_FLOAT_VALUES);
}

/* Any of the three, without the optimisations that its flags name. It gives the same bits. */
TUNED_KERNEL(spmv_plain, 2) {
    BEGIN_KERNEL;
    LOCAL_ARRAY(real, code_values, MAX_VALUE_CODES);
    load_code_values(PASS_ARGUMENTS, code_values, HAS_FLAG(FLAG_TABLE_IN_PLACE) ? 0 : parameters.items);
    if (parameters.items > 0)
        multiply_tiles(PASS_ARGUMENTS, code_values, true, parameters.flags | VARIANT_PLAIN);
    else
        multiply_tiles(PASS_ARGUMENTS, code_values, false, parameters.flags);
}

/* Adds up the pieces of `count` split rows, whose partial sums start at `first`. */
KERNEL(spmv_split_rows) {
    BEGIN_KERNEL;
    READS(int32_t, split_rows, SPMV_SPLIT_ROWS);
    READS(real, piece_sums, SPMV_PIECE_SUMS);
    const int32_t lane = LOCAL_ID % SLICE_LANES;
    const int32_t per_group = GROUP_SIZE / SLICE_LANES;
    for (int32_t first = GROUP_ID * per_group; first < parameters.count; first += GROUP_COUNT * per_group) {
        const int32_t index = first + LOCAL_ID / SLICE_LANES;
        SplitRow split = {0, 0, 0};
        if (index < parameters.count) {
            split.row = split_rows[3 * index];
            split.first_piece = split_rows[3 * index + 1];
            split.pieces = split_rows[3 * index + 2];
        }
        real part = 0;
        for (int32_t piece = lane; piece < split.pieces; piece += SLICE_LANES)
            part += piece_sums[split.first_piece + piece];
        const real product = LANE_SUM(part);
        RowSums sums = {0, 0};
        if (lane == 0 && index < parameters.count)
            FINISH_ONE_ROW(parameters, split.row, product, &sums);
        store_row_sums(PASS_ARGUMENTS, sums, parameters.first + index, index < parameters.count);
    }
}
