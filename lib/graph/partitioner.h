/* The Scotch module, loaded on demand. */
#ifndef LAMINA_GRAPH_PARTITIONER_H
#define LAMINA_GRAPH_PARTITIONER_H

#include "graph/scotch/module.h"

#include <stddef.h>

bool partitioner_is_built(void);

/* NULL, with the cause and the cure, if it is unavailable. */
const Partitioner *partitioner_load(char *reason, size_t reason_size);

#endif
