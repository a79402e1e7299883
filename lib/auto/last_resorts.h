/* What stands in for a direct solver where there is none: incomplete factors with more fill, on subdomains that overlap
 * more, and then on fewer of them. */
#ifndef LAMINA_AUTO_LAST_RESORTS_H
#define LAMINA_AUTO_LAST_RESORTS_H

#include "auto/candidate.h"
#include "auto/problem.h"

/* Local: adds those that are stronger than `usual`, which is GMRES with `ilu`. Returns the strongest spec. */
OpSpec last_resorts_add_factors(Candidates *candidates, const Problem *problem, OpSpec usual);

/* Collective: cost_of_candidate(), for those too. */
double last_resorts_cost(const Problem *problem, const Candidate *candidate, int32_t nrhs);

#endif
