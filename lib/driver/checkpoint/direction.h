/* A running method's state, in terms that hold on any ranks and devices. Both functions are collective.
 *
 * CG's next direction is p = z + d, where z = M (b - A x) and d is beta times the last direction. So x and d are all
 * that it needs to resume. */
#ifndef LAMINA_DRIVER_CHECKPOINT_DIRECTION_H
#define LAMINA_DRIVER_CHECKPOINT_DIRECTION_H

#include "driver/refinement.h"
#include "krylov/method.h"

/* Right-hand side c's x and d, which is zero if there is none. The method goes on undisturbed. */
void direction_capture(Refinement *refinement, Krylov *krylov, int32_t c, const Goal *goal, double *x, double *d);

/* Adds d to the z that right-hand side c's `p` holds at the start of a correction, if it is the d that CG would have
 * there. `scratch` has room for two vectors. */
bool direction_restore(Refinement *refinement, int32_t c, const double *d, Buffer p, double *scratch);

#endif
