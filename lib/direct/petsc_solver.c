/* Whatever PETSc's options name, as an operator. */
#include "base/text.h"
#include "direct/external.h"
#include "direct/host_solver.h"
#include "op/matrix.h"

typedef struct PetscSolver {
    HostSolver host;
    External *external;
} PetscSolver;

/* PETSc's options may replace the tolerance and the limit of an inner iteration. */
static Status solve(LinOp *op, const double *r, double *d, const ExternalTask *task, Stop *stop) {
    const ExternalTask inner = {.rtol = 0.01, .limit = 100};
    return external_solve(((PetscSolver *)op->state)->external, r, d, task != NULL ? task : &inner, stop);
}

static Status create(LinOp *op) {
    const Matrix *a = op->request.matrix;
    TRY(host_solver_create(op, solve));
    return external_create(linop_job(op), a->host->matrix, a->traits.shown.symmetric,
                           op->request.context->config->petsc_options, &((PetscSolver *)op->state)->external);
}

static const char *preconditioner(const LinOp *op) {
    return external_name(((const PetscSolver *)op->state)->external);
}

static Work work(LinOp *op) {
    (void)op;
    return (Work){.spmvs = 1};
}

static void describe(LinOp *op, Description *description) {
    text_format(description->detail, sizeof description->detail, "%s, by PETSc", preconditioner(op));
}

static void destroy(LinOp *op) {
    external_destroy(((PetscSolver *)op->state)->external);
    host_solver_destroy(op);
}

static const SolverSteps steps = {.load = host_solver_load,
                                  .run = host_solver_run,
                                  .fetch = host_solver_fetch,
                                  .preconditioner = preconditioner,
                                  .breakdown = "PETSc says so"};

const LinOpType petsc_type = {.schema = {.name = "petsc",
                                         .roles = ROLE_METHOD,
                                         .properties = PROPERTY_NEEDS_HOST | PROPERTY_TAKES_NO_PC |
                                                       PROPERTY_NONSYMMETRIC | PROPERTY_NONLINEAR |
                                                       PROPERTY_KEEPS_UNITS | PROPERTY_TAKES_PETSC_OPTIONS},
                              .state_size = sizeof(PetscSolver),
                              .create = create,
                              .apply = host_solver_apply,
                              .work = work,
                              .describe = describe,
                              .destroy = destroy,
                              .solver = &steps};
