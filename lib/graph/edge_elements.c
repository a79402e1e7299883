#include "graph/edge_elements.h"

#include "base/integer.h"
#include "base/real.h"
#include "comm/sample.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 24, PATCH_ROWS = 48, KNOWN_ROWS = 192, LONGEST_ROW = 40, HEXAHEDRAL_ROW = 33 };

static const double small_pivot = 0.01, rounding = 1e-9;

/* Cholesky's factors of the real parts, scaled to a unit diagonal, among some unknowns on this rank. */
typedef struct Patch {
    int32_t row[KNOWN_ROWS]; /* those that are eliminated, and their neighbours */
    int32_t count;
    double scale[KNOWN_ROWS];
    double pivot[KNOWN_ROWS]; /* that each would have; infinite once it is eliminated */
    double factor[KNOWN_ROWS][PATCH_ROWS];
} Patch;

/* KNOWN_ROWS for one that has no room, or no diagonal. */
static int32_t place_of(const Csr *csr, int32_t row, Patch *patch) {
    int32_t place = 0;
    while (place < patch->count && patch->row[place] != row)
        place++;
    if (place < patch->count || place == KNOWN_ROWS)
        return place;
    patch->row[place] = row;
    patch->scale[place] = 1 / sqrt(fabs(csr_diagonal(csr, row)));
    patch->pivot[place] = 1;
    for (int32_t step = 0; step < PATCH_ROWS; step++)
        patch->factor[place][step] = 0;
    return isfinite(patch->scale[place]) ? patch->count++ : KNOWN_ROWS;
}

/* Returns the place of the least pivot that is left. */
static int32_t eliminate(const DistMatrix *matrix, int32_t own, int32_t step, Patch *patch) {
    const Csr *csr = &matrix->local;
    const int32_t row = patch->row[own], block_size = dist_matrix_rows_per_unknown(matrix);
    const double scale = copysign(patch->scale[own], csr_diagonal(csr, row)), root = sqrt(patch->pivot[own]);
    for (int32_t k = 0; k < smaller(csr_row_length(csr, row), KNOWN_ROWS); k++) {
        const Nonzero at = csr_nonzero(csr, row, k);
        const int32_t place =
            at.column < csr->rows && at.column % block_size == 0 ? place_of(csr, at.column, patch) : KNOWN_ROWS;
        if (place < KNOWN_ROWS)
            patch->factor[place][step] = at.value * scale * patch->scale[place];
    }
    patch->pivot[own] = INFINITY;
    int32_t least = own;
    for (int32_t place = 0; place < patch->count; place++) {
        double *factor = patch->factor[place], sum = factor[step];
        if (isinf(patch->pivot[place]))
            continue;
        for (int32_t k = 0; k < step; k++)
            sum -= factor[k] * patch->factor[own][k];
        factor[step] = sum / root;
        patch->pivot[place] -= factor[step] * factor[step];
        least = patch->pivot[place] < patch->pivot[least] ? place : least;
    }
    return least;
}

/* Always taking the least pivot draws the patch towards a vector without energy. */
static double least_pivot(const DistMatrix *matrix, int32_t seed, Patch *patch) {
    double least = 1;
    patch->count = 0;
    int32_t next = place_of(&matrix->local, seed, patch);
    for (int32_t step = 0;
         step < PATCH_ROWS && least > small_pivot && next < KNOWN_ROWS && isfinite(patch->pivot[next]); step++) {
        next = eliminate(matrix, next, step, patch);
        if (step == 0 &&
            fabs(patch->pivot[next]) <= small_pivot) /* two unknowns are tied, and no gradient has so few */
            return 1;
        least = fmin(least, patch->pivot[next]);
    }
    return least;
}

/* The rest take the sampled row, and may use the patch. */
typedef double RowMeasure(const DistMatrix *matrix, int32_t row, Patch *patch);

/* Its length, or 0 for a row that cannot be an edge's, since it is long or all but annihilates a constant. In a grid of
 * hexahedra, though, a constant is a gradient. */
static double length_if_likely(const DistMatrix *matrix, int32_t row, Patch *patch) {
    (void)patch;
    const Csr *csr = &matrix->local;
    const int32_t block_size = dist_matrix_rows_per_unknown(matrix), length = csr_row_length(csr, row) / block_size;
    double sum = 0;
    double size = 0;
    for (int32_t k = 0; k < length * block_size && length <= LONGEST_ROW; k++) {
        const Nonzero at = csr_nonzero(csr, row, k);
        sum += dist_matrix_global_column(matrix, at.column) % block_size == 0 ? at.value : 0;
        size += fabs(at.value);
    }
    return (fabs(sum) > 0.01 * size && length > 2) || length == HEXAHEDRAL_ROW ? length : 0;
}

