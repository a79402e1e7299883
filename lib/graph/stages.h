/* Whether a real matrix is I x M + a x K, as for the stages of an implicit Runge-Kutta step, from a sample of its rows.
 * Both functions are collective, and give the same on any number of ranks. */
#ifndef LAMINA_GRAPH_STAGES_H
#define LAMINA_GRAPH_STAGES_H

#include "graph/components.h"

/* Whether a row has a multiple of one diffusion stencil in each of these components. */
bool stages_are_shown(const Job *job, const DistMatrix *matrix, Strides strides);

/* Of size 1 if there are none. */
Strides stages_find_strides(const Job *job, const DistMatrix *matrix);

#endif
