/* When `auto` goes straight to a direct solve. Both functions are collective. */
#ifndef LAMINA_AUTO_DIRECT_RULE_H
#define LAMINA_AUTO_DIRECT_RULE_H

#include "auto/candidate.h"
#include "auto/problem.h"

/* The place of the direct solver among the candidates, if it is predicted to beat them all; else 0. */
int32_t direct_place_if_first(const Problem *problem, const Candidates *candidates);

/* Logs the library that is missing, if it would have saved much. */
void direct_name_missing(const Problem *problem, const Candidates *candidates);

/* Collective: the direct candidate, where its fill is worth estimating before any other is set up; or NULL. */
const Candidate *direct_to_estimate(const Problem *problem, const Candidates *candidates);

/* Local: whether `auto` has factorised the matrix as a narrow band, which costs less than examining it again would. */
bool direct_has_band(const Problem *problem);

/* Collective: whether the direct solver's factors should become a preconditioner, which new values can keep. */
bool direct_keeps_factors(const Problem *problem);

#endif
