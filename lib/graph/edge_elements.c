#include "graph/edge_elements.h"

#include "base/integer.h"
#include "base/random.h"
#include "base/real.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 24, PATCH_ROWS = 96, LONGEST_ROW = 40 };

static const double small_pivot = 0.01, rounding = 1e-9;

/* Unknowns near one another on this rank, and the lower triangle of the real parts between them. */
typedef struct Patch {
    int32_t row[PATCH_ROWS];
    int32_t count;
    double a[PATCH_ROWS][PATCH_ROWS];
} Patch;

static int32_t place_of(Patch *patch, int32_t row) {
    int32_t place = 0;
    while (place < patch->count && patch->row[place] != row)
        place++;
    if (place == patch->count && place < PATCH_ROWS)
        patch->row[patch->count++] = row;
    return place;
}

/* The least pivot over its diagonal. It adds a row at a time, in the order of a breadth-first search. */
static double least_pivot(const DistMatrix *matrix, int32_t seed, Patch *patch) {
    const Csr *csr = &matrix->local;
    const int32_t side = dist_matrix_rows_per_unknown(matrix);
    double least = 1;
    patch->row[0] = seed;
    patch->count = 1;
    for (int32_t i = 0; i < patch->count && least > small_pivot; i++) {
        double *own = patch->a[i];
        for (int32_t j = 0; j <= i; j++)
            own[j] = 0;
        for (int32_t k = 0; k < csr_row_length(csr, patch->row[i]); k++) {
            const Nonzero at = csr_nonzero(csr, patch->row[i], k);
            const int32_t j = at.column < csr->rows && at.column % side == 0 ? place_of(patch, at.column) : PATCH_ROWS;
            if (j <= i)
                own[j] = at.value;
        }
        const double diagonal = own[i];
        for (int32_t j = 0; j < i; j++)
            for (int32_t k = 0; k < j; k++)
                own[j] -= own[k] * patch->a[j][k];
        for (int32_t j = 0; j < i; j++) {
            const double factor = own[j] / patch->a[j][j];
            own[i] -= factor * own[j];
            own[j] = factor;
        }
        least = diagonal != 0 ? fmin(least, own[i] / diagonal) : -1;
    }
    return least;
}

/* Its length, or 0 for a row that cannot be an edge's, since it is long or all but annihilates a constant. */
static int32_t length_if_likely(const DistMatrix *matrix, int32_t row) {
    const Csr *csr = &matrix->local;
    const int32_t side = dist_matrix_rows_per_unknown(matrix), length = csr_row_length(csr, row);
    double sum = 0;
    double size = 0;
    for (int32_t k = 0; k < length && length <= side * LONGEST_ROW; k++) {
        const Nonzero at = csr_nonzero(csr, row, k);
        sum += dist_matrix_global_column(matrix, at.column) % side == 0 ? at.value : 0;
        size += fabs(at.value);
    }
    return fabs(sum) > 0.01 * size && length > 2 * side ? length / side : 0;
}

static int32_t sampled_row(const DistMatrix *matrix, uint64_t sample) {
    const int64_t side = dist_matrix_rows_per_unknown(matrix);
    const int64_t row = (int64_t)(random_mix(sample) % (uint64_t)matrix->rows.total) / side * side - matrix->rows.first;
    return row >= 0 && row < matrix->rows.count ? (int32_t)row : NO_COLUMN;
}

static void sort_over_ranks(const Job *job, double values[SAMPLES]) {
    MPI_Allreduce(MPI_IN_PLACE, values, SAMPLES, MPI_DOUBLE, MPI_SUM, job->comm);
    qsort(values, SAMPLES, sizeof *values, compare_reals);
}

static void sample_pivots(const Job *job, const DistMatrix *matrix, double pivots[SAMPLES]) {
    Patch *patch = malloc(sizeof *patch);
    for (uint64_t sample = 0; sample < SAMPLES; sample++)
        if (sampled_row(matrix, sample) != NO_COLUMN)
            pivots[sample] = patch != NULL ? least_pivot(matrix, sampled_row(matrix, sample), patch) : 1;
    free(patch);
    sort_over_ranks(job, pivots);
}

/* An edge has 5 neighbours in triangles, itself included, 7 in quadrilaterals, about 16 in tetrahedra and 33 in
 * hexahedra. */
EdgeElements edge_elements_examine(const Job *job, const DistMatrix *matrix, const Traits *traits) {
    const bool is_given = matrix->edges.columns > 0;
    const bool is_symmetric = traits->nearly_symmetric || traits->mostly_symmetric || traits->complex_symmetric;
    double lengths[SAMPLES] = {0};
    double pivots[SAMPLES] = {0};
    if (matrix->rows.total == 0 || !traits_have_one_sign(traits) || !(is_given || is_symmetric))
        return (EdgeElements){.energy = 1};
    for (uint64_t sample = 0; sample < SAMPLES; sample++)
        if (sampled_row(matrix, sample) != NO_COLUMN)
            lengths[sample] = length_if_likely(matrix, sampled_row(matrix, sample));
    sort_over_ranks(job, lengths);
    if (!is_given && lengths[SAMPLES / 2] == 0)
        return (EdgeElements){.energy = 1};
    sample_pivots(job, matrix, pivots);
    const double pivot = pivots[SAMPLES / 3], length = lengths[3 * SAMPLES / 4];
    return (EdgeElements){.are_found = is_given || fabs(pivot) <= small_pivot,
                          .are_waves = pivot < -rounding,
                          .are_tetrahedra = length >= 12 && length <= 25,
                          .energy = fabs(pivot) <= small_pivot ? fabs(pivot) : 1};
}
