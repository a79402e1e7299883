#include "graph/stages.h"

#include "comm/sample.h"

#include <math.h>

enum { SAMPLES = 64 };

/* A row's nonzeros in one component. */
typedef struct StageStencil {
    double centre; /* in the row's node */
    double sum;    /* of the rest, as is the next */
    double squares;
} StageStencil;

/* The ratio of two norms tells stencils apart, whatever their factors and the zeros that they have dropped. */
static double breadth(const StageStencil *stencil) {
    return stencil->centre * stencil->centre / stencil->squares;
}

/* M adds to the centre of the row's own stage, so the stencils balance only roughly. */
static bool are_multiples(const StageStencil *stencils, int32_t count) {
    bool are = count > 1 && breadth(stencils) > 1.5;
    for (const StageStencil *stencil = stencils; are && stencil < stencils + count; stencil++)
        are = fabs(stencil->centre + stencil->sum) < 0.2 * fabs(stencil->centre) &&
              fabs(breadth(stencil) / breadth(stencils) - 1) < 0.2;
    return are;
}

bool stages_are_shown(const Job *job, const DistMatrix *matrix, Strides strides) {
    const Csr *csr = &matrix->local;
    int64_t shown = 0;
    if (strides.size == 1 || matrix->is_complex || matrix->rows.total % strides.size != 0)
        return false;
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        const int32_t row = sample_own_row(&matrix->rows, sample);
        if (row < 0)
            continue;
        const int64_t node = strides_node(matrix, strides, matrix->rows.first + row);
        StageStencil stencils[MAX_BLOCK_ROWS] = {{0}};
        for (int32_t k = 0; k < csr_row_length(csr, row); k++) {
            const Nonzero at = csr_nonzero(csr, row, k);
            const int64_t column = dist_matrix_global_column(matrix, at.column);
            StageStencil *stencil = &stencils[strides_component(matrix, strides, column)];
            if (strides_node(matrix, strides, column) == node)
                stencil->centre = at.value;
            else
                *stencil =
                    (StageStencil){stencil->centre, stencil->sum + at.value, stencil->squares + at.value * at.value};
        }
        shown += are_multiples(stencils, strides.size);
    }
    return 2 * job_sum(job, shown) > SAMPLES;
}

Strides stages_find_strides(const Job *job, const DistMatrix *matrix) {
    for (int32_t size = MAX_BLOCK_ROWS; size > 1; size--) {
        const Strides by_node = {.size = size}, by_stage = {.size = size, .by_component = true};
        if (stages_are_shown(job, matrix, by_node))
            return by_node;
        if (stages_are_shown(job, matrix, by_stage))
            return by_stage;
    }
    return (Strides){.size = 1};
}
