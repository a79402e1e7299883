/* How many times larger than its residual by rows an error is, as a solve for a random right-hand side shows
 * (statistical condition estimation, after Kenney and Laub). */
#ifndef LAMINA_DRIVER_AMPLIFICATION_H
#define LAMINA_DRIVER_AMPLIFICATION_H

#include "driver/refinement.h"

/* A relative residual that is still within a method's reach on a singular matrix. */
#define NEAR_ROUNDING 1e-13

/* Collective: solves with the refinement's root, unless the solver has the figure for values like these. `pace` is the
 * root's iterations for a digit, or 0 if unknown. */
Status amplification_find(Refinement *refinement, double pace, double *amplification);

/* The solve has failed, or found what may be a null vector. */
static inline bool amplification_may_be_infinite(double amplification) {
    return amplification * NEAR_ROUNDING >= 1;
}

#endif
