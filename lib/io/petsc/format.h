/* The layout of a PETSc binary file: objects back to back, with every number big-endian.
 *
 *   Mat        MAT_CLASS, rows, columns, entries, each row's length, each entry's column, each entry's value
 *   dense Mat  MAT_CLASS, rows, columns, DENSE_MARK, the values row by row
 *   Vec        VEC_CLASS, rows, the values
 *
 * Integers have 4 or 8 bytes. The width of a value is not recorded. */
#ifndef LAMINA_IO_PETSC_FORMAT_H
#define LAMINA_IO_PETSC_FORMAT_H

#include "base/platform.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { VEC_CLASS = 1211214, MAT_CLASS = 1211216, DENSE_MARK = -1, VEC_HEADER_WORDS = 2, MAT_HEADER_WORDS = 4 };

/* The bytes of a value. */
enum { SINGLE_BYTES = 4, DOUBLE_BYTES = 8, COMPLEX_BYTES = 16, QUADRUPLE_BYTES = 16 };

static inline int64_t petsc_get_integer(const char *bytes, int64_t index, int width) {
    if (width == 4) {
        uint32_t word;
        memcpy(&word, bytes + 4 * index, sizeof word);
        return (int32_t)be32toh(word);
    }
    uint64_t word;
    memcpy(&word, bytes + 8 * index, sizeof word);
    return (int64_t)be64toh(word);
}

/* The nearest double to a binary128, which has 15 bits of exponent and 112 of fraction. */
static inline double petsc_get_quadruple(const char *bytes, int64_t index) {
    enum { BIAS = 16383, HIGH_FRACTION_BITS = 48, KEPT_LOW_BITS = 15 };
    const int64_t high = petsc_get_integer(bytes, 2 * index, DOUBLE_BYTES);
    const uint64_t low = (uint64_t)petsc_get_integer(bytes, 2 * index + 1, DOUBLE_BYTES);
    const int exponent = (int)((uint64_t)high << 1 >> (HIGH_FRACTION_BITS + 1));
    const uint64_t significand =
        UINT64_C(1) << 63 | (uint64_t)high << KEPT_LOW_BITS | low >> (64 - KEPT_LOW_BITS) | (low << KEPT_LOW_BITS != 0);
    return copysign(ldexp((double)significand, exponent - BIAS - 63), (double)high);
}

static inline double petsc_get_real(const char *bytes, int64_t index, int width) {
    if (width == QUADRUPLE_BYTES)
        return petsc_get_quadruple(bytes, index);
    const int64_t bits = petsc_get_integer(bytes, index, width);
    if (width == SINGLE_BYTES) {
        float single;
        memcpy(&single, &(int32_t){(int32_t)bits}, sizeof single);
        return (double)single;
    }
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static inline void petsc_put_integer(char *bytes, int64_t index, int width, int64_t integer) {
    if (width == 4)
        memcpy(bytes + 4 * index, &(uint32_t){htobe32((uint32_t)integer)}, 4);
    else
        memcpy(bytes + 8 * index, &(uint64_t){htobe64((uint64_t)integer)}, 8);
}

static inline void petsc_put_real(char *bytes, int64_t index, double real) {
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    petsc_put_integer(bytes, index, DOUBLE_BYTES, bits);
}

#endif
