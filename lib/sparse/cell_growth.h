/* Cells: the nodes of a graph that are nearest to each of some scattered seeds. They are the same on any engine and any
 * number of threads. Patches and partitions are both made of them. */
#ifndef LAMINA_SPARSE_CELL_GROWTH_H
#define LAMINA_SPARSE_CELL_GROWTH_H

#include "sparse/par_csr.h"

/* `with` has the graph and the spacing, and gets `cell`, which the caller frees. With the graph's matrix as `across`
 * it is collective: cells then span the ranks, have global numbers and cover the ghosts. Returns their count. A failure
 * stays in the engine. */
int32_t cells_grow(Engine *engine, ParCsr *across, CellSearch *with);

#endif
