/* The twin of portable/spmv.h, which says how the SpMV works. */

READS(real, x, SPMV_X);
WRITES(real, y, SPMV_Y);
READS(real, w, SPMV_W);
READS(real, d, SPMV_DIAGONAL);
WRITES(real, piece_sums, SPMV_PIECE_SUMS);

/* What finishing a row needs: its w and its d. */
real2 operands_of(bool wanted, int row) {
    return real2(wanted && HAS_FLAG(FLAG_RESIDUAL | FLAG_SUM_W_Y | FLAG_SMOOTH) ? w[row] : 0,
                 wanted && HAS_FLAG(FLAG_JACOBI | FLAG_SMOOTH) ? d[row] : 1);
}

/* Adds the row's terms to `sums`, which are w.y and y.y. */
void finish_row(int row, real product, real2 operands, inout real2 sums) {
    if (HAS_FLAG(FLAG_SMOOTH)) {
        y[row] = SMOOTHED(x[row], parameters.weight, operands.y, operands.x, product);
        return;
    }
    const real result = HAS_FLAG(FLAG_RESIDUAL) ? operands.x - product : product;
    y[row] = result;
    real scaled = result;
    if (HAS_FLAG(FLAG_JACOBI))
        scaled /= operands.y;
    sums = fma(real2(result), real2(operands.x, scaled), sums);
}

void store_row_sums(real2 sums, int index, bool stores) {
    const real w_y = HAS_FLAG(FLAG_SUM_W_Y) ? lane_sum(sums.x) : 0;
    const real y_y = HAS_FLAG(FLAG_SUM_Y_Y) ? lane_sum(sums.y) : 0;
    if (stores && HAS_FLAG(FLAG_SUM_W_Y))
        partials[index] = w_y;
    if (stores && HAS_FLAG(FLAG_SUM_Y_Y))
        partials[(HAS_FLAG(FLAG_SUM_W_Y) ? parameters.stride : 0) + index] = y_y;
}

#ifndef ENTRY_IS_spmv_split_rows
#include "slice.glsl"

READS(uvec4, slices, SPMV_SLICES);

/* Lanes past the last slice get an empty one. */
uvec4 load_header(int slice, int end) {
    return slice < end ? slices[slice] : uvec4(0);
}

SliceHeader header_of(uvec4 words) {
    return SliceHeader(words.x, int(words.y), int(words.z), int(words.w & 0xffff), int(words.w >> 16 & 255),
                       int(words.w >> 24));
}

/* Returns the sums. */
real2 take_slice(SliceHeader header) {
    const int kind = SLICE_ROW_KIND(header);
    const uint start = (header.payload - parameters.origin) * PAYLOAD_UNIT;
    const ivec2 row = header.first_row + (kind == ROWS_LISTED ? halves_of(load_word(start, lane))
                                                              : ivec2(lane, lane + SLICE_LANES));
    const int rows = kind >= ROWS_ONE ? int(kind == ROWS_ONE) : header.rows;
    const bool low = lane < rows;
    const bool high = lane + SLICE_LANES < rows;

    /* Loading these first hides their latency, at a cost in registers that the coded kernel cannot bear. */
    real2 low_operands = operands_of(low && !CODED, row.x);
    real2 high_operands = operands_of(high && !CODED, row.y);
    real2 product = multiply_slice(header, start + SLICE_LIST_BYTES(header));
    if (ANY_IN_GROUP(kind >= ROWS_ONE)) {
        const real total = lane_sum(product.x + product.y);
        if (kind >= ROWS_ONE)
            product.x = total;
        if (kind == ROWS_PIECE && lane == 0)
            piece_sums[header.first_row] = total;
    }
    if (CODED) {
        low_operands = operands_of(low, row.x);
        high_operands = operands_of(high, row.y);
    }

    real2 sums = real2(0);
    if (low)
        finish_row(row.x, product.x, low_operands, sums);
    if (high)
        finish_row(row.y, product.y, high_operands, sums);
    return sums;
}

#ifdef ENTRY_IS_spmv_coded
shared uvec4 headers[MAX_GROUP_SIZE];

