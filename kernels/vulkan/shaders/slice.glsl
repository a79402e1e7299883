/* One lane's way through a slice: the first half of portable/spmv.h. On a GPU the functions are inlined with
 * constant `width` and `count`, which leaves each inner loop without a branch. */

#ifdef ENTRY_IS_spmv_plain
#define CODED (parameters.items > 0)
#define WITHOUT parameters.flags
#elif defined(ENTRY_IS_spmv_coded)
#define CODED true
#define WITHOUT 0
#else
#define CODED false
#define WITHOUT 0
#endif

#ifdef ENTRY_IS_spmv_narrow
#define FLOATS true
#else
#define FLOATS ((WITHOUT & FLAG_FLOAT_VALUES) != 0)
#endif

/* Only coded diagonals, which take two bytes a column, fit a longer chunk into the registers that a driver grants. */
#ifdef ENTRY_IS_spmv_coded
#define MAX_CHUNK 8
#else
#define MAX_CHUNK 4
#endif

READS(real, code_values_in_place, SPMV_CODE_VALUES);
READS(ivec4, patterns, SPMV_PATTERNS);
/* Views of the payload. A plane is given by its first byte. */
READS(uint, payload_words, SPMV_PAYLOAD);
READS(uvec2, payload_word_pairs, SPMV_PAYLOAD);
READS(real, payload_reals, SPMV_PAYLOAD);
READS(real2, payload_real_pairs, SPMV_PAYLOAD);

shared real code_values[MAX_VALUE_CODES];

int lane = LOCAL_ID & (SLICE_LANES - 1);

struct Cursor {
    uint values;
    uint indices;
    int pattern; /* in fours */
    int row;
    ivec2 column;
    real2 sum;
};

uint load_word(uint plane, int item) {
    return payload_words[int(plane / 4) + item];
}

uvec2 load_words(uint plane, int item) {
    if ((WITHOUT & FLAG_NARROW_LOADS) != 0)
        return uvec2(load_word(plane, 2 * item), load_word(plane, 2 * item + 1));
    return payload_word_pairs[int(plane / 8) + item];
}

real2 load_values(uint plane, int item) {
    const int first = int(plane / REAL_BYTES) + 2 * item;
    if ((WITHOUT & FLAG_NARROW_LOADS) != 0)
        return real2(payload_reals[first], payload_reals[first + 1]);
    return payload_real_pairs[int(plane / (2 * REAL_BYTES)) + item];
}

ivec2 halves_of(uint word) {
    return ivec2(word & 0xffff, word >> 16);
}

/* Both items of column k, among the eight bytes that a lane holds of four columns. */
ivec2 bytes_at(uvec2 bytes, int k) {
    const uint word = ((k & 2) == 0 ? bytes.x : bytes.y) >> 16 * (k & 1);
    return ivec2(word & 255, word >> 8 & 255);
}

real decode(int code) {
    return (WITHOUT & FLAG_TABLE_IN_PLACE) != 0 ? code_values_in_place[code] : code_values[code];
}

/* Columns [j, j + count), where j is `skew` past a multiple of BYTE_COLUMNS, and skew is 0 unless count is 1: first
 * every load of the matrix, then those of x. */
