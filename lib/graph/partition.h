/* Choosing a rank for each row of a square matrix. The rows of a node stay together. Every function is collective. */
#ifndef LAMINA_GRAPH_PARTITION_H
#define LAMINA_GRAPH_PARTITION_H

#include "sparse/host_operator.h"

typedef struct PartitionRequest {
    HostOperator *a;
    bool symmetric;
    int32_t node_rows;     /* no rank cuts a node */
    const double *weights; /* rank r's share of the nonzeros follows weights[r % weight_count] */
    int64_t weight_count;
} PartitionRequest;

/* Consecutive rows, in the order that they have. */
void partition_by_rows(const Job *job, const PartitionRequest *request, int32_t *owner);

/* Local: whether the matrix is so large that its nodes are first gathered into clusters. */
bool partition_clusters_first(const Job *job, const DistMatrix *matrix, int32_t node_rows);

bool partition_has_graphs(const Job *job);

/* Parts with few nonzeros between them. */
Status partition_by_graph(Job *job, const PartitionRequest *request, int32_t *owner);

#endif
