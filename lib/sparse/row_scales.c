#include "sparse/row_scales.h"

#include "base/memory.h"

#include <math.h>

Status row_scales_create(HostOperator *a, const Traits *traits, RowScales *scales) {
    Job *job = a->job;
    *scales = (RowScales){.level = traits->largest, .spread = 1, .norm = traits->norm};
    if (traits->rows_are_level)
        return LAMINA_OK;
    const bool borrows = traits->row_scales != NULL;
    TRY(job_agree(job, borrows ? LAMINA_OK : ALLOCATE(&job->error, scales->owned, a->matrix->rows.count)));
    if (!borrows)
        traits_list_row_scales(job, a->matrix, scales->owned);
    scales->largest = borrows ? traits->row_scales : scales->owned;
    scales->spread = traits->row_spread;
    scales->norm = traits->scaled_norm;
    return LAMINA_OK;
}

Status row_scales_permute(Renumbering *copy, RowScales *scales) {
    Job *job = copy->job;
    const Csr *permuted = &copy->matrix.local;
    double *own = NULL;
    if (scales->largest == NULL)
        return LAMINA_OK;
    const Status status = job_agree(job, ALLOCATE(&job->error, own, permuted->rows));
    if (status == LAMINA_OK) {
        renumbering_apply(copy, scales->largest, own);
#pragma omp parallel for num_threads(job->threads)
        for (int32_t row = 0; row < permuted->rows; row++)
            if (own[row] == 0) /* padding */
                own[row] = fabs(csr_diagonal(permuted, row));
    }
    free(scales->owned);
    scales->largest = scales->owned = own;
    return status;
}

void row_scales_destroy(RowScales *scales) {
    free(scales->owned);
    *scales = (RowScales){0};
}