void multiply_chunk(inout Cursor at, int j, int skew, int count, int width) {
    uvec2 codes[MAX_CHUNK / BYTE_COLUMNS];
    uvec2 near[MAX_CHUNK / BYTE_COLUMNS];
    ivec4 offsets[MAX_CHUNK / BYTE_COLUMNS];
    uint steps[MAX_CHUNK];
    ivec2 columns[MAX_CHUNK];
    uvec2 floats[MAX_CHUNK];
    real2 values[MAX_CHUNK];
    real2 factors[MAX_CHUNK];
    UNROLLED
    for (int k = 0; k < count; k++) {
        const int item = (j + k) * SLICE_LANES + lane;
        const int quad = int(uint(j) / BYTE_COLUMNS) + k / BYTE_COLUMNS;
        if (width == INDEX_STEP)
            steps[k] = load_word(at.indices, item);
        if (width == INDEX_FULL)
            columns[k] = ivec2(load_words(at.indices, item));
        if (k % BYTE_COLUMNS == 0) {
            if (width <= INDEX_NEAR)
                offsets[k / BYTE_COLUMNS] = patterns[at.pattern + quad];
            if (width == INDEX_NEAR)
                near[k / BYTE_COLUMNS] = load_words(at.indices, quad * SLICE_LANES + lane);
            if (CODED)
                codes[k / BYTE_COLUMNS] = load_words(at.values, quad * SLICE_LANES + lane);
        }
        if (FLOATS)
            floats[k] = load_words(at.values, item);
        else if (!CODED)
            values[k] = load_values(at.values, item);
    }
    UNROLLED
    for (int k = 0; k < count; k++) {
        if (width <= INDEX_NEAR)
            columns[k] = at.row + offsets[k / BYTE_COLUMNS][k % BYTE_COLUMNS + skew] + ivec2(0, SLICE_LANES);
        if (width == INDEX_NEAR)
            columns[k] += bytes_at(near[k / BYTE_COLUMNS], k + skew);
        if (width == INDEX_STEP)
            columns[k] = at.column += halves_of(steps[k]);
        factors[k] = real2(x[columns[k].x], x[columns[k].y]);
    }
    UNROLLED
    for (int k = 0; k < count; k++) {
        if (CODED) {
            const ivec2 code = bytes_at(codes[k / BYTE_COLUMNS], k + skew);
            values[k] = real2(decode(code.x), decode(code.y));
        }
        if (FLOATS)
            values[k] = real2(uintBitsToFloat(floats[k]));
        at.sum = fma(values[k], factors[k], at.sum);
    }
}

/* Any columns from j on, one at a time. */
void multiply_singly(inout Cursor at, int j, int columns, int width) {
    NOT_UNROLLED
    for (; j < columns; j++)
        multiply_chunk(at, j, j % BYTE_COLUMNS, 1, width);
}

/* Returns how many columns that was. */
int multiply_whole_chunks(inout Cursor at, int columns, int chunk, int width) {
    int j = 0;
    NOT_UNROLLED
    for (; j + chunk <= columns; j += chunk)
        multiply_chunk(at, j, 0, chunk, width);
    return j;
}

void multiply_columns(inout Cursor at, int columns, int chunk, int width) {
    const int j = multiply_whole_chunks(at, columns, chunk, width);
#define MULTIPLY_REST(rest)                                                                                            \
    if (rest < chunk && columns - j == rest)                                                                           \
    multiply_chunk(at, j, 0, rest, width)
#if MAX_CHUNK > 4
    MULTIPLY_REST(7);
    else
#endif
    MULTIPLY_REST(3);
    else MULTIPLY_REST(1);
    else MULTIPLY_REST(2);
#if MAX_CHUNK > 4
    else MULTIPLY_REST(4);
    else MULTIPLY_REST(5);
    else MULTIPLY_REST(6);
#endif
}

/* The slice's values start at that byte. */
Cursor cursor_at(SliceHeader header, uint values) {
    const int value_bytes = CODED ? 1 : FLOATS ? 4 : REAL_BYTES;
    return Cursor(values, values + PLANE_BYTES(header.length, value_bytes), header.base >> 2, header.first_row + lane,
                  ivec2(header.base), real2(0));
}

/* The products of this lane's two positions. */
real2 multiply_slice(SliceHeader header, uint values) {
    Cursor at = cursor_at(header, values);
    const int width = SLICE_INDEX_WIDTH(header);
    if ((WITHOUT & FLAG_NOT_UNROLLED) != 0)
        multiply_singly(at, 0, header.length, width);
    else if (SOFTWARE) /* which runs every branch, taken or not, and so gains by having few */
        multiply_singly(at, multiply_whole_chunks(at, header.length, BYTE_COLUMNS, width), header.length, width);
    else if (width == INDEX_DIAGONAL)
        multiply_columns(at, header.length, BYTE_COLUMNS, INDEX_DIAGONAL);
    else if (width == INDEX_NEAR)
        multiply_columns(at, header.length, BYTE_COLUMNS, INDEX_NEAR);
    else if (width == INDEX_STEP)
        multiply_columns(at, header.length, BYTE_COLUMNS, INDEX_STEP);
    else
        multiply_columns(at, header.length, BYTE_COLUMNS, INDEX_FULL);
    return at.sum;
}
