/* A square matrix's nodes in clusters, which are cells that span the ranks. Their graph is small enough to be
 * ordered and partitioned on the hosts. A function that returns a status is collective. */
#ifndef LAMINA_GRAPH_CLUSTERS_H
#define LAMINA_GRAPH_CLUSTERS_H

#include "sparse/matrix.h"
#include "sparse/par_csr.h"

typedef struct ClusterRequest {
    Engine *engine;
    ParCsr *a;
    const Csr *csr;        /* the same on the host */
    const int32_t *leader; /* on the engine: the column that stands for each row's node; NULL where a node is a row */
    int32_t node_rows;     /* as a rule */
    int32_t nodes;         /* of a cluster, on average. With 1 the graph is the nodes' own, and nothing is sampled. */
} ClusterRequest;

typedef struct Clusters {
    int32_t *of_rows; /* on the engine */
    /* Symmetric. From a sample of the rows, the diagonal counts a cluster's nonzeros, and the rest the rows of one that
     * reach the other. */
    DistMatrix graph;
} Clusters;

/* The caller destroys `clusters`, also after a failure. */
Status clusters_create(const ClusterRequest *request, Clusters *clusters);
void clusters_destroy(Engine *engine, Clusters *clusters);

typedef struct ClusterLabels {
    const int32_t *of_clusters; /* for the graph's rows */
    const int32_t *part_begin;  /* the labels of a part are consecutive */
    int32_t parts;
} ClusterLabels;

/* Gives each row the label that its cluster has, or a neighbour's where that smooths the parts' outlines, and the part
 * of that label. */
Status clusters_hand_down(const ClusterRequest *request, const Clusters *clusters, ClusterLabels labels,
                          int32_t *of_rows, int32_t *part);

#endif
