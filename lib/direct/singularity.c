/* Iterative refinement on A x = 0 from a random x, with each residual disturbed as rounding the entries of A would. If
 * that drives x to zero, no matrix so near A has a null vector. */
#include "direct/singularity.h"

#include "base/memory.h"
#include "comm/host_vector.h"
#include "sparse/host_operator.h"

#include <float.h>
#include <math.h>

/* The first steps only leave the part of x that falls slowest. */
enum { SETTLING_STEPS = 2, MEASURED_STEPS = 6, VECTORS = 4 };
static const double SLOWEST_CONTRACTION = 0.25; /* a step, on average; a singular matrix gives about 1 */

typedef struct Trial {
    HostOperator host;
    FactorSolve *solve;
    void *user;
    double *vectors;
} Trial;

static Status refine(Trial *trial, bool *singular) {
    const Job *job = trial->host.job;
    const Layout *rows = &trial->host.matrix->rows;
    double *const x = trial->vectors, *const r = x + rows->count, *const d = r + rows->count;
    double *const noise = d + rows->count;
    double contraction = 1;
    host_randomize(job, rows, 0, x);
    for (int step = 0; step < SETTLING_STEPS + MEASURED_STEPS; step++) {
        host_multiply_magnitudes(&trial->host, x, d);
        host_randomize(job, rows, (uint64_t)step + 1, noise);
        for (int32_t row = 0; row < rows->count; row++)
            noise[row] *= DBL_EPSILON * d[row];
        (void)host_residual_accurate(&trial->host, noise, x, r);
        bool finite = false;
        TRY(trial->solve(trial->user, r, d, &finite));
        host_add_multiple(job, x, x, 1, d, rows->count);
        const double size = host_norms(job, x, rows->count).largest;
        *singular = !finite || !isfinite(size);
        if (*singular || !isnormal(size))
            return LAMINA_OK;
        host_scale(job, x, 1 / size, rows->count);
        contraction *= step < SETTLING_STEPS ? 1 : size;
    }
    *singular = contraction > pow(SLOWEST_CONTRACTION, MEASURED_STEPS);
    return LAMINA_OK;
}

static Status run_trial(Job *job, const DistMatrix *matrix, Trial *trial, bool *singular) {
    TRY(host_operator_create(job, matrix, &trial->host));
    TRY(job_agree(job, ALLOCATE(&job->error, trial->vectors, VECTORS * (int64_t)matrix->rows.count)));
    return refine(trial, singular);
}

Status singularity_test(Job *job, const DistMatrix *matrix, FactorSolve *solve, void *user, bool *singular) {
    Trial trial = {.solve = solve, .user = user};
    const Status status = run_trial(job, matrix, &trial, singular);
    free(trial.vectors);
    host_operator_destroy(&trial.host);
    return status;
}
