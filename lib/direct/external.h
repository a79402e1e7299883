/* The solvers that come through the PETSc module: MUMPS, and whatever PETSc's options name. They run on the host.
 * Every function is collective, and gives the same status on every rank. */
#ifndef LAMINA_DIRECT_EXTERNAL_H
#define LAMINA_DIRECT_EXTERNAL_H

#include "direct/petsc/module.h"

typedef struct External External;

/* On every rank. It does not load PETSc. */
bool external_is_installed(Job *job);

/* Copies a square matrix. With `options` NULL it is for the direct solver, of which this runs only the analysis; else
 * this sets up PETSc's solver. `matrix` must last as long as `*external`, which is NULL after a failure. */
Status external_create(Job *job, const DistMatrix *matrix, bool symmetric, const char *options, External **external);
/* Accepts NULL. */
void external_destroy(External *external);

/* Local. Of the factorisation, from a quick analysis. The first solve may find a cheaper order, and delayed pivots
 * add to it. Zero for any other solver. */
ExternalCost external_cost(const External *external);

/* For the direct solver, unless it has been done. */
Status external_factorise(External *external);

/* d from A d = r, starting from d = 0. The direct solver factorises on first use, counts as one iteration and stops
 * with STOP_CONVERGED, whatever the residual. A solver that fails to converge gives LAMINA_OK and another `*stop`. d is
 * always finite. */
Status external_solve(External *external, const double *r, double *d, const ExternalTask *task, Stop *stop);

/* Local. Of PETSc's preconditioner: "lu", "ldlt", "gamg" and so on. */
const char *external_name(const External *external);

#endif
