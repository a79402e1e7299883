/* Whether right-hand sides are better solved together or in turn. Everything is collective. */
#ifndef LAMINA_AUTO_BATCHING_H
#define LAMINA_AUTO_BATCHING_H

#include "auto/problem.h"

/* Whether a CPU's SpMM of so many takes far less than their SpMVs. */
bool batching_shares_spmv(const Problem *problem, int32_t nrhs);

bool batching_pays(const Problem *problem, const OpSpec *spec, int32_t nrhs);

#endif
