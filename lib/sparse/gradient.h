/* The discrete gradient of edge elements as a matrix of the set-up. */
#ifndef LAMINA_SPARSE_GRADIENT_H
#define LAMINA_SPARSE_GRADIENT_H

#include "sparse/matrix.h"
#include "sparse/par_csr.h"

/* Collective. Its rows are the rank's `edges`, and its columns the `vertices` that some edge has, in the order of their
 * first edges and on those edges' ranks. The caller destroys both, also after a failure. */
Status gradient_create(Engine *engine, const Edges *edges, Layout *vertices, ParCsr *gradient);

#endif
