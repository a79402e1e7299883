/* What the solvers that take their vectors on the host share. They solve for one right-hand side after another. */
#ifndef LAMINA_DIRECT_HOST_SOLVER_H
#define LAMINA_DIRECT_HOST_SOLVER_H

#include "direct/petsc/module.h"
#include "op/linop.h"

/* d from A d = r, in the user's units. `task` is NULL where the operator is applied as a preconditioner. */
typedef Status HostSolve(LinOp *op, const double *r, double *d, const ExternalTask *task, Stop *stop);

/* The first member of an operator's state. */
typedef struct HostSolver {
    HostSolve *solve;
    double *vectors[MAX_RHS]; /* each r, and then its d; made when first needed */
    double *d;
} HostSolver;

Status host_solver_create(LinOp *op, HostSolve *solve);
void host_solver_destroy(LinOp *op);

/* For a LinOpType and its SolverSteps. */
void host_solver_apply(LinOp *op, Frame *frame, Buffer z, Buffer r);
Status host_solver_load(LinOp *op, int32_t column, const double *r);
Status host_solver_run(LinOp *op, const SolveTask *task);
Status host_solver_substitute(LinOp *op, double *vector);
void host_solver_fetch(LinOp *op, int32_t column, double *d);

#endif
