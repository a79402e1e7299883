#include "sparse/row_scales.h"

#include "base/memory.h"

#include <math.h>

/* Below this, neighbouring rows differ as they do on any graded mesh. */
static const double least_contrast = 1e3;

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

/* Of a row that annihilates constants, over the couplings that are weak for it and strong for the neighbour. */
static double contrast_of(const HostOperator *a, const double *largest, int32_t row) {
    const Csr *csr = &a->matrix->local;
    double sum = 0;
    double least = largest[row];
    FOR_EACH_ENTRY (entry, csr, row) {
        const double magnitude = fabs(csr->value[entry]), neighbour = host_factor(a, largest, entry);
        const double size = magnitude > neighbour ? magnitude : neighbour;
        least = magnitude >= 0.01 * neighbour && size < least ? size : least;
        sum += csr->value[entry];
    }
    return least_contrast * fabs(sum) <= largest[row] ? largest[row] / least : 1;
}

static double find_contrast(HostOperator *a, const double *largest) {
    double contrast = 1;
    host_fetch_ghosts(a, largest);
#pragma omp parallel for schedule(dynamic, 4096) reduction(max : contrast) num_threads(a->job->threads)
    for (int32_t row = 0; row < a->matrix->rows.count; row++)
        contrast = fmax(contrast, contrast_of(a, largest, row));
    contrast = job_max_real(a->job, contrast);
    return contrast >= least_contrast ? contrast : 1;
}

Status row_scales_create(HostOperator *a, const Traits *traits, RowScales *scales) {
    Job *job = a->job;
    const DistMatrix *matrix = a->matrix;
    *scales = (RowScales){.spread = 1, .norm = traits->norm, .contrast = 1};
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
    if (scales->spread >= least_contrast && matrix->rows.total == matrix->columns.total)
        scales->contrast = find_contrast(a, scales->largest);
    return LAMINA_OK;
}

void row_scales_destroy(RowScales *scales) {
    free(scales->largest);
    *scales = (RowScales){0};
}
