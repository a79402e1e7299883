/* Dividing a mesh into compact patches, from its graph alone. */
#ifndef LAMINA_SPARSE_TILES_CELLS_H
#define LAMINA_SPARSE_TILES_CELLS_H

#include "device/engine.h"

/* Local: gives each node of `graph`, whose columns count `block_size` for a node, a patch of at most `most_nodes`, in
 * an array on the engine. Neighbouring patches have nearby numbers. Returns their count, or 0 for a graph that is no
 * mesh.
 */
int32_t cells_find_patches(Engine *engine, Rows graph, int32_t block_size, int32_t most_nodes, int32_t *patch);

#endif
