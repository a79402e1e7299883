#include "sparse/assembly/row.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHORT_ROW = 64, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void insertion_sort(RowEntry *row, int64_t length) {
    for (int64_t next = 1; next < length; next++) {
        const RowEntry entry = row[next];
        int64_t at = next;
        for (; at > 0 && row[at - 1].column > entry.column; at--)
            row[at] = row[at - 1];
        row[at] = entry;
    }
}

static void sort_by_digit(const RowEntry *from, RowEntry *to, int64_t length, int shift) {
    int64_t next[DIGITS + 1] = {0};
    for (int64_t k = 0; k < length; k++)
        next[((from[k].column >> shift) & (DIGITS - 1)) + 1]++;
    for (int digit = 0; digit < DIGITS; digit++)
        next[digit + 1] += next[digit];
    for (int64_t k = 0; k < length; k++)
        to[next[(from[k].column >> shift) & (DIGITS - 1)]++] = from[k];
}

static void radix_sort(RowEntry *row, int64_t length) {
    int64_t varying = 0;
    for (int64_t k = 0; k < length; k++)
        varying |= row[k].column ^ row[0].column;
    RowEntry *from = row;
    for (int shift = 0; varying != 0; shift += DIGIT_BITS, varying >>= DIGIT_BITS) {
        RowEntry *to = from == row ? row + length : row;
        sort_by_digit(from, to, length, shift);
        from = to;
    }
    if (from != row)
        memcpy(row, from, (size_t)length * sizeof *row);
}

static int compare_values(const void *left, const void *right) {
    const double a = ((const RowEntry *)left)->value;
    const double b = ((const RowEntry *)right)->value;
    return (a > b) - (a < b);
}

static double sum_in_order(RowEntry *run, int64_t length) {
    if (length <= 2) /* a sum of two commutes */
        return length == 1 ? run[0].value : run[0].value + run[1].value;
    qsort(run, (size_t)length, sizeof *run, compare_values);
    double below = 0;
    double above = 0;
    for (int64_t k = 0; k < length; k++) {
        below += fmin(run[length - 1 - k].value, 0);
        above += fmax(run[k].value, 0);
    }
    return below + above;
}

int64_t row_sort_and_sum(RowEntry *row, int64_t length) {
    if (length <= SHORT_ROW)
        insertion_sort(row, length);
    else
        radix_sort(row, length);
    int64_t kept = 0;
    for (int64_t begin = 0, end = 0; begin < length; begin = end) {
        while (end < length && row[end].column == row[begin].column)
            end++;
        const double sum = sum_in_order(row + begin, end - begin);
        row[kept++] = (RowEntry){row[begin].column, sum};
    }
    return kept;
}
