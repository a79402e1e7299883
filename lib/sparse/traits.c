#include "sparse/traits.h"

#include "base/integer.h"
#include "base/random.h"
#include "base/real.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct RowTraits {
    double diagonal;
    double sum;
    double magnitude;
    double largest;
    double scale;
    double least_coupling;
    int64_t reach;
    uint64_t asymmetry;
    double skew;
} RowTraits;

/* A nonzero and its mirror image have the same hash and add it with opposite signs, so in a symmetric matrix the sum
 * over all ranks cancels, with no nonzero sent anywhere. In another it does with a chance of 2^-64. Likewise they have
 * the same random weight in `skew`, whose sum over all ranks is about the Frobenius norm of A - A'. */
static inline RowTraits examine_row(const DistMatrix *matrix, int32_t row) {
    const Csr *csr = &matrix->local;
    const int64_t i = matrix->rows.first + row;
    RowTraits traits = {.least_coupling = INFINITY};
    for (int64_t entry = csr->row_begin[row]; entry < csr->row_begin[row + 1]; entry++) {
        const int64_t j = dist_matrix_global_column(matrix, csr->column[entry]);
        const double value = csr->value[entry];
        traits.sum += value;
        traits.magnitude += fabs(value);
        traits.largest = fabs(value) > traits.largest ? fabs(value) : traits.largest;
        traits.reach = larger(traits.reach, llabs(i - j));
        if (j == i) {
            traits.diagonal = value;
        } else if (value != 0) {
            const uint64_t place = (uint64_t)smaller(i, j) * 0x9e3779b97f4a7c15U + (uint64_t)larger(i, j);
            const uint64_t hash = random_bits(place, bits_of(value));
            traits.least_coupling = fabs(value) < traits.least_coupling ? fabs(value) : traits.least_coupling;
            traits.asymmetry += j > i ? hash : -hash;
            traits.skew += (j > i ? value : -value) * (0x1p-63 * (double)(int64_t)random_mix(place));
        }
    }
    traits.scale = traits.largest;
    for (int64_t entry = csr->row_begin[row]; matrix->is_complex && entry < csr->row_begin[row + 1]; entry += 2)
        traits.scale = fmax(traits.scale, hypot(csr->value[entry], csr->value[entry + 1]));
    return traits;
}

static double divisor_of(RowTraits traits) {
    return traits.scale > 0 ? traits.scale : 1;
}

void traits_list_row_scales(const Job *job, const DistMatrix *matrix, double *row_scales) {
#pragma omp parallel for schedule(guided) num_threads(job->threads)
    for (int32_t row = 0; row < matrix->local.rows; row++)
        row_scales[row] = divisor_of(examine_row(matrix, row));
}

Traits traits_examine(const Job *job, const DistMatrix *matrix) {
    return traits_examine_keeping(job, matrix, NULL);
}

