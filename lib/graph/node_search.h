/* Which rows of a square matrix belong to one node: those that are coupled, and have the same columns or nearly so. */
#ifndef LAMINA_GRAPH_NODE_SEARCH_H
#define LAMINA_GRAPH_NODE_SEARCH_H

#include "graph/saddle_point.h"
#include "sparse/par_csr.h"

/* Rows with one leader are a group: a node, a part of one, or several nodes that have the same neighbours. */
typedef struct NodeGroups {
    int32_t *leader;        /* for each row, the column of its group's first row */
    int32_t *size;          /* of that group, as far as the row can tell */
    int32_t *is_constraint; /* for each column, or NULL */
} NodeGroups;

typedef struct NodeRule {
    int32_t block_size;                /* the most rows of a node */
    const ConstraintTest *constraints; /* of a saddle point, which are in no node; or NULL */
    bool across_ranks;
    bool is_akin; /* as in a NodeSample */
} NodeRule;

/* Collective, with `a` a view of `matrix`. The caller destroys `groups`, whose arrays are on the engine, also after a
 * failure. */
Status node_groups_find(Engine *engine, const DistMatrix *matrix, ParCsr *a, NodeRule rule, NodeGroups *groups);
/* Collective: moves the leaders and sizes to the host. */
Status node_groups_download(Engine *engine, int32_t rows, NodeGroups *groups);
void node_groups_destroy(Engine *engine, NodeGroups *groups);

/* Local: the longest row of each row's node, on the engine, for the caller to free; NULL for nodes of one row. */
int32_t *node_leaders_find(Engine *engine, NodePlaces with, int32_t places);

#endif
