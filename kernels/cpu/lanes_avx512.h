/* lanes_scalar.h's operations on eight lanes. */

#include <immintrin.h>
#include <string.h>

enum { LANES = 8, REGISTER_CODES = 16 };

typedef __m512d Lanes;

typedef struct LaneTable {
    __m512d first;
    __m512d second;
} LaneTable;

DEVICE_FUNCTION Lanes lanes_zero(void) {
    return _mm512_setzero_pd();
}

DEVICE_FUNCTION Lanes lanes_repeat(double value) {
    return _mm512_set1_pd(value);
}

DEVICE_FUNCTION Lanes lanes_load(const double *from) {
    return _mm512_loadu_pd(from);
}

DEVICE_FUNCTION Lanes lanes_load_floats(const float *from) {
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
}

DEVICE_FUNCTION Lanes lanes_round_to_floats(Lanes value) {
    return _mm512_cvtps_pd(_mm512_cvtpd_ps(value));
}

DEVICE_FUNCTION void lanes_store(double *to, Lanes value) {
    _mm512_storeu_pd(to, value);
}

DEVICE_FUNCTION void lanes_stream(double *to, Lanes value) {
    _mm512_stream_pd(to, value);
}

DEVICE_FUNCTION void lanes_end_stream(void) {
    _mm_sfence();
}

/* Three perfect shuffles. */
DEVICE_FUNCTION void lanes_transpose(Lanes rows[LANES]) {
    const __m512i low = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11),
                  high = _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15);
    UNROLLED
    for (int32_t pass = 0; pass < 3; pass++) {
        Lanes shuffled[LANES];
        UNROLLED
        for (int32_t i = 0; i < LANES; i++)
            shuffled[i] = _mm512_permutex2var_pd(rows[i / 2], i % 2 == 0 ? low : high, rows[(LANES + i) / 2]);
        UNROLLED
        for (int32_t i = 0; i < LANES; i++)
            rows[i] = shuffled[i];
    }
}

DEVICE_FUNCTION Lanes lanes_multiply_add(Lanes a, Lanes b, Lanes sum) {
    return _mm512_fmadd_pd(a, b, sum);
}

DEVICE_FUNCTION LaneTable lanes_table(const double *values) {
    return (LaneTable){_mm512_loadu_pd(values), _mm512_loadu_pd(values + LANES)};
}

DEVICE_FUNCTION Lanes lanes_decode_few(LaneTable table, const uint8_t *codes) {
    return _mm512_permutex2var_pd(table.first, _mm512_cvtepu8_epi64(_mm_loadu_si64(codes)), table.second);
}

/* One instruction that loads and blends, which GCC makes of no intrinsic. */
DEVICE_FUNCTION Lanes lanes_insert(Lanes lanes, int32_t lane, const double *from) {
    __asm__("vbroadcastsd %1, %0%{%2%}" : "+v"(lanes) : "m"(*from), "Yk"((__mmask8)(1 << lane)));
    return lanes;
}

/* Single loads, for the reason given in lanes_avx2.h. Their number sets the pace, so indices come in pairs. */
DEVICE_FUNCTION Lanes lanes_gather(const double *from, const int32_t *index) {
    Lanes lanes = lanes_zero();
    UNROLLED
    for (int32_t lane = 0; lane < LANES; lane += 2) {
        uint64_t pair = 0;
        memcpy(&pair, index + lane, sizeof pair);
        __asm__("" : "+r"(pair));
        lanes = lane == 0 ? lanes_repeat(from[(uint32_t)pair]) : lanes_insert(lanes, lane, from + (uint32_t)pair);
        lanes = lanes_insert(lanes, lane + 1, from + (pair >> 32));
    }
    return lanes;
}

DEVICE_FUNCTION Lanes lanes_gather_bytes(const double *from, const uint8_t *bytes, int32_t slope) {
    return _mm512_setr_pd(from[bytes[0]], from[bytes[1] + slope], from[bytes[2] + 2 * slope],
                          from[bytes[3] + 3 * slope], from[bytes[4] + 4 * slope], from[bytes[5] + 5 * slope],
                          from[bytes[6] + 6 * slope], from[bytes[7] + 7 * slope]);
}
