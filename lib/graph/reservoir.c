/* The pressure drives every phase, so each equation of a cell has a Laplacian in it. A saturation is carried from
 * upstream only, and a species that merely diffuses does so only in its own equation. */
#include "graph/reservoir.h"

#include "base/integer.h"
#include "comm/sample.h"
#include "graph/nodes.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 512, UNIT = 1024 };

typedef struct Stencil {
    double own; /* in the row's cell */
    double sum; /* of the rest, as are the next two */
    double size;
    int32_t nonzeros;
} Stencil;

/* Near 1 where it reaches all neighbours, with one sign, and balances the cell's own. */
static double likeness(Stencil stencil, int32_t neighbours) {
    if (stencil.size == 0 || stencil.own * stencil.sum >= 0)
        return 0;
    const double balance = fmin(fabs(stencil.sum / stencil.own), fabs(stencil.own / stencil.sum));
    return (0.75 + 0.25 * balance) * fabs(stencil.sum) / stencil.size * stencil.nonzeros / neighbours;
}

/* A score for each component, and then the number of rows that count. */
static void score_row(const DistMatrix *matrix, Strides cells, int32_t row, int64_t scores[MAX_BLOCK_ROWS + 1]) {
    Stencil stencils[MAX_BLOCK_ROWS] = {{0}};
    int32_t neighbours = 0;
    for (int32_t k = 0; k < csr_row_length(&matrix->local, row); k++) {
        const Nonzero at = csr_nonzero(&matrix->local, row, k);
        const int64_t column = dist_matrix_global_column(matrix, at.column);
        if (column >= matrix->rows.total - cells.extra_rows)
            continue;
        Stencil *stencil = &stencils[strides_component(matrix, cells, column)];
        if (strides_node(matrix, cells, column) == strides_node(matrix, cells, matrix->rows.first + row))
            stencil->own = at.value;
        else if (at.value != 0)
            *stencil =
                (Stencil){stencil->own, stencil->sum + at.value, stencil->size + fabs(at.value), stencil->nonzeros + 1};
        neighbours = stencil->nonzeros > neighbours ? stencil->nonzeros : neighbours;
    }
    for (int32_t component = 0; neighbours > 0 && component < cells.size; component++)
        scores[component] += (int64_t)(UNIT * fmin(likeness(stencils[component], neighbours), 1));
    scores[MAX_BLOCK_ROWS] += neighbours > 0;
}

Reservoir reservoir_examine(const Job *job, const DistMatrix *matrix, Strides cells) {
    const int32_t block_size = cells.size;
    int64_t scores[MAX_BLOCK_ROWS + 1] = {0};
    for (uint64_t sample = 0; sample < SAMPLES; sample++)
        if (sample_own_row(&matrix->rows, sample) >= 0)
            score_row(matrix, cells, sample_own_row(&matrix->rows, sample), scores);
    MPI_Allreduce(MPI_IN_PLACE, scores, COUNT_OF(scores), MPI_INT64_T, MPI_SUM, job->comm);
    Reservoir found = {0};
    for (int32_t component = 1; component < block_size; component++)
        found.pressure = scores[component] > scores[found.pressure] ? component : found.pressure;
    found.is_likely = block_size > 1 && 3 * scores[found.pressure] > (int64_t)2 * UNIT * scores[MAX_BLOCK_ROWS];
    return found;
}

/* Of the row's largest nonzero among those about `span` columns away. 0 if there is none. */
static int64_t distance_of_largest(const DistMatrix *matrix, int32_t row, int64_t span) {
    double largest = 0;
    int64_t found = 0;
    for (int32_t k = 0; k < csr_row_length(&matrix->local, row); k++) {
        const Nonzero at = csr_nonzero(&matrix->local, row, k);
        const int64_t distance = llabs(dist_matrix_global_column(matrix, at.column) - matrix->rows.first - row);
        if (distance <= span && distance > span - span / 8 && fabs(at.value) > largest) {
            largest = fabs(at.value);
            found = distance;
        }
    }
    return found;
}

/* Component by component, a cell's own unknowns are as many columns apart as there are cells. That is a vote for the
 * majority, after Boyer and Moore. */
static int64_t count_cells(const Job *job, const DistMatrix *matrix, int32_t block_size) {
    int64_t distances[SAMPLES] = {0}, leader = 0, lead = 0;
    for (uint64_t sample = 0; sample < SAMPLES; sample++)
        if (sample_own_row(&matrix->rows, sample) >= 0)
            distances[sample] =
                distance_of_largest(matrix, sample_own_row(&matrix->rows, sample), matrix->rows.total / block_size);
    MPI_Allreduce(MPI_IN_PLACE, distances, SAMPLES, MPI_INT64_T, MPI_SUM, job->comm);
    for (const int64_t *distance = distances; distance < distances + SAMPLES; distance++) {
        leader = lead == 0 ? *distance : leader;
        lead += *distance == 0 ? 0 : *distance == leader ? 1 : -1;
    }
    return lead > 0 ? leader : 0;
}

Strides reservoir_find_strides(const Job *job, const DistMatrix *matrix) {
    for (int32_t block_size = 2; block_size <= MAX_BLOCK_ROWS; block_size++) {
        const int64_t cells = count_cells(job, matrix, block_size);
        const Strides by_cell = {.size = block_size},
                      by_component = {block_size, true, matrix->rows.total - block_size * cells};
        if (reservoir_examine(job, matrix, by_cell).is_likely)
            return by_cell;
        if (cells > 0 && reservoir_examine(job, matrix, by_component).is_likely)
            return by_component;
    }
    return (Strides){.size = 1};
}
