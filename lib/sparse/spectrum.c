#include "sparse/spectrum.h"

#include "base/tridiagonal.h"

#include <math.h>

/* Lanczos's estimate comes from below. */
static const double margin = 1.1;

static double tallied(Engine *engine, SetupLaunch launch) {
    uint64_t sum = engine_tally(engine, launch).sum;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, engine->job->comm);
    return (double)(int64_t)sum / TALLY_UNITS;
}

/* It stops as soon as the estimate nears the bound. */
static Status run_lanczos(Engine *engine, ParCsr *a, Lanczos *with, int32_t steps, double *lambda_max) {
    const int32_t block_size = a->rows.height, rows = a->rows.count * block_size;
    Tridiagonal t = {0};
    double estimate = 0;
    engine_run(engine, SETUP(lanczos_start, rows, *with));
    for (double beta = 0; t.rows < steps && estimate < 0.87 * *lambda_max;) {
        TRY(par_csr_share(engine, a, with->current, (size_t)block_size * sizeof *with->current));
        const double alpha = tallied(engine, SETUP(lanczos_multiply, rows, *with));
        t.squares[t.rows] = beta * beta;
        t.diagonal[t.rows++] = alpha;
        estimate = margin * tridiagonal_largest_eigenvalue(&t);
        with->factor = alpha;
        beta = sqrt(tallied(engine, SETUP(lanczos_subtract, rows, *with)));
        if (!(beta > 1e-3))
            break;
        *with = (Lanczos){with->a,       with->inverse, with->first_row,   with->other,
                          with->current, 1 / beta,      beta * with->scale};
    }
    *lambda_max = t.rows == steps ? fmin(*lambda_max, fmax(estimate, 1)) : *lambda_max;
    return LAMINA_OK;
}

Status spectrum_estimate(Engine *engine, ParCsr *a, const double *inverse_diagonal, int32_t steps, double *lambda_max) {
    const int32_t block_size = a->rows.height;
    Lanczos with = {.a = a->rows,
                    .inverse = inverse_diagonal,
                    .first_row = a->columns->first * block_size,
                    .scale = 1 / sqrt((double)(a->columns->total * block_size))};
    NEW_ARRAY(engine, with.current, (int64_t)par_csr_columns(a) * block_size);
    NEW_ARRAY(engine, with.other, (int64_t)par_csr_columns(a) * block_size);
    TRY(run_lanczos(engine, a, &with, steps, lambda_max));
    engine_free(engine, with.current);
    engine_free(engine, with.other);
    return engine_agree(engine);
}
