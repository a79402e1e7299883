/* Complete factors as an operator. */
#include "direct/direct.h"

#include "base/text.h"
#include "direct/augmented.h"
#include "direct/host_solver.h"
#include "op/matrix.h"

#include <string.h>

static const Setting library_setting = {.key = "direct_library",
                                        ONE_OF("auto|cudss|mumps"),
                                        .initial = "auto",
                                        .help = "direct: the library that factorises"};
static const Setting precision_setting = {.key = "direct_precision",
                                          ONE_OF("auto|single|double"),
                                          .initial = "auto",
                                          .help = "direct: the precision of the first factors that are tried"};

typedef struct Direct {
    HostSolver host;
    DirectFactors factors;
    Augmented augmented; /* what it factorises for a rectangular matrix */
} Direct;

static DirectFactors *factors_of(const LinOp *op) {
    return &((Direct *)op->state)->factors;
}

/* A solve counts as one iteration, and ends with STOP_CONVERGED whatever its residual. */
static Status solve(LinOp *op, const double *r, double *d, const ExternalTask *task, Stop *stop) {
    Convergence convergence = {.rtol = task != NULL ? 0.1 * task->rtol : 0};
    TRY(task != NULL ? direct_factors_solve(factors_of(op), r, d, &convergence)
                     : direct_factors_apply(factors_of(op), r, d, &convergence.is_finite));
    *stop = convergence.is_finite ? STOP_CONVERGED : STOP_NOT_FINITE;
    if (task != NULL)
        task->observe(task->user, convergence.residual, true);
    return LAMINA_OK;
}

static Status run(LinOp *op, const SolveTask *task) {
    Direct *direct = op->state;
    const double *open[MAX_RHS];
    int32_t count = 0;
    for (int32_t column = 0; column < task->nrhs; column++)
        if (task->goals[column].stop == STOP_NONE)
            open[count++] = direct->host.vectors[column];
    if (count < 2)
        return host_solver_run(op, task);
    Status status = direct_factors_solve_ahead(&direct->factors, open, count);
    status = status == LAMINA_OK ? host_solver_run(op, task) : status;
    factorisation_forget_ahead(&direct->factors.current);
    return status;
}

static FactorWishes wishes_of(const LinOp *op, bool is_square) {
    const SpecValue library = setting_in(&op->request.spec, &library_setting).name;
    const SpecValue precision = setting_in(&op->request.spec, &precision_setting).name;
    return (FactorWishes){.allows = {[LIBRARY_MUMPS] = strcmp(library.text, "cudss") != 0,
                                     [LIBRARY_CUDSS] = strcmp(library.text, "mumps") != 0},
                          .precision = strcmp(precision.text, "single") == 0   ? FACTORS_SINGLE
                                       : strcmp(precision.text, "double") == 0 ? FACTORS_DOUBLE
                                                                               : FACTORS_AS_THEY_PAY,
                          .is_refined = op->request.is_root && is_square,
                          .is_delicate = !is_square};
}

/* At the root only the estimate is made, which tells whether the factors are worth making. */
static Status take_values(LinOp *op) {
    Direct *direct = op->state;
    Matrix *a = op->request.matrix;
    const bool is_square = a->host->matrix->rows.total == a->host->matrix->columns.total;
    const FactorWishes wishes = wishes_of(op, is_square);
    if (csr_is_deferred(&a->host->matrix->local))
        TRY(host_operator_complete(a->host));
    if (!is_square) {
        const Traits traits = {.shown.symmetric = true, .nearly_symmetric = true};
        augmented_destroy(&direct->augmented);
        TRY(matrix_make_transposed(a));
        TRY(augmented_create(a->host, a->transposed->host, &a->traits, &direct->augmented));
        return direct_factors_take_matrix(&direct->factors, &direct->augmented.host, &traits, linop_device(op),
                                          &wishes);
    }
    TRY(direct_factors_take_matrix(&direct->factors, a->host, &a->traits, linop_device(op), &wishes));
    return op->request.is_root ? LAMINA_OK : direct_factors_make(&direct->factors);
}

/* cuDSS must wait for the device. */
static Status create(LinOp *op) {
    TRY(host_solver_create(op, solve));
    op->is_pending = !op->request.is_root && job_max(linop_job(op), linop_device(op)->context == NULL) != 0 &&
                     library_is_built(linop_job(op), LIBRARY_CUDSS);
    return op->is_pending ? LAMINA_OK : take_values(op);
}

static Status least_squares(LinOp *op, const double *b, double *x, double *y) {
    return augmented_solve(&((Direct *)op->state)->augmented, factors_of(op), b, x, y);
}

static Status substitute(LinOp *op, double *vector) {
    TRY(direct_factors_forgo_refinement(factors_of(op)));
    return host_solver_substitute(op, vector);
}

static const char *preconditioner(const LinOp *op) {
    return direct_factors_name(factors_of(op));
}

static bool has_null_pivots(const LinOp *op) {
    return factors_of(op)->is_singular;
}

const DirectFactors *direct_factors_of(const LinOp *op) {
    return factors_of(op);
}

static Work work(LinOp *op) {
    enum { BYTES_PER_NONZERO = 40 }; /* of the factors, at the pace of a triangular solve */
    const double reals =
        direct_factors_nonzeros(factors_of(op)) * dist_matrix_rows_per_unknown(op->request.matrix->host->matrix);
    return (Work){.spmvs = 1, .bytes = BYTES_PER_NONZERO * reals / linop_job(op)->ranks};
}

static void describe(LinOp *op, Description *description) {
    const Recipe *recipe = &factors_of(op)->recipe;
    text_format(description->detail, sizeof description->detail, "%s%s, by %s", preconditioner(op),
                recipe->is_single ? " in single precision" : "", library_name(recipe->library));
}

static bool shrink(LinOp *op) {
    return direct_factors_leave_gpu(factors_of(op));
}

static void destroy(LinOp *op) {
    Direct *direct = op->state;
    direct_factors_destroy(&direct->factors);
    augmented_destroy(&direct->augmented);
    host_solver_destroy(op);
}

static const SolverSteps steps = {.load = host_solver_load,
                                  .run = run,
                                  .fetch = host_solver_fetch,
                                  .least_squares = least_squares,
                                  .preconditioner = preconditioner,
                                  .breakdown = "a pivot vanished",
                                  .substitute = substitute,
                                  .has_null_pivots = has_null_pivots};

const LinOpType direct_type = {
    .schema = {.name = "direct",
               .roles = ROLE_METHOD | ROLE_PC,
               .properties = PROPERTY_NEEDS_HOST | PROPERTY_TAKES_NO_PC | PROPERTY_STRONG | PROPERTY_LOWERS_ERROR |
                             PROPERTY_LEAST_SQUARES | PROPERTY_COMPLETE_FACTORS,
               .settings = (const Setting *const[]){&library_setting, &precision_setting, NULL}},
    .state_size = sizeof(Direct),
    .takes_deferred = true,
    .create = create,
    .finish = take_values,
    .update = take_values,
    .apply = host_solver_apply,
    .work = work,
    .shrink = shrink,
    .describe = describe,
    .destroy = destroy,
    .solver = &steps};
