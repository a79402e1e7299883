/* What one pass over a row's nonzeros shows. The library's own loop over the host's rows includes this too. */
#ifndef LAMINA_SETUP_ROW_SUMMARY_H
#define LAMINA_SETUP_ROW_SUMMARY_H

#include "base/random.h"
#include "setup/complex_rows.h"
#include "setup/table.h"

#include <float.h>
#include <math.h>

SETUP_FUNCTION uint64_t value_bits(double value) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Unlike fmax(), it is one instruction. */
SETUP_FUNCTION double raised_to(double most, double value) {
    return value > most ? value : most;
}

SETUP_FUNCTION RowSummary empty_summary(void) {
    const RowSummary summary = {
        {0}, {0}, {0, -INFINITY, -INFINITY, -INFINITY, 0, -INFINITY, 0, -INFINITY, 0, -INFINITY, 0, 0, -INFINITY}};
    return summary;
}

SETUP_FUNCTION void add_summary(RowSummary *total, const RowSummary *part) {
    for (int32_t k = 0; k < ROW_COUNTS; k++)
        total->counts[k] += part->counts[k];
    for (int32_t k = 0; k < ROW_SIZES; k++)
        total->sizes[k] += part->sizes[k];
    for (int32_t k = 0; k < ROW_EXTREMES; k++)
        total->extremes[k] = raised_to(total->extremes[k], part->extremes[k]);
}

/* `coupling` is the sum of the magnitudes beside the diagonal. */
SETUP_FUNCTION int32_t role_of_row(double diagonal, double coupling, int64_t length) {
    if (diagonal == 0)
        return coupling > 0 && length <= MAX_TIE_NONZEROS ? ROW_MULTIPLIER : ROW_FREE;
    return coupling <= 1e-8 * fabs(diagonal) ? ROW_FIXED : ROW_FREE;
}

/* A nonzero and its mirror image have the same hash and add it with opposite signs, so in a symmetric matrix the sum
 * over all ranks cancels, with nothing sent anywhere. In another it does with a chance of 2^-64. Likewise they have the
 * same random weight in `skew`, whose sum over all ranks is about the Frobenius norm of A - A'. A complex
 * matrix equals its transpose if its real equivalent does with every other row negated. `width` is that of the rows, as
 * a constant. */
SETUP_FUNCTION void add_row(RowSummary *total, const Examination *with, int32_t width, int64_t row) {
    Rows rows = with->rows;
    rows.width = width;
    const int64_t begin = rows.begin[row], end = rows.begin[row + 1], i = with->first_row + row;
    double diagonal = 0, sum = 0, norm = 0, coupling = 0, largest = 0, least_coupling = INFINITY, skew = 0;
    uint64_t asymmetry = 0;
    int64_t reach = 0;
    for (int64_t entry = begin; entry < end; entry++) {
        const int32_t column = entry_column(rows, row, entry);
        const int64_t j =
            column < with->owned_columns ? with->first_column + column : with->ghost[column - with->owned_columns];
        const int64_t low = j < i ? j : i, high = j < i ? i : j;
        const double value = entry_value(rows, row, entry);
        sum += value;
        norm += fabs(value);
        largest = raised_to(largest, fabs(value));
        reach = high - low > reach ? high - low : reach;
        if (j == i) {
            diagonal = value;
        } else if (value != 0) {
            const uint64_t weight = random_mix((uint64_t)low * 0x9e3779b97f4a7c15U + (uint64_t)high);
            const uint64_t hash = random_mix(weight ^ value_bits(value));
            coupling += fabs(value);
            least_coupling = fabs(value) < least_coupling ? fabs(value) : least_coupling;
            asymmetry += j > i ? hash : -hash;
            skew += (j > i ? value : -value) * (0x1p-63 * (double)(int64_t)weight);
        }
    }
    double scale = largest;
    for (int64_t entry = begin; with->is_complex && entry < end; entry += 2)
        scale = raised_to(scale, hypot(entry_value(rows, row, entry), entry_value(rows, row, entry + 1)));
    const double divisor = scale > 0 ? scale : 1, length = (double)(end - begin);
    const bool is_balanced = fabs(sum) <= 4 * DBL_EPSILON * norm && norm <= DBL_MAX;
    const bool is_held = 100 * fabs(sum) > norm, is_faintly_held = !is_held && 1e13 * fabs(sum) > norm;
    const bool is_outweighed = norm > (2 + 1e-12) * fabs(diagonal);
    const int32_t role = role_of_row(diagonal, coupling, end - begin);
    const RowSummary own = {{asymmetry, diagonal > 0, diagonal < 0, begin == end, is_outweighed, !is_balanced, is_held,
                             is_faintly_held, role == ROW_FIXED, role == ROW_FIXED && coupling > 0,
                             role == ROW_MULTIPLIER, role == ROW_FIXED ? random_mix((uint64_t)i + 1) : 0},
                            {skew, i % 2 == 0 ? skew : -skew, coupling},
                            {norm, norm > 0 ? -norm : -INFINITY, diagonal, -diagonal, length, -length, largest,
                             -largest, scale, scale > 0 ? -scale : -INFINITY, (double)reach, norm / divisor,
                             -least_coupling}};
    add_summary(total, &own);
    if (with->row_scales != NULL)
        with->row_scales[row] = divisor;
}

#endif
