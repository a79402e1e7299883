/* Proof that a square system has no solution: rows that sum to zero, where their right-hand sides do not. */
#ifndef LAMINA_DRIVER_RANGE_H
#define LAMINA_DRIVER_RANGE_H

#include "driver/refinement.h"

/* Collective, and a few passes over the matrix. Looks at empty rows, at a saddle point's constraints, and at all rows
 * that prescribe no value. Each open right-hand side that they contradict gets its `outside` and `unreachable`. Returns
 * whether any did, and false without the memory to look. A load that moves a solid as a whole gets `moves_body`
 * instead, which ends its solve. */
bool range_examine(Refinement *refinement);

/* Collective: takes that part out of any right-hand side, and tells whether there was one. */
Status range_project(const Solver *solver, double *values, bool *is_singular);

#endif
