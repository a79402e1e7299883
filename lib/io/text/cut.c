#include "io/text/cut.h"

#include "base/integer.h"

enum { ABSENT = -1 };

/* The counts of digits in the parts of one number. */
typedef struct Digits {
    int64_t whole, fraction, exponent, significant;
    bool pads_fraction, pads_exponent;
} Digits;

/* Counts in `significant` those from the first that is not 0. */
static int64_t take_digits(Slice *word, int64_t *significant) {
    const char *begin = word->begin;
    for (; word->begin < word->end && is_digit(*word->begin); word->begin++)
        *significant += *significant > 0 || *word->begin != '0';
    return word->begin - begin;
}

static void skip_to_digits(Slice *word) {
    while (word->begin < word->end && !is_digit(*word->begin) && *word->begin != '.' && *word->begin != ',')
        word->begin++;
}

static Digits count_digits(Slice word) {
    Digits digits = {.fraction = ABSENT, .exponent = ABSENT};
    skip_to_digits(&word);
    digits.whole = take_digits(&word, &digits.significant);
    if (word.begin < word.end && (*word.begin == '.' || *word.begin == ',')) {
        word.begin++;
        digits.fraction = take_digits(&word, &digits.significant);
        digits.pads_fraction = digits.fraction > 0 && word.begin[-1] == '0';
    }
    if (word.begin < word.end) {
        int64_t significant = 0;
        skip_to_digits(&word);
        digits.exponent = take_digits(&word, &significant);
        digits.pads_exponent = digits.exponent > larger(significant, 1);
    }
    return digits;
}

void extent_widen(Extent *extent, int64_t seen, int64_t value) {
    *extent = seen > 0 ? (Extent){smaller(extent->least, value), larger(extent->most, value)} : (Extent){value, value};
}

void cut_note_number(NumberFormat *format, Slice word) {
    const Digits digits = count_digits(word);
    extent_widen(&format->whole, format->numbers, digits.whole);
    extent_widen(&format->fraction, format->numbers, digits.fraction);
    extent_widen(&format->exponent, format->numbers, digits.exponent);
    extent_widen(&format->significant, format->numbers, digits.significant);
    format->pads_fraction |= digits.pads_fraction;
    format->pads_exponent |= digits.pads_exponent;
    format->below_one |= digits.significant > 0 && digits.significant <= digits.fraction;
    format->numbers++;
}

/* People too write 1.0 and 2.50, and shortest forms can be of one length by chance. So the fewer the digits, the more
 * numbers must agree. */
static bool is_fixed(const NumberFormat *format) {
    enum { TELLING_DIGITS = 4, MANY_NUMBERS = 8 };
    const int64_t digits = format->fraction.least;
    const bool always_exponent = format->exponent.least > 0;
    const bool unlike_shortest = format->pads_fraction || always_exponent ||
                                 (digits >= TELLING_DIGITS && format->significant.least < format->significant.most);
    return unlike_shortest && (digits >= TELLING_DIGITS || format->numbers >= MANY_NUMBERS ||
                               (format->numbers > 1 && digits + always_exponent > 1));
}

static Cut classify_exponent(const NumberFormat *format, Digits last) {
    const bool alike = format->fraction.least == last.fraction && format->fraction.most == last.fraction;
    if (last.exponent >= format->exponent.least) /* printf's exponents have two digits, where it prints one at all */
        return format->exponent.least == ABSENT && format->pads_exponent && last.exponent == 1 ? CUT_POSSIBLE
                                                                                               : CUT_UNSEEN;
    if (alike)
        return format->pads_exponent || is_fixed(format) ? CUT_EVIDENT : CUT_POSSIBLE;
    return format->fraction.least < format->fraction.most && format->pads_exponent ? CUT_EVIDENT : CUT_UNSEEN;
}

Cut cut_classify(const NumberFormat *format, Slice last) {
    const Digits digits = count_digits(last);
    if (format->numbers == 0)
        return CUT_UNSEEN;
    if (digits.exponent != ABSENT)
        return classify_exponent(format, digits);
    if (format->fraction.least != format->fraction.most || format->fraction.least < 1)
        return CUT_UNSEEN;
    const bool always_exponent = format->exponent.least > 0;
    const bool is_short = digits.fraction < format->fraction.least + always_exponent;
    /* Under %e, no number has two digits before its point, and only 0 begins with 0. */
    const bool is_other_form =
        always_exponent && (digits.whole > format->whole.most || (digits.significant == 0 && !format->below_one));
    if (!is_short || is_other_form)
        return CUT_UNSEEN;
    return is_fixed(format) ? CUT_EVIDENT : CUT_POSSIBLE;
}

Status cut_refuse(Place place, Slice last) {
    return FAIL_AT(place,
                   "the file ends in %s without a newline, and the numbers before it have more digits; it is cut "
                   "short, so copy or write it again, or add the newline if that number is whole",
                   slice_quote(last).text);
}
