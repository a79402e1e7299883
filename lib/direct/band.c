#include "direct/band.h"

#include "base/integer.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

struct FactorSession {
    Error *error;
    FactorMatrix matrix;
    int32_t width; /* on either side of the diagonal; exchanges of rows double it above */
    int32_t lower; /* the widths that the factors use of that, which stored zeros do not widen */
    int32_t upper;
    double *factors; /* the diagonal holds its reciprocal */
    int32_t *pivot_row;
};

static int64_t size_of(const FactorSession *band) {
    return (3 * (int64_t)band->width + 1) * band->matrix.rows;
}

/* To be indexed by the column. */
static inline double *row_of(const FactorSession *band, int32_t row) {
    return band->factors + 3 * (int64_t)band->width * row + band->width;
}

static Status open_band(const FactorPlace *place, FactorSession **band) {
    return ALLOCATE_ZEROED(place->error, *band, 1);
}

static void close_band(FactorSession *band) {
    free(band->factors);
    free(band->pivot_row);
    free(band);
}

static Status analyse(FactorSession *band, const FactorPlace *place, const FactorMatrix *matrix, FactorMemory *memory) {
    free(band->factors);
    free(band->pivot_row);
    *band = (FactorSession){.error = place->error, .matrix = *matrix};
    for (int32_t row = 0; row < matrix->rows; row++)
        band->width = (int32_t)larger(band->width, larger(row - matrix->column[matrix->row_begin[row]],
                                                          matrix->column[matrix->row_begin[row + 1] - 1] - row));
    if (band->width > WIDEST_BAND)
        return FAIL(place->error, LAMINA_UNAVAILABLE, "stored zeros lie outside the band");
    *memory = (FactorMemory){.host_bytes = size_of(band) * (int64_t)sizeof(double), .nonzeros = size_of(band)};
    TRY(ALLOCATE(place->error, band->pivot_row, matrix->rows));
    return ALLOCATE(place->error, band->factors, size_of(band));
}

/* Returns false at a pivot that may be a rounded zero. The multipliers stay where they were made. */
static bool eliminate_column(FactorSession *band, int32_t k, int32_t first_upper) {
    const int32_t last = (int32_t)smaller((int64_t)k + band->lower, band->matrix.rows - 1);
    int32_t best = k;
    for (int32_t row = k + 1; row <= last; row++)
        best = fabs(row_of(band, row)[k]) > fabs(row_of(band, best)[k]) ? row : best;
    band->upper = (int32_t)larger(band->upper, first_upper + best - k);
    const int32_t end = (int32_t)smaller((int64_t)k + band->upper + 1, band->matrix.rows);
    double *const above = row_of(band, k), *const chosen = row_of(band, best);
    band->pivot_row[k] = best;
    for (int32_t column = k; best != k && column < end; column++) {
        const double displaced = above[column];
        above[column] = chosen[column];
        chosen[column] = displaced;
    }
    if (!(fabs(above[k]) > SMALL_PIVOT))
        return false;
    above[k] = 1 / above[k];
    for (int32_t row = k + 1; row <= last; row++) {
        double *const below = row_of(band, row), multiplier = below[k] *= above[k];
        for (int32_t column = k + 1; column < end; column++)
            below[column] -= multiplier * above[column];
    }
    return true;
}

static Status factorise(FactorSession *band, const PivotRequest *request, FactorOutcome *outcome) {
    (void)request;
    const FactorMatrix *matrix = &band->matrix;
    memset(band->factors, 0, (size_t)size_of(band) * sizeof *band->factors);
    int32_t lower = 0;
    int32_t upper = 0;
    for (int32_t row = 0; row < matrix->rows; row++) {
        FOR_EACH_ENTRY (entry, matrix, row) {
            const double value = row_of(band, row)[matrix->column[entry]] = ((const double *)matrix->value)[entry];
            const int32_t offset = value != 0 ? matrix->column[entry] - row : 0;
            lower = -offset > lower ? -offset : lower;
            upper = offset > upper ? offset : upper;
        }
    }
    band->lower = lower;
    band->upper = upper;
    for (int32_t k = 0; k < matrix->rows; k++)
        if (!eliminate_column(band, k, upper))
            return FAIL(band->error, LAMINA_UNAVAILABLE, "a pivot of the band is small");
    *outcome = (FactorOutcome){.nonzeros = size_of(band)};
    return LAMINA_OK;
}

static Status solve(FactorSession *band, void *vector) {
    double *const x = vector;
    const int32_t rows = band->matrix.rows;
    for (int32_t k = 0; k < rows; k++) {
        const double known = x[band->pivot_row[k]];
        x[band->pivot_row[k]] = x[k];
        x[k] = known;
        for (int32_t row = k + 1; row < rows && row - k <= band->lower; row++)
            x[row] -= row_of(band, row)[k] * known;
    }
    for (int32_t k = rows - 1; k >= 0; k--) {
        const double *row = row_of(band, k);
        double sum = x[k];
        for (int64_t column = smaller(k + (int64_t)band->upper, rows - 1); column > k; column--)
            sum -= row[column] * x[column];
        x[k] = sum * row[k];
    }
    return LAMINA_OK;
}

const Factoriser band_factoriser = {FACTORISER_VERSION, open_band, close_band, analyse, factorise, solve, NULL};
