#include "sparse/row_scales.h"

#include "base/memory.h"

#include <math.h>

/* A complex nonzero counts by its modulus. */
static double largest_of(const DistMatrix *matrix, int32_t row, double *sum) {
    const Csr *csr = &matrix->local;
    double largest = 0;
    double magnitudes = 0;
    FOR_EACH_ENTRY (entry, csr, row) {
        const double magnitude = fabs(csr->value[entry]);
        largest = magnitude > largest ? magnitude : largest;
        magnitudes += magnitude;
    }
    for (int64_t entry = csr->row_begin[row]; matrix->is_complex && entry < csr->row_begin[row + 1]; entry += 2)
        largest = fmax(largest, hypot(csr->value[entry], csr->value[entry + 1]));
    *sum = magnitudes;
    return largest;
}

Status row_scales_create(HostOperator *a, const Traits *traits, RowScales *scales) {
    Job *job = a->job;
    const DistMatrix *matrix = a->matrix;
    *scales = (RowScales){.level = traits->largest, .spread = 1, .norm = traits->norm};
    if (traits->rows_are_level && !matrix->is_complex)
        return LAMINA_OK;
    TRY(job_agree(job, ALLOCATE(&job->error, scales->largest, matrix->rows.count)));
    double most = 0;
    double least = INFINITY;
    double norm = 0;
#pragma omp parallel for schedule(dynamic, 4096) reduction(max                                                         \
                                                           : most, norm) reduction(min                                 \
                                                                                   : least) num_threads(job->threads)
    for (int32_t row = 0; row < matrix->rows.count; row++) {
        double sum = 0;
        const double largest = largest_of(matrix, row, &sum);
        scales->largest[row] = largest > 0 ? largest : 1;
        most = fmax(most, largest);
        least = largest > 0 ? fmin(least, largest) : least;
        norm = fmax(norm, sum / scales->largest[row]);
    }
    scales->spread = fmax(job_max_real(job, most) / -job_max_real(job, -least), 1);
    scales->norm = job_max_real(job, norm);
    return LAMINA_OK;
}

void row_scales_destroy(RowScales *scales) {
    free(scales->largest);
    *scales = (RowScales){0};
}
