/* An order of each rank's rows in which the unknowns of a node lie side by side, with their components in one order. */
#ifndef LAMINA_GRAPH_NODE_ORDER_H
#define LAMINA_GRAPH_NODE_ORDER_H

#include "graph/saddle_point.h"
#include "sparse/renumbering.h"
#include "sparse/upload.h"

typedef struct NodeOrderRequest {
    HostOperator *a;
    Upload *upload; /* which then holds its rows */
    int32_t block_size;
    bool is_akin;      /* as in a NodeSample */
    bool is_elliptic;  /* so that the values tell the components apart */
    bool pads;         /* a node that lacks unknowns gets padding in their places */
    bool for_locality; /* the nodes are ordered breadth first, and not by their first rows */
    /* Of a saddle point, or NULL. Its constraints are in no node, and come last. */
    const ConstraintTest *constraints;
} NodeOrderRequest;

/* Collective. The caller frees permutation->place, which is NULL if too few of the rows form such nodes. */
Status node_order_create(const NodeOrderRequest *request, Permutation *permutation);

#endif
