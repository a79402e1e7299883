/* The error that a small residual may hide. Where b is about as large as |A| |x|, it is made of the matrix's stiffest
 * modes, and a method can meet the tolerance without having met the others. A solve for a random right-hand
 * side, which holds them all, then finds how many times larger than its residual an error is (statistical condition
 * estimation, after Kenney and Laub). Every function is collective. */
#ifndef LAMINA_DRIVER_ERROR_ESTIMATE_H
#define LAMINA_DRIVER_ERROR_ESTIMATE_H

#include "driver/refinement.h"

/* Whether a solved right-hand side has yet to be judged so. */
bool error_estimate_is_due(const Refinement *refinement);

/* Makes that solve with the refinement's root, once for a matrix, and tightens the target of each right-hand side
 * whose error may be large. Those are open again. `pace` is the root's iterations for a digit, or 0 if unknown. */
Status error_estimate_apply(Refinement *refinement, double pace);

/* After the root has run: gives each right-hand side its earlier x and target, where the matrix has proved singular. */
void error_estimate_withdraw(Refinement *refinement);

#endif
