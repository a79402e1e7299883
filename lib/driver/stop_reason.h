/* Why a right-hand side is not solved, and whether more work could solve it. A method gives its own reason for
 * stopping, and here that is checked against the true residual. explain.h finds the words. */
#ifndef LAMINA_DRIVER_STOP_REASON_H
#define LAMINA_DRIVER_STOP_REASON_H

#include "driver/refinement.h"

/* Collective: replaces the method's stop, with STOP_NONE if the right-hand side is to have another correction. `before`
 * is what the last one had to beat. */
void stop_reason_revise(Refinement *refinement, Rhs *rhs, const Check *before);

/* Once the candidates have ended: gives every right-hand side its stop reason. */
void stop_reason_conclude(Refinement *refinement);

/* Whether any method could still do better. */
bool rhs_is_open(const Rhs *rhs);
/* The rows sum to zero, and b does not. */
bool rhs_has_no_solution(const Rhs *rhs);

/* Whether a method has found a residual that no x lowers, and none has done much better since. */
bool rhs_seems_inconsistent(const Rhs *rhs);
/* Whether b is orthogonal to the columns of a rectangular matrix. */
bool rhs_is_orthogonal(const Refinement *refinement, const Rhs *rhs);
/* Whether x would lie near either end of the range of doubles. */
bool rhs_is_out_of_range(const Refinement *refinement, const Rhs *rhs);

#endif
