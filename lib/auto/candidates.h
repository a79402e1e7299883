/* What to try, and in what order. Only lib/auto names kinds of method and preconditioner. */
#ifndef LAMINA_AUTO_CANDIDATES_H
#define LAMINA_AUTO_CANDIDATES_H

#include "auto/candidate.h"
#include "auto/problem.h"

/* Collective. The first is the one to start with. Refuses settings that the matrix's shape rules out. */
Status candidates_create(const Problem *problem, int32_t nrhs, Candidates *candidates);

/* Collective: whether that one is a solver that takes no preconditioner. */
bool candidates_start_direct(const Problem *problem);

/* Collective: the one whose preconditioner suits an iteration of the caller's. It is symmetric if the matrix is,
 * unless the settings name a method or a preconditioner that is not. */
Status candidates_choose_preconditioner(const Problem *problem, OpSpec *spec);

/* The rest is local. */

/* Whether those may include multigrid that the settings do not name. */
bool candidates_weigh_multigrid(const Problem *problem);

/* Whether, for some matrix, a candidate has this property of trees. */
bool candidates_may_have(const Config *config, Property property);

/* Notes that a candidate's method has broken down. For CG that shows the matrix to be indefinite. */
void candidates_note_breakdown(Candidates *candidates, const Candidate *broken);

/* Notes that one has stopped gaining. Another method over its preconditioner then waits for all stronger candidates,
 * and over multigrid is not tried. */
void candidates_note_stagnation(Candidates *candidates, const Candidate *stalled);

/* One that, from x = 0, tends to the least-squares solution of a square system, and whether the settings allow it. */
void candidates_for_consistency(const Problem *problem, int32_t nrhs, Candidates *candidates);
bool candidates_may_test_consistency(const Config *config);

bool spec_is_unpreconditioned(const OpSpec *spec);
OpSpec spec_without_preconditioner(const OpSpec *spec);

/* For another operator than the matrix, whose factors then only precondition. */
OpSpec spec_for_other_operator(const OpSpec *spec);

#endif
