/* One order of the components for all nodes of two or three unknowns, where the numbering gives none.
 *
 * Inside a solid of one material, the block between two nodes is symmetric if both list their components alike. So the
 * order spreads from one node to its neighbours, first to those where it is clearest. */
#ifndef LAMINA_GRAPH_ORIENTATION_H
#define LAMINA_GRAPH_ORIENTATION_H

#include "base/job.h"
#include "sparse/matrix.h"

/* Collective, for a matrix whose nodes are `node_rows` rows in turn. `orientation` has NOT_ORIENTED or NEVER_ORIENTED
 * for each of the rank's nodes, and the former becomes an orientation wherever one is found. */
Status orientation_spread(Job *job, const DistMatrix *matrix, int32_t *orientation);

#endif
