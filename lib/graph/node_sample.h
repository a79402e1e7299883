/* Whether a square matrix has nodes of several unknowns, in any numbering, from a few dozen of its rows. */
#ifndef LAMINA_GRAPH_NODE_SAMPLE_H
#define LAMINA_GRAPH_NODE_SAMPLE_H

#include "graph/saddle_point.h"

typedef struct NodeSample {
    int32_t block_size; /* the unknowns of most nodes; 1 for a scalar problem */
    bool is_apart;      /* many nodes' unknowns are not side by side */
    bool is_shifted;    /* or they are, but do not begin at multiples of the size */
    bool is_aligned;    /* each rank's rows are whole nodes of that size, one after another */
    bool is_akin;       /* so many zeros were dropped that a node's rows differ in about half of their columns */
} NodeSample;

/* Collective. The block size is the same on any number of ranks. With `constraints`, which may be NULL, the nodes are
 * those of a saddle point's other unknowns. */
Status node_sample_take(Job *job, const DistMatrix *matrix, const ConstraintTest *constraints, NodeSample *sample);

#endif
