#include "io/text/values.h"

#include "io/text/number.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_RESPELLED = 1100 }; /* printf's %f of any double, with all its digits */

static bool is_sign(char c) {
    return c == '+' || c == '-';
}

static const char *after_sign(Slice word) {
    return word.begin + (word.begin < word.end && is_sign(*word.begin));
}

static const char *after_digits(const char *at, const char *end) {
    while (at < end && is_digit(*at))
        at++;
    return at;
}

bool word_to_integer(Slice word, int64_t *value) {
    const char *digits = after_sign(word);
    if (digits == word.end || after_digits(digits, word.end) != word.end)
        return false;
    int64_t size = 0;
    for (const char *at = digits; at < word.end; at++)
        if (__builtin_mul_overflow(size, 10, &size) || __builtin_add_overflow(size, *at - '0', &size))
            size = INT64_MAX;
    *value = *word.begin == '-' ? -size : size;
    return true;
}

bool word_to_whole(Slice word, int64_t *value) {
    if (word_to_integer(word, value))
        return true;
    double real = 0;
    if (slice_holds(word, ',') || !word_to_real(word, &real) || !(fabs(real) < 0x1p53) || real != rint(real))
        return false;
    *value = (int64_t)real;
    const char *point = after_digits(after_sign(word), word.end);
    const char *fraction = point + (point < word.end && *point == '.');
    const char *mark = after_digits(fraction, word.end);
    int64_t exponent = 0;
    return mark == word.end ||
           (!is_sign(*mark) && word_to_integer((Slice){mark + 1, word.end}, &exponent) && exponent <= mark - fraction);
}

/* Fortran marks the exponent with D or Q, or with its sign alone where it has three digits. */
static bool read_respelled(Slice word, double *value) {
    if (slice_length(word) > LONGEST_RESPELLED)
        return false;
    char text[LONGEST_RESPELLED + 1];
    const char *mark = after_digits(after_sign(word), word.end);
    char *end = mempcpy(text, word.begin, (size_t)(mark - word.begin));
    const bool pointed = mark < word.end && (*mark == '.' || *mark == ',');
    if (pointed) {
        *end++ = '.';
        while (++mark < word.end && is_digit(*mark))
            *end++ = *mark;
    }
    if (mark < word.end) {
        const bool lettered = *mark != '\0' && strchr("dDeEqQ", *mark) != NULL;
        if (!lettered && !(pointed && is_sign(*mark) && word.end - mark == 4))
            return false;
        *end++ = 'e';
        end = mempcpy(end, mark + lettered, (size_t)(word.end - mark - lettered));
    }
    return number_read(text, end, value) == end;
}

static bool read_hexadecimal(Slice word, const char *digits, double *value) {
    if (is_sign(*digits) || number_read_hexadecimal(digits, word.end, value) != word.end)
        return false;
    *value = *word.begin == '-' ? -*value : *value;
    return true;
}

bool word_to_real(Slice word, double *value) {
    if (slice_length(word) > 1 && word.begin[0] == '+' && !is_sign(word.begin[1]))
        word.begin++;
    if (slice_length(word) == 0)
        return false;
    const char *digits = after_sign(word);
    if (word.end - digits > 2 && digits[0] == '0' && lower_case_of(digits[1]) == 'x')
        return read_hexadecimal(word, digits + 2, value);
    return number_read(word.begin, word.end, value) == word.end || read_respelled(word, value);
}

bool word_is_grouped(Slice word, char group, char point) {
    const char *first = after_sign(word);
    const char *at = after_digits(first, word.end);
    if (at == first || at - first > 3)
        return false;
    while (at < word.end && *at == group) {
        if (*first == '0' || after_digits(at + 1, word.end) != at + 4)
            return false;
        at += 4;
    }
    return at == word.end || (*at == point && at + 1 < word.end && after_digits(at + 1, word.end) == word.end);
}

static const char *cure_for_value(Slice word) {
    if (slice_holds(word, '*') && is_digit(*word.begin))
        return "write each value out, with no repeat count";
    if (slice_holds(word, '(') || slice_holds(word, 'j') || (slice_length(word) > 0 && word.end[-1] == 'i'))
        return "a complex value needs a Matrix Market file of the field complex, and a space between its two parts";
    if (slice_holds(word, '*'))
        return "Fortran prints stars where a field is too narrow, so write the file with a wider format";
    if (slice_holds(word, ','))
        return "write it with a decimal point and no separators, and put spaces between numbers";
    return "write it as in -1.5e-3";
}

Status value_read(Place place, Slice word, double *value) {
    if (!word_to_real(word, value))
        return FAIL_AT(place, "the value %s is not a number; %s", slice_quote(word).text, cure_for_value(word));
    if (!isfinite(*value))
        return FAIL_AT(place, "the value %s is not finite in double precision; check the program that wrote it",
                       slice_quote(word).text);
    return LAMINA_OK;
}

Status index_read(Place place, IndexRule rule, Slice word, int64_t *index) {
    int64_t number = 0;
    if (!word_to_whole(word, &number))
        return FAIL_AT(place, "the %s index %s is not a whole number with all its digits; write it in digits alone",
                       rule.name, slice_quote(word).text);
    if (number == 0 && rule.base == 1)
        return FAIL_AT(place, "the %s index is 0, and indices count from 1; if the file is 0-based, add 1 to each",
                       rule.name);
    if (number < rule.base || number >= rule.size + rule.base)
        return FAIL_AT(place, "the %s index %s is outside %" PRId64 " to %" PRId64 "; %s", rule.name,
                       slice_quote(word).text, rule.base, rule.size - 1 + rule.base,
                       rule.cure != NULL ? rule.cure : "check it against the declared sizes");
    *index = number - rule.base;
    return LAMINA_OK;
}
