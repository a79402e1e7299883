/* The caller's own operator, in place of the solver's matrix, which then only serves to precondition. Every function
 * is collective. */
#ifndef LAMINA_DRIVER_MATRIX_FREE_H
#define LAMINA_DRIVER_MATRIX_FREE_H

#include "driver/solver.h"

/* Local: for a solver without a matrix. Returns false if the settings need one. */
bool matrix_free_adapt_settings(Config *config);

/* Before a solve: refuses what cannot run on an operator, and probes its symmetry and its constraints. The caller ends
 * it, also after a failure. */
Status matrix_free_begin(Solver *solver);
/* Local. Returns the failure of the caller's function, if there was one, and else `status`. */
Status matrix_free_end(Solver *solver, Status status);

/* y = A x, in the solver's order. Once the caller's function has failed, y is NaN. */
void matrix_free_multiply(Solver *solver, const double *x, double *y);

/* The same in the user's order, at any time. */
Status matrix_free_call(Job *job, const MatrixFree *given, const double *x, double *y);

/* Estimates the norm of each row from products with random vectors. */
Status matrix_free_estimate_rows(Job *job, const MatrixFree *given, const Layout *rows, double *norms);

#endif
