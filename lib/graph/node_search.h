/* Which rows of a square matrix belong to one node: those that are coupled, and have the same columns or nearly so. */
#ifndef LAMINA_GRAPH_NODE_SEARCH_H
#define LAMINA_GRAPH_NODE_SEARCH_H

#include "sparse/par_csr.h"

/* Rows with one leader are a group: a node, a part of one, or several nodes that have the same neighbours. */
typedef struct NodeGroups {
    int32_t *leader; /* for each row, the column of its group's first row */
    int32_t *size;   /* of that group, as far as the row can tell */
} NodeGroups;

/* Collective. The caller destroys `groups`, whose arrays are on the engine, also after a failure. */
Status node_groups_find(Engine *engine, ParCsr *a, NodeRule rule, bool across_ranks, NodeGroups *groups);
/* Collective: moves the arrays to the host. */
Status node_groups_download(Engine *engine, int32_t rows, NodeGroups *groups);
void node_groups_destroy(Engine *engine, NodeGroups *groups);

/* Local: the longest row of each row's node, on the engine, for the caller to free; NULL for nodes of one row. */
int32_t *node_leaders_find(Engine *engine, NodePlaces with, int32_t places);

#endif
