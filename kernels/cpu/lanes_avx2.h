/* lanes_scalar.h's operations on four lanes. */

#include <immintrin.h>

enum { LANES = 4, REGISTER_CODES = 8 };

typedef __m256d Lanes;

/* The low and the high words of the first eight values. */
typedef struct LaneTable {
    __m256i low;
    __m256i high;
} LaneTable;

DEVICE_FUNCTION Lanes lanes_zero(void) {
    return _mm256_setzero_pd();
}

DEVICE_FUNCTION Lanes lanes_repeat(double value) {
    return _mm256_set1_pd(value);
}

DEVICE_FUNCTION Lanes lanes_load(const double *from) {
    return _mm256_loadu_pd(from);
}

DEVICE_FUNCTION Lanes lanes_load_floats(const float *from) {
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
}

DEVICE_FUNCTION Lanes lanes_round_to_floats(Lanes value) {
    return _mm256_cvtps_pd(_mm256_cvtpd_ps(value));
}

DEVICE_FUNCTION void lanes_store(double *to, Lanes value) {
    _mm256_storeu_pd(to, value);
}

DEVICE_FUNCTION void lanes_stream(double *to, Lanes value) {
    _mm256_stream_pd(to, value);
}

DEVICE_FUNCTION void lanes_end_stream(void) {
    _mm_sfence();
}

DEVICE_FUNCTION void lanes_transpose(Lanes rows[LANES]) {
    const Lanes even[2] = {_mm256_unpacklo_pd(rows[0], rows[1]), _mm256_unpacklo_pd(rows[2], rows[3])};
    const Lanes odd[2] = {_mm256_unpackhi_pd(rows[0], rows[1]), _mm256_unpackhi_pd(rows[2], rows[3])};
    rows[0] = _mm256_permute2f128_pd(even[0], even[1], 0x20);
    rows[1] = _mm256_permute2f128_pd(odd[0], odd[1], 0x20);
    rows[2] = _mm256_permute2f128_pd(even[0], even[1], 0x31);
    rows[3] = _mm256_permute2f128_pd(odd[0], odd[1], 0x31);
}

DEVICE_FUNCTION Lanes lanes_multiply_add(Lanes a, Lanes b, Lanes sum) {
    return _mm256_fmadd_pd(a, b, sum);
}

DEVICE_FUNCTION LaneTable lanes_table(const double *values) {
    const __m256i even = _mm256_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14);
    const int *words = (const int *)values;
    return (LaneTable){_mm256_i32gather_epi32(words, even, 4), _mm256_i32gather_epi32(words + 1, even, 4)};
}

DEVICE_FUNCTION Lanes lanes_decode_few(LaneTable table, const uint8_t *codes) {
    const __m256i twice = _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3);
    const __m256i index = _mm256_shuffle_epi8(_mm256_broadcastd_epi32(_mm_loadu_si32(codes)), twice);
    return _mm256_castsi256_pd(_mm256_blend_epi32(_mm256_permutevar8x32_epi32(table.low, index),
                                                  _mm256_permutevar8x32_epi32(table.high, index), 0xaa));
}

/* Single loads: the gather instructions are slower on AMD processors, and on Intel's under their mitigations. */
DEVICE_FUNCTION Lanes lanes_gather(const double *from, const int32_t *index) {
    return _mm256_setr_pd(from[index[0]], from[index[1]], from[index[2]], from[index[3]]);
}

DEVICE_FUNCTION Lanes lanes_gather_bytes(const double *from, const uint8_t *bytes, int32_t slope) {
    return _mm256_setr_pd(from[bytes[0]], from[bytes[1] + slope], from[bytes[2] + 2 * slope],
                          from[bytes[3] + 3 * slope]);
}
