/* How near one another the columns of neighbouring rows lie, and an order of a rank's rows that brings them nearer. */
#ifndef LAMINA_GRAPH_LOCALITY_H
#define LAMINA_GRAPH_LOCALITY_H

#include "sparse/renumbering.h"

/* Over a sample of slices, the cache lines of x that one reads for each of its nonzeros: near 1 if it is scattered. */
double locality_lines_per_entry(const Csr *csr);

/* Puts the nodes, which are `side` places of the permutation in turn, into Cuthill and McKee's breadth-first order. */
Status locality_order(Job *job, const Csr *csr, int32_t side, const Permutation *permutation);

#endif
