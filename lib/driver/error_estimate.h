/* The error that a small residual may hide. Where b is about as large as |A| |x|, it is made of the matrix's stiffest
 * modes, and a method can meet the tolerance without having met the others. Every function that takes a changeable
 * `refinement` is collective. */
#ifndef LAMINA_DRIVER_ERROR_ESTIMATE_H
#define LAMINA_DRIVER_ERROR_ESTIMATE_H

#include "driver/refinement.h"

/* Whether that is to be feared of a solved right-hand side. */
bool error_estimate_is_due(const Refinement *refinement);

/* Tightens the target of each one whose error may be large, which is then not solved. The root has made `iterations`,
 * perhaps none, since the relative residual was `initial`. */
Status error_estimate_apply(Refinement *refinement, int64_t iterations, double initial);

/* After the root has run: gives each right-hand side its earlier x and target, where the matrix has proved singular. */
void error_estimate_withdraw(Refinement *refinement);

#endif