static double gradient_at(const Edges *edges, int32_t row, double vertex) {
    return edges_column(edges, EDGE_WEIGHT)[row] *
           ((edges_column(edges, EDGE_HEAD)[row] == vertex) - (edges_column(edges, EDGE_TAIL)[row] == vertex));
}

/* The row times the gradient of one of its vertices, over the diagonal's part of that: the less of the two. Infinite
 * where that cannot be told. */
static double misfit_of(const DistMatrix *matrix, int32_t row, Patch *patch) {
    (void)patch;
    const Csr *csr = &matrix->local;
    const int32_t block_size = dist_matrix_rows_per_unknown(matrix);
    double least = INFINITY;
    for (int32_t end = EDGE_TAIL; end <= EDGE_HEAD && csr_row_length(csr, row) > block_size; end++) {
        const double vertex = edges_column(&matrix->edges, end)[row];
        double sum = 0;
        for (int32_t k = 0; k < csr_row_length(csr, row) && vertex > 0; k++) {
            const Nonzero at = csr_nonzero(csr, row, k);
            if (at.column >= csr->rows)
                return INFINITY;
            sum += at.column % block_size == 0 ? at.value * gradient_at(&matrix->edges, at.column, vertex) : 0;
        }
        const double misfit =
            vertex > 0 ? sum / (csr_diagonal(csr, row) * gradient_at(&matrix->edges, row, vertex)) : least;
        least = fabs(misfit) < fabs(least) ? misfit : least;
    }
    return least;
}

/* Collective: in ascending order. */
static void take_sample(const Job *job, const DistMatrix *matrix, RowMeasure *measure, int32_t count, double *values) {
    const int64_t block_size = dist_matrix_rows_per_unknown(matrix);
    Patch patch;
    for (int32_t sample = 0; sample < count; sample++) {
        const int32_t row =
            layout_own_index(&matrix->rows, sample_node(&matrix->rows, (uint64_t)sample, (int32_t)block_size));
        values[sample] = row >= 0 ? measure(matrix, row, &patch) : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, job->comm);
    qsort(values, (size_t)count, sizeof *values, compare_reals);
}

typedef struct Misfits {
    int32_t known;
    int32_t small;
    int32_t negative;
} Misfits;

static Misfits count_misfits(const Job *job, const DistMatrix *matrix) {
    enum { ROWS = 256 };
    double values[ROWS];
    Misfits found = {0};
    take_sample(job, matrix, misfit_of, ROWS, values);
    for (const double *misfit = values; misfit < values + ROWS; misfit++) {
        found.known += isfinite(*misfit) != 0;
        found.small += fabs(*misfit) < small_pivot;
        found.negative += *misfit < -rounding;
    }
    return found;
}

bool edge_elements_contradict_gradient(const Job *job, const DistMatrix *matrix) {
    const Misfits misfits = count_misfits(job, matrix);
    double pivots[SAMPLES];
    if (misfits.known < SAMPLES || 2 * misfits.small > misfits.known)
        return false;
    take_sample(job, matrix, least_pivot, SAMPLES, pivots);
    return pivots[SAMPLES / 8] > -small_pivot / 10 && pivots[3 * SAMPLES / 4] < small_pivot / 10;
}

/* An edge has 5 neighbours in triangles, itself included, 7 in quadrilaterals, about 16 in tetrahedra and 33 in
 * hexahedra. */
EdgeElements edge_elements_examine(const Job *job, const DistMatrix *matrix, const Traits *traits) {
    const bool is_symmetric = traits->nearly_symmetric || traits->mostly_symmetric || traits->complex_symmetric;
    const EdgeElements none = {.energy = 1};
    double lengths[SAMPLES];
    double pivots[SAMPLES];
    if (matrix->rows.total == 0 || !traits_have_one_sign(traits))
        return none;
    if (matrix->edges.columns > 0) {
        const Misfits misfits = count_misfits(job, matrix);
        return (EdgeElements){.are_found = true, .are_waves = 4 * misfits.negative > 3 * misfits.known, .energy = 1};
    }
    take_sample(job, matrix, length_if_likely, SAMPLES, lengths);
    if (!is_symmetric || lengths[SAMPLES / 2] == 0)
        return none;
    take_sample(job, matrix, least_pivot, SAMPLES, pivots);
    const double pivot = pivots[SAMPLES / 3], length = lengths[3 * SAMPLES / 4];
    return fabs(pivot) > small_pivot ? none
                                     : (EdgeElements){.are_found = true,
                                                      .are_waves = pivot < -rounding,
                                                      .are_tetrahedra = length >= 12 && length <= 25,
                                                      .energy = fabs(pivot)};
}
