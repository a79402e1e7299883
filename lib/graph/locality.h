/* How near one another the columns of neighbouring rows lie, and an order of a rank's rows that brings them nearer. */
#ifndef LAMINA_GRAPH_LOCALITY_H
#define LAMINA_GRAPH_LOCALITY_H

#include "sparse/csr.h"

/* Over a sample of slices, the cache lines of x that one reads for each of its nonzeros: near 1 if it is scattered. */
double locality_lines_per_entry(const Csr *csr);

/* Cuthill and McKee's breadth-first order, of nodes of `side` rows. Row i becomes row place[i]. */
Status locality_order(Error *error, const Csr *csr, int32_t side, int32_t *place);

#endif
