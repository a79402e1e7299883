#include "sparse/row_scales.h"

#include "base/memory.h"

Status row_scales_create(HostOperator *a, const Traits *traits, bool reordered, RowScales *scales) {
    Job *job = a->job;
    *scales = (RowScales){.level = traits->largest, .spread = 1, .norm = traits->norm};
    if (traits->rows_are_level)
        return LAMINA_OK;
    const bool borrows = !reordered && traits->row_scales != NULL;
    TRY(job_agree(job, borrows ? LAMINA_OK : ALLOCATE(&job->error, scales->owned, a->matrix->rows.count)));
    if (!borrows)
        traits_list_row_scales(job, a->matrix, scales->owned);
    scales->largest = borrows ? traits->row_scales : scales->owned;
    scales->spread = traits->row_spread;
    scales->norm = traits->scaled_norm;
    return LAMINA_OK;
}

void row_scales_destroy(RowScales *scales) {
    free(scales->owned);
    *scales = (RowScales){0};
}
