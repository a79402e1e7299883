#include "sparse/equilibration.h"

#include "base/memory.h"
#include "sparse/symmetrisation.h"

#include <math.h>

/* Krylov methods bear residuals whose entries are weighted this unevenly. */
static const double tolerable_spread = 1e4;

bool equilibration_is_needed(const RowScales *scales) {
    return fmax(scales->spread, scales->norm) > tolerable_spread;
}

static void defer_scaled(HostOperator *a, Equilibration *scaled) {
    scaled->derivation = (Derivation){.row_divisors = scaled->row_divisors, .column_divisors = scaled->column_divisors};
    host_operator_revalue(a, &scaled->derivation, &scaled->matrix, &scaled->host);
}

static Status sum_couplings(HostOperator *a, Upload *upload, double *sums) {
    const Csr *csr = &a->matrix->local;
    Engine *engine = &upload->engine;
    upload_hold(upload, a->job, csr);
    Scaling with = {upload->rows, .block_size = dist_matrix_rows_per_unknown(a->matrix)};
    NEW_ARRAY(engine, with.to, csr->rows);
    engine_run(engine, SETUP(sum_couplings, csr->rows, with));
    engine_read(engine, sums, with.to, csr->rows * (int64_t)sizeof *sums);
    engine_free(engine, with.to);
    return engine_agree(engine);
}

/* The divisor of a row that is unlike those of a mesh, or else 0. An identity or penalty row all but fixes its unknown,
 * and a dense one far outweighs its largest magnitude. */
static double outlier_divisor(double couplings, double largest) {
    return tolerable_spread * couplings <= largest ? largest : couplings > tolerable_spread * largest ? couplings : 0;
}

/* Where the outliers alone are out of scale, the other rows keep the weights that their discretisation gave them,
 * which multigrid's Galerkin product relies on. */
Status equilibrate_rows(HostOperator *a, const RowScales *scales, Upload *upload, Equilibration *scaled) {
    Job *job = a->job;
    const int32_t rows = a->matrix->rows.count;
    *scaled = (Equilibration){0};
    if (scales->largest == NULL || !equilibration_is_needed(scales))
        return LAMINA_OK;
    TRY(job_agree(job, ALLOCATE(&job->error, scaled->row_divisors, rows)));
    double *divisors = scaled->row_divisors;
    TRY(sum_couplings(a, upload, divisors));
    double most = 0;
    double least = INFINITY;
#pragma omp parallel for reduction(max : most) reduction(min : least) num_threads(job->threads)
    for (int32_t row = 0; row < rows; row++) {
        divisors[row] = outlier_divisor(divisors[row], scales->largest[row]);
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
    defer_scaled(a, scaled);
    return LAMINA_OK;
}

Status equilibrate_to_symmetry(HostOperator *a, Equilibration *scaled) {
    *scaled = (Equilibration){0};
    TRY(symmetrisation_find(a, &scaled->row_divisors));
    if (scaled->row_divisors != NULL)
        defer_scaled(a, scaled);
    return LAMINA_OK;
}

/* `divisors` has an item for each column, and begins as ones. */
static Status take_ruiz_steps(Engine *engine, ParCsr *a, double *divisors) {
    enum { MOST_STEPS = 12 }; /* each halves the exponent that is left */
    const int32_t columns = par_csr_columns(a);
    double *old = engine_upload(engine, divisors, columns, sizeof *old), *next = NEW_ARRAY(engine, next, columns);
    int64_t changes = 1;
    for (int32_t step = 0; step < MOST_STEPS && changes > 0; step++) {
        const Scaling with = {a->rows, old, old, .to = next};
        changes = job_sum(engine->job, (int64_t)engine_tally(engine, SETUP(improve_divisor, a->rows.count, with)).sum);
        next = old;
        old = with.to;
        TRY(par_csr_share(engine, a, old, sizeof *old));
    }
    engine_read(engine, divisors, old, columns * (int64_t)sizeof *old);
    engine_free(engine, old);
    engine_free(engine, next);
    return engine_agree(engine);
}

Status equilibrate_symmetrically(HostOperator *a, double row_spread, Upload *upload, Equilibration *scaled) {
    Job *job = a->job;
    const int32_t columns = a->matrix->local.columns;
    *scaled = (Equilibration){0};
    if (row_spread <= tolerable_spread * tolerable_spread)
        return LAMINA_OK;
    TRY(job_agree(job, ALLOCATE(&job->error, scaled->row_divisors, columns)));
    scaled->column_divisors = scaled->row_divisors;
    for (int32_t column = 0; column < columns; column++)
        scaled->row_divisors[column] = 1;
    ParCsr view = upload_view(upload, job, a->matrix);
    const Status status = take_ruiz_steps(&upload->engine, &view, scaled->row_divisors);
    upload_end_view(upload, &view);
    TRY(status);
    defer_scaled(a, scaled);
    return LAMINA_OK;
}

Status equilibrate_last_field(HostOperator *a, const int32_t *marks, double divisor, Equilibration *scaled) {
    Job *job = a->job;
    const DistMatrix *matrix = a->matrix;
    const int32_t rows = matrix->rows.count;
    const bool has_fields = matrix->field_count > 0;
    const double power = ldexp(1, ilogb(divisor));
    *scaled = (Equilibration){0};
    TRY(job_agree(job, ALLOCATE(&job->error, scaled->row_divisors, matrix->local.columns)));
    TRY(job_agree(job, ALLOCATE(&job->error, scaled->fields, has_fields ? 0 : rows)));
    double *divisors = scaled->row_divisors;
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < rows; row++) {
        divisors[row] = (has_fields ? matrix->fields[row] == matrix->field_count - 1 : marks[row]) ? power : 1;
        if (!has_fields)
            scaled->fields[row] = marks[row];
    }
    host_fetch_ghosts(a, divisors);
    for (int32_t ghost = 0; ghost < dist_matrix_ghosts(matrix); ghost++)
        divisors[rows + ghost] = a->ghosts[ghost];
    scaled->column_divisors = divisors;
    defer_scaled(a, scaled);
    scaled->matrix.fields = has_fields ? matrix->fields : scaled->fields;
    scaled->matrix.field_count = has_fields ? matrix->field_count : 2;
    return LAMINA_OK;
}

void equilibration_destroy(Equilibration *scaled) {
    free(scaled->fields);
    free(scaled->row_divisors);
    free(scaled->matrix.local.value);
    *scaled = (Equilibration){0};
}
