/* Whether a square matrix has nodes of several unknowns, in any numbering, from a few dozen of its rows. */
#ifndef LAMINA_GRAPH_NODE_SAMPLE_H
#define LAMINA_GRAPH_NODE_SAMPLE_H

#include "base/job.h"
#include "sparse/matrix.h"

typedef struct NodeSample {
    int32_t block_size; /* the unknowns of most nodes; 1 for a scalar problem */
    bool is_apart;      /* many nodes' unknowns are not side by side */
    bool is_shifted;    /* or they are, but do not begin at multiples of the size */
    bool is_aligned;    /* each rank's rows are whole nodes of that size, one after another */
} NodeSample;

/* Collective. The block size is the same on any number of ranks. */
Status node_sample_take(Job *job, const DistMatrix *matrix, NodeSample *sample);

#endif
