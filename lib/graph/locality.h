/* How near one another the columns of neighbouring rows lie, and an order of a rank's rows that brings them nearer. */
#ifndef LAMINA_GRAPH_LOCALITY_H
#define LAMINA_GRAPH_LOCALITY_H

#include "sparse/renumbering.h"

/* Over a sample of slices, the cache lines of x that one reads for each of its nonzeros: near 1 if it is scattered. */
double locality_lines_per_entry(const Csr *csr);

/* Local: puts the nodes, which are `block_size` places of the permutation in turn, into Cuthill and McKee's
 * breadth-first order. That is the same on any engine. `rows` are those of `csr` there. After a failure, which stays in
 * the engine, the permutation is as it was. */
void locality_order(Engine *engine, Rows rows, const Csr *csr, int32_t block_size, const Permutation *permutation);

#endif
