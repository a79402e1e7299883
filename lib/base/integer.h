/* Integer arithmetic that C lacks. */
#ifndef LAMINA_BASE_INTEGER_H
#define LAMINA_BASE_INTEGER_H

#include <stdint.h>

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return smaller(larger(value, low), high);
}

static inline int64_t divide_up(int64_t amount, int64_t unit) {
    return (amount + unit - 1) / unit;
}

static inline int64_t round_up(int64_t amount, int64_t unit) {
    return divide_up(amount, unit) * unit;
}

static inline int64_t common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Where part `part` of `parts` near-equal ones begins; part `parts` begins at `total`. */
static inline int64_t share_begin(int64_t total, int64_t part, int64_t parts) {
    return total / parts * part + smaller(part, total % parts);
}

/* For qsort() and bsearch() over int64_t. */
static inline int compare_integers(const void *one, const void *other) {
    const int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

#endif