/* A whole slice of a stencil, whose bytes are too few to hide the work of telling the other kinds apart. */
real2 take_stencil_slice(SliceHeader header) {
    Cursor at = cursor_at(header, (header.payload - parameters.origin) * PAYLOAD_UNIT);
    multiply_columns(at, header.length, MAX_CHUNK, INDEX_DIAGONAL);
    real2 sums = real2(0);
    if (!HAS_FLAG(FLAG_RESIDUAL | FLAG_JACOBI | FLAG_SMOOTH)) {
        const real2 weights = HAS_FLAG(FLAG_SUM_W_Y) ? real2(w[at.row], w[at.row + SLICE_LANES]) : real2(0);
        y[at.row] = at.sum.x;
        y[at.row + SLICE_LANES] = at.sum.y;
        sums = fma(real2(at.sum.x), real2(weights.x, at.sum.x), sums);
        return fma(real2(at.sum.y), real2(weights.y, at.sum.y), sums);
    }
    const real2 low = operands_of(true, at.row), high = operands_of(true, at.row + SLICE_LANES);
    finish_row(at.row, at.sum.x, low, sums);
    finish_row(at.row + SLICE_LANES, at.sum.y, high, sums);
    return sums;
}

bool is_stencil(uvec4 words) {
    const SliceHeader header = header_of(words);
    return header.kind == 16 * ROWS_CONSECUTIVE + INDEX_DIAGONAL && header.rows == SLICE_ROWS;
}

/* Where subgroups are narrower than a slice, the whole group must take one way. */
bool takes_stencil(int place, int turn) {
    bool takes = is_stencil(headers[place * SLICE_LANES + turn]);
    if (SUBGROUP < SLICE_LANES)
        for (int other = turn; other < GROUP_SIZE; other += SLICE_LANES)
            takes = takes && is_stencil(headers[other]);
    return takes;
}

/* Every other load waits for the header, and a shader cannot prefetch. So each lane loads that of one later turn. */
void multiply_tiles(int first, int end, int stride, int place) {
    int turn = 0;
    for (int tile = first; tile < end; tile += stride) {
        const int slice = tile + place;
        if (turn == 0) {
            barrier();
            headers[LOCAL_ID] = load_header(slice + min(lane, (end - tile) / stride) * stride, end);
            barrier();
        }
        const SliceHeader header = header_of(headers[place * SLICE_LANES + turn]);
        store_row_sums(takes_stencil(place, turn) ? take_stencil_slice(header) : take_slice(header), slice,
                       lane == 0 && slice < end);
        turn = (turn + 1) & (SLICE_LANES - 1);
    }
}
#else
void multiply_tiles(int first, int end, int stride, int place) {
    for (int tile = first; tile < end; tile += stride) {
        const int slice = tile + place;
        store_row_sums(take_slice(header_of(load_header(slice, end))), slice, lane == 0 && slice < end);
    }
}
#endif

/* spmv, spmv_coded, spmv_narrow and spmv_plain differ in CODED, FLOATS and WITHOUT. */
KERNEL(ENTRY) {
    if (CODED && (WITHOUT & FLAG_TABLE_IN_PLACE) == 0) {
        for (int code = LOCAL_ID; code < parameters.items; code += GROUP_SIZE)
            code_values[code] = code_values_in_place[code];
        barrier();
    }
    const int per_group = GROUP_SIZE / SLICE_LANES;
    multiply_tiles(parameters.first + GROUP_ID * per_group, parameters.first + parameters.count,
                   GROUP_COUNT * per_group, int(uint(LOCAL_ID) / SLICE_LANES));
}
#else
READS(int, split_rows, SPMV_SPLIT_ROWS);

KERNEL(spmv_split_rows) {
    const int lane = LOCAL_ID % SLICE_LANES;
    const int per_group = GROUP_SIZE / SLICE_LANES;
    for (int first = GROUP_ID * per_group; first < parameters.count; first += GROUP_COUNT * per_group) {
        const int index = first + LOCAL_ID / SLICE_LANES;
        SplitRow split = SplitRow(0, 0, 0);
        if (index < parameters.count)
            split = SplitRow(split_rows[3 * index], split_rows[3 * index + 1], split_rows[3 * index + 2]);
        real part = 0;
        for (int piece = lane; piece < split.pieces; piece += SLICE_LANES)
            part += piece_sums[split.first_piece + piece];
        const real product = lane_sum(part);
        const bool stores = lane == 0 && index < parameters.count;
        real2 sums = real2(0);
        if (stores)
            finish_row(split.row, product, operands_of(true, split.row), sums);
        store_row_sums(sums, parameters.first + index, stores);
    }
}
#endif
