/* What cpu/spmv.h needs of an instruction set, here with one lane. The other lanes_*.h define the same names. */

enum {
    LANES = 1,
    REGISTER_CODES = 0 /* a table of up to this many values is decoded from registers */
};

typedef double Lanes;
typedef struct LaneTable {
    const double *values;
} LaneTable;

DEVICE_FUNCTION Lanes lanes_zero(void) {
    return 0;
}

DEVICE_FUNCTION Lanes lanes_repeat(double value) {
    return value;
}

DEVICE_FUNCTION Lanes lanes_load(const double *from) {
    return *from;
}

DEVICE_FUNCTION Lanes lanes_load_floats(const float *from) {
    return *from;
}

DEVICE_FUNCTION Lanes lanes_round_to_floats(Lanes value) {
    return (float)value;
}

DEVICE_FUNCTION void lanes_store(double *to, Lanes value) {
    *to = value;
}

/* Past the caches, to an aligned address. Other threads see it after lanes_end_stream(). */
DEVICE_FUNCTION void lanes_stream(double *to, Lanes value) {
    *to = value;
}

DEVICE_FUNCTION void lanes_end_stream(void) {
}

/* Of the square that has these rows. */
/* NOLINTNEXTLINE(readability-non-const-parameter): wider lanes write there */
DEVICE_FUNCTION void lanes_transpose(Lanes rows[LANES]) {
    (void)rows;
}

DEVICE_FUNCTION Lanes lanes_multiply_add(Lanes a, Lanes b, Lanes sum) {
    return sum + a * b;
}

/* `values` has MAX_VALUE_CODES elements. */
DEVICE_FUNCTION LaneTable lanes_table(const double *values) {
    return (LaneTable){values};
}

DEVICE_FUNCTION Lanes lanes_decode_few(LaneTable table, const uint8_t *codes) {
    return table.values[*codes];
}

/* Lane l gets from[index[l]]. No index is negative. */
DEVICE_FUNCTION Lanes lanes_gather(const double *from, const int32_t *index) {
    return from[*index];
}

/* Lane l gets from[bytes[l] + l * slope]. */
DEVICE_FUNCTION Lanes lanes_gather_bytes(const double *from, const uint8_t *bytes, int32_t slope) {
    (void)slope;
    return from[*bytes];
}
