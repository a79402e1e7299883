/* A weighted matching of a square matrix's rows with its columns, across ranks. */
#ifndef LAMINA_GRAPH_AUCTION_H
#define LAMINA_GRAPH_AUCTION_H

#include "sparse/host_operator.h"

/* Collective: gives each of the rank's columns a different global row, with a product of their magnitudes that is near
 * the largest. Columns that find none within a bound on the work get the spare rows. */
Status auction_match(const HostOperator *host, int64_t *row_of);

#endif
