/* Copying a vector of a square matrix from the user's order to the solver's, and back. Both are collective. */
#ifndef LAMINA_DRIVER_VECTOR_ORDER_H
#define LAMINA_DRIVER_VECTOR_ORDER_H

#include "driver/solver.h"

void solver_order_vector(const Solver *solver, const double *given, double *own);
void solver_restore_vector(const Solver *solver, const double *own, double *given);

#endif
