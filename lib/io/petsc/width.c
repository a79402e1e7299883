#include "io/petsc/width.h"

#include "io/petsc/format.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { EXPONENTS = 256, FRACTION_BITS = 23, TAIL_OF_A_WIDENED_SINGLE = (1 << 29) - 1 };

static uint32_t word_at(const char *bytes, int64_t index) {
    return (uint32_t)petsc_get_integer(bytes, index, SINGLE_BYTES);
}

static int exponent_of(uint32_t word) {
    return (int)((word >> FRACTION_BITS) % EXPONENTS);
}

/* Doubles that stop half way fill the file just as floats would. But then every second word is the tail of a fraction:
 * either nearly all zeros, or with an "exponent" that has nothing to do with those of the other words. */
bool width_resembles_singles(const char *bytes, int64_t words) {
    enum { NEAR = 2 };
    bool usual[EXPONENTS + 2 * NEAR] = {false};
    for (int64_t k = 0; k < words; k += 2) {
        const int exponent = exponent_of(word_at(bytes, k));
        for (int step = 0; step <= 2 * NEAR && exponent > 0; step++)
            usual[exponent + step] = true;
    }
    int64_t alike = 0;
    int64_t unlike = 0;
    for (int64_t k = 1; k < words; k += 2) {
        const uint32_t word = word_at(bytes, k);
        if ((word & TAIL_OF_A_WIDENED_SINGLE) != 0)
            ++*(usual[exponent_of(word) + NEAR] ? &alike : &unlike);
    }
    return alike > 3 * unlike && 4 * alike > words / 2;
}

/* The nearest number of so many decimal digits, but for a rounding or two. */
static double round_to_digits(double value, int digits) {
    if (!isnormal(value))
        return 0;
    const double unit = pow(10, floor(log10(fabs(value))) + 1 - digits);
    return rint(value / unit) * unit;
}

/* Whether the word is the float nearest to a number of three digits, as one word in 30,000 is by chance. */
static bool is_short_decimal(const char *bytes, int64_t index) {
    const double single = petsc_get_real(bytes, index, SINGLE_BYTES);
    return fabs(single) < FLT_MAX / 2 && (double)(float)round_to_digits(single, 3) == single;
}

/* As a double that was read from text often is. */
static bool is_decimal_double(const char *bytes, int64_t value) {
    const double real = petsc_get_real(bytes, value, DOUBLE_BYTES);
    return fabs(round_to_digits(real, 10) - real) < 2 * DBL_EPSILON * fabs(real);
}

/* Such a word is the start of a simple double too, as 4.0f is of 512.0. */
static bool is_round(uint32_t word) {
    return word % (1 << 13) == 0;
}

/* A short decimal that has bits to its end, as 4.3f has. */
static bool is_telling_decimal(const char *bytes, int64_t index) {
    return word_at(bytes, index) % (1 << 8) != 0 && is_short_decimal(bytes, index);
}

/* Without an imaginary part, the "double" has at most 21 bits. Floats use them all, and a true double that stops there
 * is whole or has fewer. */
static int odds_by_real_part(const char *bytes, int64_t value) {
    const uint32_t real = word_at(bytes, 2 * value);
    const double as_double = petsc_get_real(bytes, value, DOUBLE_BYTES);
    if (is_round(real) || (as_double == rint(as_double) && fabs(as_double) < 0x1p24))
        return 0;
    if (is_telling_decimal(bytes, 2 * value))
        return 12;
    return real % (1 << 4) != 0 ? 2 : -6;
}

/* An imaginary part is about as large as its real part, or as 1 if that is 0. The tail of a double is of any size. */
static int odds_by_imaginary_part(const char *bytes, int64_t value) {
    enum { NEAR = 4, FAR = 32 };
    const int real = exponent_of(word_at(bytes, 2 * value));
    const uint32_t imaginary = word_at(bytes, 2 * value + 1);
    const int apart = abs(exponent_of(imaginary) - (real > 0 ? real : EXPONENTS / 2));
    if (apart > FAR || is_decimal_double(bytes, value))
        return -6;
    const bool is_short_real = is_short_decimal(bytes, 2 * value);
    if ((imaginary & TAIL_OF_A_WIDENED_SINGLE) == 0) /* 2 or -2 */
        return is_short_real ? 6 : 0;
    const int by_digits = is_short_decimal(bytes, 2 * value + 1) ? (is_short_real ? 16 : 10)
                          : is_telling_decimal(bytes, 2 * value) ? 10
                                                                 : 0;
    return by_digits + (real == 0 ? 12 : apart <= NEAR ? 5 : 2);
}

/* Values that share the start or the tail of a fraction are no new evidence: they are one number again, or scaled,
 * shifted or slightly disturbed. */
int64_t width_odds_of_complex_singles(const char *bytes, int64_t values) {
    enum { KINDS = 4093, TAIL_SHIFT = 20, HEAD_FRACTIONS = 1 << 20 };
    bool head_seen[3][KINDS] = {{false}}; /* with a tail that is positive, negative or zero */
    bool tail_seen[1 << (32 - TAIL_SHIFT)] = {false};
    int64_t odds = 0;
    for (int64_t k = 0; k < values; k++) {
        const uint32_t tail = word_at(bytes, 2 * k + 1), head = word_at(bytes, 2 * k);
        const bool is_real = tail << 1 == 0, is_widened = (tail & TAIL_OF_A_WIDENED_SINGLE) == 0;
        bool *const seen = &head_seen[is_real ? 2 : tail >> 31][head % HEAD_FRACTIONS % KINDS];
        if ((*seen && (is_widened || !is_round(head))) || (!is_widened && tail_seen[tail >> TAIL_SHIFT]))
            continue;
        *seen = tail_seen[tail >> TAIL_SHIFT] = true;
        odds += is_real ? odds_by_real_part(bytes, k) : odds_by_imaginary_part(bytes, k);
    }
    return odds;
}

/* As a double, the first half of a quadruple has a sixteenth of its exponent: 1 reads as 1.9375, and 4 as 2.125. The
 * second half is zero for a round number, and otherwise of any size. */
bool width_resembles_quadruples(const char *bytes, int64_t values) {
    int64_t tails = 0, wild_tails = 0, near_one = 0, far_from_two = 0;
    for (int64_t k = 0; k < values; k++) {
        const double head = fabs(petsc_get_real(bytes, 2 * k, DOUBLE_BYTES));
        const double tail = fabs(petsc_get_real(bytes, 2 * k + 1, DOUBLE_BYTES));
        if (head == 0 ? tail != 0 : !(head > 0x1p-8 && head < 0x1p8))
            return false;
        tails += tail != 0;
        wild_tails += tail != 0 && !(tail > 0x1p-100 && tail < 0x1p100);
        near_one += head >= 1.875 && head < 2;
        far_from_two += head != 0 && (head < 1.5 || head >= 3);
    }
    return tails > 0 ? wild_tails > 2 && 2 * wild_tails > tails : near_one > 1 && far_from_two == 0;
}
