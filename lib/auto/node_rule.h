/* Whether a solve gains from nodes that the user has not declared, and how they are to be found. */
#ifndef LAMINA_AUTO_NODE_RULE_H
#define LAMINA_AUTO_NODE_RULE_H

#include "auto/problem.h"
#include "graph/components.h"

typedef enum NodeRoute {
    ROUTE_NONE,
    ROUTE_KEEP_WHOLE, /* they lie side by side, and only the cuts between ranks could part them */
    ROUTE_SEARCH
} NodeRoute;

typedef struct NodePlan {
    Strides strides; /* to be tried first, unless their size is 1 */
    NodeRoute route;
    int32_t block_size;
    bool is_elliptic; /* this and the rest as in a NodeOrderRequest */
    bool is_akin;
    bool pads;
    bool has_constraints;
    ConstraintTest constraints;
} NodePlan;

/* Collective. `may_pad` is false where a padding row would spoil a null vector. */
NodePlan node_rule_plan(const Problem *problem, bool may_pad, bool for_locality);

#endif
