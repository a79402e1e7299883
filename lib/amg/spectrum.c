/* A stage's diagonal, and the top of the spectrum that its smoother must cover. */
#include "amg/stage.h"

#include "base/tridiagonal.h"

#include <math.h>

/* Lanczos's estimate comes from below. */
static const double margin = 1.1;

static double tallied(Engine *engine, SetupLaunch launch) {
    uint64_t sum = engine_tally(engine, launch).sum;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, engine->job->comm);
    return (double)(int64_t)sum / TALLY_UNITS;
}

/* It stops as soon as the estimate nears the bound in `top`. */
static Status lower_top(Engine *engine, Stage *stage, Lanczos *with) {
    enum { STEPS = 8 };
    const int32_t side = stage->a.rows.height, rows = stage_unknowns(stage);
    Tridiagonal t = {0};
    double estimate = 0;
    engine_run(engine, SETUP(lanczos_start, rows, *with));
    for (double beta = 0; t.rows < STEPS && estimate < 0.87 * stage->top;) {
        TRY(par_csr_share(engine, &stage->a, with->current, (size_t)side * sizeof *with->current));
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
    stage->top = t.rows == STEPS ? fmin(stage->top, fmax(estimate, 1)) : stage->top;
    return LAMINA_OK;
}

Status stage_measure(Engine *engine, bool definite, Stage *stage) {
    const int32_t side = stage->a.rows.height, rows = stage_unknowns(stage);
    Diagonal diagonal = {stage->a.rows, stage->magnitude, stage->magnitude == NULL, !definite, NULL};
    if (diagonal.sets_magnitude)
        diagonal.magnitude = NEW_ARRAY(engine, stage->magnitude, rows);
    diagonal.inverse = NEW_ARRAY(engine, stage->inverse_diagonal, rows);
    const Tally bound = engine_tally(engine, SETUP(invert_diagonal, rows, diagonal));
    stage->top = fmax((double)job_max(engine->job, (int64_t)bound.most) / 1024, 1);
    if (!definite || (diagonal.sets_magnitude && stage->top < 2.01))
        return engine_agree(engine);
    Lanczos with = {.a = stage->a.rows,
                    .inverse = stage->inverse_diagonal,
                    .first_row = stage->nodes.first * side,
                    .scale = 1 / sqrt((double)(stage->nodes.total * side))};
    NEW_ARRAY(engine, with.current, (int64_t)par_csr_columns(&stage->a) * side);
    NEW_ARRAY(engine, with.other, (int64_t)par_csr_columns(&stage->a) * side);
    TRY(lower_top(engine, stage, &with));
    engine_free(engine, with.current);
    engine_free(engine, with.other);
    return engine_agree(engine);
}
