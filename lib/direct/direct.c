/* MUMPS, and whatever PETSc's options name, as operators. They run on the host, on one right-hand side after another.
 */
#include "direct/direct.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/reals.h"
#include "direct/augmented.h"
#include "op/matrix.h"
#include "op/reduction.h"

#include <math.h>
#include <string.h>

typedef struct HostSolver {
    External *external;
    Augmented augmented;      /* what it factorises for a rectangular matrix */
    double *vectors[MAX_RHS]; /* each r, and then its d; made when first needed */
    double *d;
} HostSolver;

static Status make_vector(LinOp *op, double **vector) {
    return *vector != NULL ? LAMINA_OK : ALLOCATE(&linop_job(op)->error, *vector, op->request.matrix->rows);
}

static Status create_for_least_squares(LinOp *op) {
    HostSolver *solver = op->state;
    Matrix *a = op->request.matrix;
    TRY(matrix_make_transposed(a));
    TRY(augmented_create(a->host, a->transposed->host, &a->traits, &solver->augmented));
    return external_create(linop_job(op), &solver->augmented.matrix, true, NULL, &solver->external);
}

/* At the root only the analysis is run, which tells whether the factors are worth making. */
static Status create(LinOp *op) {
    HostSolver *solver = op->state;
    Job *job = linop_job(op);
    const Matrix *a = op->request.matrix;
    const bool takes_options = (op->type->schema.properties & PROPERTY_TAKES_PETSC_OPTIONS) != 0;
    if (a->host->matrix->rows.total != a->host->matrix->columns.total)
        return create_for_least_squares(op);
    TRY(job_agree(job, make_vector(op, &solver->d)));
    TRY(job_agree(job, make_vector(op, &solver->vectors[0])));
    TRY(external_create(job, a->host->matrix, a->traits.shown.symmetric,
                        takes_options ? op->request.context->config->petsc_options : NULL, &solver->external));
    return op->request.is_root ? LAMINA_OK : external_factorise(solver->external);
}

/* Turns r into d, in the units of the device. */
static Status solve_in_place(LinOp *op, double *vector, const ExternalTask *task, Stop *stop) {
    const HostSolver *solver = op->state;
    const Matrix *a = op->request.matrix;
    const double sign = linop_output_sign(op);
    TRY(external_solve(solver->external, vector, solver->d, task, stop));
    for (int32_t row = 0; row < a->rows; row++)
        vector[row] = sign * (a->exponent != 0 ? ldexp(solver->d[row], -a->exponent) : solver->d[row]);
    return LAMINA_OK;
}

/* PETSc's options may replace the tolerance and the limit of an inner iteration. */
static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    double *vector = ((HostSolver *)op->state)->vectors[0];
    const int32_t rows = op->request.matrix->rows;
    for (int32_t column = 0; column < frame->nrhs; column++) {
        Stop stop = STOP_NONE;
        if (frame_has_stopped(frame, column))
            continue;
        reals_read(frame->device, vector, buffer_column(r, column), rows);
        if (solve_in_place(op, vector, &(ExternalTask){.rtol = 0.01, .limit = 100}, &stop) != LAMINA_OK) {
            const Error cause = linop_job(op)->error;
            device_fail(frame->device, "an inner solve on the host", cause.message);
        }
        reals_write(frame->device, buffer_column(z, column), vector, rows);
    }
}

static Status load(LinOp *op, int32_t column, const double *r) {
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

static Status run_columns(LinOp *op, const SolveTask *task) {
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

static void fetch(LinOp *op, int32_t column, double *d) {
    memory_copy(d, ((const HostSolver *)op->state)->vectors[column], op->request.matrix->rows * (int64_t)sizeof *d,
                linop_job(op)->threads);
}

static Status least_squares(LinOp *op, const double *b, double *x, double *y) {
    const HostSolver *solver = op->state;
    return augmented_solve(&solver->augmented, solver->external, b, x, y);
}

static const char *preconditioner(const LinOp *op) {
    return external_name(((const HostSolver *)op->state)->external);
}

ExternalCost direct_cost(const LinOp *op) {
    return external_cost(((const HostSolver *)op->state)->external);
}

static Work work(LinOp *op) {
    enum { BYTES_PER_NONZERO = 40 }; /* of the factors, at the pace of a triangular solve */
    return (Work){.spmvs = 1, .bytes = BYTES_PER_NONZERO * direct_cost(op).factor_nonzeros / linop_job(op)->ranks};
}

static void describe(LinOp *op, Description *description) {
    const bool takes_options = (op->type->schema.properties & PROPERTY_TAKES_PETSC_OPTIONS) != 0;
    text_format(description->detail, sizeof description->detail, "%s, by %s", preconditioner(op),
                takes_options ? "PETSc" : "MUMPS");
}

static void destroy(LinOp *op) {
    HostSolver *solver = op->state;
    external_destroy(solver->external);
    augmented_destroy(&solver->augmented);
    for (int32_t column = 0; column < MAX_RHS; column++)
        free(solver->vectors[column]);
    free(solver->d);
}

static const SolverSteps steps = {load, run_columns, fetch, least_squares, preconditioner, "PETSc says so"};

#define HOST_TYPE(type_name, own_roles, own_properties)                                                                \
    {                                                                                                                  \
        .schema = {.name = (type_name),                                                                                \
                   .roles = (own_roles),                                                                               \
                   .properties = PROPERTY_NEEDS_HOST | PROPERTY_TAKES_NO_PC | (own_properties)},                       \
        .state_size = sizeof(HostSolver), .create = create, .apply = apply, .work = work, .describe = describe,        \
        .destroy = destroy, .solver = &steps                                                                           \
    }

const LinOpType direct_type =
    HOST_TYPE("direct", ROLE_METHOD | ROLE_PC, PROPERTY_STRONG | PROPERTY_LOWERS_ERROR | PROPERTY_LEAST_SQUARES);
const LinOpType petsc_type =
    HOST_TYPE("petsc", ROLE_METHOD,
              PROPERTY_NONSYMMETRIC | PROPERTY_NONLINEAR | PROPERTY_KEEPS_UNITS | PROPERTY_TAKES_PETSC_OPTIONS);