Traits traits_examine_keeping(const Job *job, const DistMatrix *matrix, double *row_scales) {
    enum { ASYMMETRY, POSITIVE, NEGATIVE, EMPTY, OUTWEIGHED, UNBALANCED, SUMS };
    enum { SKEW, BESIDE_DIAGONAL, SIZES };
    enum {
        NORM,
        HIGHEST,
        MINUS_LOWEST,
        LONGEST,
        MINUS_SHORTEST,
        BANDWIDTH,
        MINUS_LEAST_NORM,
        LARGEST,
        MINUS_LEAST_LARGEST,
        SCALE,
        MINUS_LEAST_SCALE,
        SCALED_NORM,
        MINUS_LEAST_COUPLING,
        MAXIMA
    };
    uint64_t sums[SUMS] = {0};
    double sizes[SIZES] = {0};
    double maxima[MAXIMA] = {0, -INFINITY, -INFINITY, 0,         -INFINITY, 0,        -INFINITY,
                             0, -INFINITY, 0,         -INFINITY, 0,         -INFINITY};
#pragma omp parallel for schedule(dynamic, 4096) reduction(+ : sums, sizes) reduction(max : maxima) num_threads(job->threads)
    for (int32_t row = 0; row < matrix->local.rows; row++) {
        const RowTraits traits = examine_row(matrix, row);
        const double length = csr_row_length(&matrix->local, row);
        if (row_scales != NULL)
            row_scales[row] = divisor_of(traits);
        sums[ASYMMETRY] += traits.asymmetry;
        sums[POSITIVE] += traits.diagonal > 0;
        sums[NEGATIVE] += traits.diagonal < 0;
        sums[EMPTY] += length == 0;
        sums[OUTWEIGHED] += traits.magnitude > (2 + 1e-12) * fabs(traits.diagonal);
        sums[UNBALANCED] += !(fabs(traits.sum) <= 4 * DBL_EPSILON * traits.magnitude && isfinite(traits.magnitude));
        sizes[SKEW] += traits.skew;
        sizes[BESIDE_DIAGONAL] += traits.magnitude - fabs(traits.diagonal);
        const double own[MAXIMA] = {traits.magnitude,
                                    traits.diagonal,
                                    -traits.diagonal,
                                    length,
                                    -length,
                                    (double)traits.reach,
                                    traits.magnitude > 0 ? -traits.magnitude : -INFINITY,
                                    traits.largest,
                                    -traits.largest,
                                    traits.scale,
                                    traits.scale > 0 ? -traits.scale : -INFINITY,
                                    traits.magnitude / divisor_of(traits),
                                    -traits.least_coupling};
        for (int32_t k = 0; k < MAXIMA; k++)
            maxima[k] = own[k] > maxima[k] ? own[k] : maxima[k];
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, SUMS, MPI_UINT64_T, MPI_SUM, job->comm);
    MPI_Allreduce(MPI_IN_PLACE, sizes, SIZES, MPI_DOUBLE, MPI_SUM, job->comm);
    MPI_Allreduce(MPI_IN_PLACE, maxima, MAXIMA, MPI_DOUBLE, MPI_MAX, job->comm);
    const int64_t diagonals = smaller(matrix->rows.total, matrix->columns.total);
    const bool square = matrix->rows.total == matrix->columns.total;
    const double size = sizes[BESIDE_DIAGONAL] / sqrt((double)larger(matrix->nonzeros, 1));
    const bool rounded = isfinite(size) && fabs(sizes[SKEW]) < 1e-11 * size;
    return (Traits){.shown = {.symmetric = square && sums[ASYMMETRY] == 0,
                              .positive_diagonals = (int64_t)sums[POSITIVE],
                              .negative_diagonals = (int64_t)sums[NEGATIVE],
                              .zero_diagonals = diagonals - (int64_t)(sums[POSITIVE] + sums[NEGATIVE]),
                              .empty_rows = (int64_t)sums[EMPTY],
                              .shortest_row = matrix->rows.total > 0 ? (int64_t)-maxima[MINUS_SHORTEST] : 0,
                              .longest_row = (int64_t)maxima[LONGEST],
                              .bandwidth = (int64_t)maxima[BANDWIDTH]},
                    .norm = maxima[NORM],
                    .least_row_norm = -maxima[MINUS_LEAST_NORM],
                    .largest = maxima[LARGEST],
                    .least_coupling = -maxima[MINUS_LEAST_COUPLING],
                    .row_spread = fmax(maxima[SCALE] / -maxima[MINUS_LEAST_SCALE], 1),
                    .scaled_norm = maxima[SCALED_NORM],
                    .row_scales = row_scales,
                    .lowest_diagonal = -maxima[MINUS_LOWEST],
                    .highest_diagonal = maxima[HIGHEST],
                    .nearly_symmetric = square && (sums[ASYMMETRY] == 0 || rounded),
                    .rows_sum_to_zero = sums[UNBALANCED] == 0,
                    .rows_are_level = maxima[LARGEST] == -maxima[MINUS_LEAST_LARGEST] && !matrix->is_complex,
                    .dominant = sums[OUTWEIGHED] == 0};
}

int32_t traits_exponent(const Traits *traits) {
    enum { STEP = 16, MOST = 1008 };
    if (traits->norm == 0)
        return 0;
    const int32_t centre = (ilogb(fmin(traits->norm, DBL_MAX)) + ilogb(fmin(traits->least_row_norm, DBL_MAX))) / 2;
    return (int32_t)clamp(-centre + centre % STEP, -MOST, MOST);
}

bool traits_have_unit_diagonal(const Traits *traits) {
    const double slack = 1e-6; /* for a file of few digits */
    return traits_have_one_sign(traits) && fabs(fabs(traits->lowest_diagonal) - 1) <= slack &&
           fabs(fabs(traits->highest_diagonal) - 1) <= slack;
}
