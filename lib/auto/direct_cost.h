/* What a direct solve costs, in the seconds of cost.h. Until the solver has been created, the fill follows from how the
 * graph grows; then from a sample of its dissection. Every function is collective. */
#ifndef LAMINA_AUTO_DIRECT_COST_H
#define LAMINA_AUTO_DIRECT_COST_H

#include "auto/problem.h"
#include "direct/library.h"

/* Whether rank 0's device does, and whether some library can factorise here. */
bool direct_suits_cudss(const Problem *problem);
bool direct_is_available(const Problem *problem);

/* That of creating the solver, which estimates the fill. */
double direct_cost_of_estimate(const Problem *problem);

/* Infinite where the factors would not fit. The first is with the best library that there is. */
double direct_cost(const Problem *problem, int32_t nrhs);
double direct_cost_with(const Problem *problem, LibraryKind kind, int32_t nrhs);

/* Local: of one solve with the factors that the problem has. */
double direct_cost_of_substitution(const Problem *problem);

#endif
