#include "sparse/equilibration.h"

#include "base/memory.h"

#include <math.h>

/* Krylov methods bear residuals whose entries are weighted this unevenly. */
static const double tolerable_spread = 1e4;

static Status copy_scaled(HostOperator *a, Equilibration *scaled) {
    Job *job = a->job;
    const Csr *csr = &a->matrix->local;
    const double *rows = scaled->row_divisors, *columns = scaled->column_divisors;
    scaled->matrix = *a->matrix;
    scaled->host = *a;
    scaled->host.matrix = &scaled->matrix;
    TRY(job_agree(job, ALLOCATE(&job->error, scaled->matrix.local.value, csr_nonzeros(csr))));
    if (columns != NULL)
        host_fetch_ghosts(a, columns);
    double *value = scaled->matrix.local.value;
#pragma omp parallel for schedule(dynamic, 4096) num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++)
        FOR_EACH_ENTRY (entry, csr, row)
            value[entry] = csr->value[entry] / rows[row] / (columns != NULL ? host_factor(a, columns, entry) : 1);
    return LAMINA_OK;
}

/* The divisor of a row that is unlike those of a mesh, or else 0. An identity or penalty row all but fixes its unknown,
 * and a dense one far outweighs its largest magnitude. The two parts of a complex unknown lie side by side. */
static double outlier_divisor(const DistMatrix *matrix, int32_t row, double largest) {
    const Csr *csr = &matrix->local;
    const int32_t side = dist_matrix_rows_per_unknown(matrix);
    double others = 0;
    FOR_EACH_ENTRY (entry, csr, row)
        others += csr->column[entry] / side != row / side ? fabs(csr->value[entry]) : 0;
    return tolerable_spread * others <= largest ? largest : others > tolerable_spread * largest ? others : 0;
}

/* Where the outliers alone are out of scale, the other rows keep the weights that their discretisation gave them,
 * which multigrid's Galerkin product relies on. */
Status equilibrate_rows(HostOperator *a, const RowScales *scales, Equilibration *scaled) {
    Job *job = a->job;
    const int32_t rows = a->matrix->rows.count;
    *scaled = (Equilibration){0};
    if (scales->largest == NULL || fmax(scales->spread, scales->norm) <= tolerable_spread)
        return LAMINA_OK;
    TRY(job_agree(job, ALLOCATE(&job->error, scaled->row_divisors, rows)));
    double *divisors = scaled->row_divisors;
    double most = 0;
    double least = INFINITY;
#pragma omp parallel for schedule(dynamic, 4096) reduction(max : most) reduction(min : least) num_threads(job->threads)
    for (int32_t row = 0; row < rows; row++) {
        divisors[row] = outlier_divisor(a->matrix, row, scales->largest[row]);
        most = divisors[row] > 0 ? most : fmax(most, scales->largest[row]);
        least = divisors[row] > 0 ? least : fmin(least, scales->largest[row]);
    }
    most = job_max_real(job, most);
    least = -job_max_real(job, -least);
    const bool keeps_weights = most > 0 && most <= tolerable_spread * least;
    const double typical = sqrt(most) * sqrt(least);
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < rows; row++)
        divisors[row] = divisors[row] > 0 ? divisors[row] : keeps_weights ? typical : scales->largest[row];
    return copy_scaled(a, scaled);
}

/* Multiplies each divisor by about the root of its scaled row's largest magnitude. Returns whether any has changed. */
static bool take_ruiz_step(HostOperator *a, double *divisors, double *steps) {
    const Csr *csr = &a->matrix->local;
    int changes = 0;
    host_fetch_ghosts(a, divisors);
#pragma omp parallel for schedule(dynamic, 4096) reduction(max : changes) num_threads(a->job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        double largest = 0;
        FOR_EACH_ENTRY (entry, csr, row)
            largest = fmax(largest, fabs(csr->value[entry]) / divisors[row] / host_factor(a, divisors, entry));
        const int exponent = largest > 0 ? ilogb(largest) / 2 : 0;
        steps[row] = ldexp(1, exponent);
        changes = changes || exponent != 0;
    }
    for (int32_t row = 0; row < csr->rows; row++)
        divisors[row] *= steps[row];
    return job_max(a->job, changes) != 0;
}

Status equilibrate_symmetrically(HostOperator *a, const RowScales *scales, Equilibration *scaled) {
    enum { MOST_STEPS = 12 }; /* each halves the exponent that is left */
    Job *job = a->job;
    const int32_t rows = a->matrix->rows.count;
    *scaled = (Equilibration){0};
    if (scales->spread <= tolerable_spread * tolerable_spread)
        return LAMINA_OK;
    TRY(job_agree(job, ALLOCATE(&job->error, scaled->row_divisors, 2 * (int64_t)rows)));
    double *divisors = scaled->row_divisors;
    scaled->column_divisors = divisors;
    for (int32_t row = 0; row < rows; row++)
        divisors[row] = 1;
    for (int32_t step = 0; step < MOST_STEPS && take_ruiz_step(a, divisors, divisors + rows);)
        step++;
    return copy_scaled(a, scaled);
}

void equilibration_destroy(Equilibration *scaled) {
    free(scaled->row_divisors);
    free(scaled->matrix.local.value);
    *scaled = (Equilibration){0};
}
