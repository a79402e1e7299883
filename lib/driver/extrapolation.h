/* A better start for a time step. Where each step's change of x has been a combination of the few before it, the same
 * combination foretells the next. It is one more correction, which the residual check keeps only if it gains. Both
 * functions are collective, for a lone right-hand side. */
#ifndef LAMINA_DRIVER_EXTRAPOLATION_H
#define LAMINA_DRIVER_EXTRAPOLATION_H

#include "driver/refinement.h"

/* Before the first method. */
void extrapolation_apply(Refinement *refinement);

/* After the last: notes how far x has come from the caller's guess. */
void extrapolation_note(const Refinement *refinement);

#endif
