/* Why a column is not solved, and whether more work could solve it. A method gives its own reason for stopping, and
 * here that is held against the true residual. explain.h finds the words. */
#ifndef LAMINA_SOLVER_DIAGNOSIS_H
#define LAMINA_SOLVER_DIAGNOSIS_H

#include "driver/refinement.h"

/* Collective: replaces the method's stop, with STOP_NONE if the column is to have another round. `before` is what
 * the round had to beat, and `krylov` is NULL for an external method. */
void diagnosis_after_round(Refinement *refinement, const Krylov *krylov, Column *column, const Check *before);

/* Once a plan has ended: gives every column its last word. */
void diagnosis_conclude(Refinement *refinement);

/* Whether any method could still do better. */
bool column_is_open(const Column *column);
/* The rows sum to zero, and b does not. */
bool column_has_no_solution(const Column *column);
/* Whether b is orthogonal to the columns of a rectangular matrix. */
bool column_is_orthogonal(const Refinement *refinement, const Column *column);
/* Whether x would lie near either end of the range of doubles. */
bool column_is_out_of_range(const Refinement *refinement, const Column *column);

#endif
