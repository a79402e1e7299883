/* Making the solver's copy of a square matrix, with rows on other ranks or in another order. Every function is
 * collective, and after a failure the caller drops the copy. */
#ifndef LAMINA_DRIVER_PERMUTED_COPY_H
#define LAMINA_DRIVER_PERMUTED_COPY_H

#include "driver/solver.h"
#include "graph/node_search.h"

/* The solver works on the user's matrix again. */
void copy_drop(Solver *solver);

/* Of the user's matrix. */
Status copy_move_rows(Solver *solver, Destinations to);

/* Keeps nodes of `node_rows` whole, or `groups` unless that is NULL. Clears `needs_order` where the rows arrive in a
 * locality order. */
Status copy_partition(Solver *solver, int32_t node_rows, const NodeGroups *groups, bool by_graph, bool *needs_order);

/* For a saddle point: keeps the nodes of its first block whole, and the order of each rank's rows. */
Status copy_partition_keeping_nodes(Solver *solver, int32_t block_size, bool by_graph);

/* Turns `permutation` into a locality order of its nodes, and moves nothing. */
Status copy_order_for_locality(Solver *solver, int32_t node_rows, const Permutation *permutation);

/* Each rank's rows, of the copy if there is one. */
Status copy_reorder(Solver *solver, const Permutation *permutation);

/* Partitions and reorders a matrix whose nodes lie side by side. Makes no copy if nothing needs one. */
Status copy_permute(Solver *solver, bool by_graph, bool reorders);

#endif
