#include "direct/host_solver.h"

#include "base/memory.h"
#include "device/reals.h"
#include "op/matrix.h"
#include "op/reduction.h"

#include <math.h>
#include <string.h>

static Status make_vector(LinOp *op, double **vector) {
    return *vector != NULL ? LAMINA_OK : ALLOCATE(&linop_job(op)->error, *vector, op->request.matrix->rows);
}

Status host_solver_create(LinOp *op, HostSolve *solve) {
    HostSolver *solver = op->state;
    solver->solve = solve;
    TRY(job_agree(linop_job(op), make_vector(op, &solver->d)));
    return job_agree(linop_job(op), make_vector(op, &solver->vectors[0]));
}

void host_solver_destroy(LinOp *op) {
    HostSolver *solver = op->state;
    for (int32_t column = 0; column < MAX_RHS; column++)
        free(solver->vectors[column]);
    free(solver->d);
}

/* Turns r into d, in the units of the device. */
static Status solve_in_place(LinOp *op, double *vector, const ExternalTask *task, Stop *stop) {
    const HostSolver *solver = op->state;
    const Matrix *a = op->request.matrix;
    const double factor = ldexp(linop_output_sign(op), -a->exponent);
    TRY(solver->solve(op, vector, solver->d, task, stop));
    for (int32_t row = 0; row < a->rows; row++)
        vector[row] = factor * solver->d[row];
    return LAMINA_OK;
}

void host_solver_apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    double *vector = ((HostSolver *)op->state)->vectors[0];
    const int32_t rows = op->request.matrix->rows;
    for (int32_t column = 0; column < frame->nrhs; column++) {
        Stop stop = STOP_NONE;
        if (frame_has_stopped(frame, column))
            continue;
        reals_read(frame->device, vector, buffer_column(r, column), rows);
        if (solve_in_place(op, vector, NULL, &stop) != LAMINA_OK) {
            const Error cause = linop_job(op)->error;
            device_fail(frame->device, "an inner solve on the host", cause.message);
        }
        reals_write(frame->device, buffer_column(z, column), vector, rows);
    }
}

Status host_solver_substitute(LinOp *op, double *vector) {
    return solve_in_place(op, vector, NULL, &(Stop){STOP_NONE});
}

Status host_solver_load(LinOp *op, int32_t column, const double *r) {
    HostSolver *solver = op->state;
    TRY(make_vector(op, &solver->vectors[column]));
    memory_copy(solver->vectors[column], r, op->request.matrix->rows * (int64_t)sizeof *r, linop_job(op)->threads);
    return LAMINA_OK;
}

typedef struct Run {
    const SolveTask *task;
    int32_t column;
    int64_t iterations; /* of that one */
    int64_t longest;
    double residuals[MAX_RHS];
    Stop called_off;
} Run;

/* The right-hand side that takes longest is counted. */
static void observe(void *user, double residual, bool latest) {
    Run *run = user;
    run->residuals[run->column] = residual;
    if (++run->iterations > run->longest && run->task->observe != NULL)
        run->task->observe(run->task->user, run->residuals, latest);
    run->longest = larger(run->longest, run->iterations);
}

static bool is_called_off(void *user) {
    Run *run = user;
    if (run->called_off == STOP_NONE && run->task->pause != NULL)
        run->called_off = run->task->pause(run->task->user, run->task->goals);
    return run->called_off != STOP_NONE;
}

Status host_solver_run(LinOp *op, const SolveTask *task) {
    const HostSolver *solver = op->state;
    for (Run run = {.task = task}; run.column < task->nrhs; run.column++) {
        Goal *goal = &task->goals[run.column];
        if (goal->stop != STOP_NONE)
            continue;
        const ExternalTask own = {goal->initial > 0 ? fmin(goal->target / goal->initial, 0.5) : 0.5, task->limit,
                                  observe, &run, is_called_off};
        run.iterations = 0;
        if (run.called_off == STOP_NONE)
            TRY(solve_in_place(op, solver->vectors[run.column], &own, &goal->stop));
        else
            memset(solver->vectors[run.column], 0, (size_t)op->request.matrix->rows * sizeof(double));
        goal->stop = run.called_off != STOP_NONE ? run.called_off : goal->stop;
    }
    return LAMINA_OK;
}

void host_solver_fetch(LinOp *op, int32_t column, double *d) {
    memory_copy(d, ((const HostSolver *)op->state)->vectors[column], op->request.matrix->rows * (int64_t)sizeof *d,
                linop_job(op)->threads);
}
