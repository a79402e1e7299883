/* A graph 30 to 250 times smaller than a square matrix's, which is as many times as quick to partition. Both
 * functions are collective. */
#ifndef LAMINA_GRAPH_CLUSTERS_H
#define LAMINA_GRAPH_CLUSTERS_H

#include "sparse/host_operator.h"

typedef struct Clusters {
    double *label; /* each row's cluster: a double, so that it travels like x */
    /* Symmetric. From a sample, the diagonal counts a cluster's nonzeros, and the rest those between two. It has no
     * rows where the nodes do not gather into far fewer clusters. */
    DistMatrix graph;
} Clusters;

/* The caller destroys `clusters`, also after a failure. */
Status clusters_create(HostOperator *a, int32_t node_rows, Clusters *clusters);
void clusters_destroy(Clusters *clusters);

/* Gives each row the part that its cluster has, among those for the graph's rows, or that most of its neighbours' have.
 * It uses up the labels. */
Status clusters_hand_down(HostOperator *a, int32_t node_rows, Clusters *clusters, const int32_t *of_clusters,
                          int32_t *of_rows);

#endif
