/* Making a solver's tree of operators from a spec, and keeping what the next one can use. Every function is collective.
 */
#ifndef LAMINA_DRIVER_TREE_H
#define LAMINA_DRIVER_TREE_H

#include "driver/solver.h"

/* Takes the system's matrix, with its transpose if it is rectangular. */
Status tree_take_matrix(Solver *solver);
/* Before that matrix changes. */
void tree_drop_matrix(Solver *solver);
void tree_destroy(Solver *solver);

/* Unless that has been done: opens the devices, and puts the matrix there. */
Status tree_open_devices(Solver *solver);

/* Sets up a solver for so many right-hand sides at once. `*root` lasts until another is set up in its place, on the
 * devices or on the host. Of a direct solver only the analysis is run. */
Status tree_prepare(Solver *solver, const OpSpec *spec, int32_t nrhs, LinOp **root);

/* Local: whether that is the iterative solver which it has, if perhaps from earlier values. */
bool tree_holds(const Tree *tree, const OpSpec *spec, int32_t nrhs);

/* The iterative solver that is set up keeps its preconditioner, and multiplies by `a`, which shares the vectors of the
 * tree's matrix. That lasts until another is set up, or the tree drops its matrix. */
Status tree_multiply_by(Solver *solver, Matrix *a);

/* Lowers `*nrhs` until the vectors of this Krylov method fit beside the preconditioner that is set up. */
Status tree_fit_nrhs(Solver *solver, const OpSpec *spec, int32_t *nrhs);

#endif
