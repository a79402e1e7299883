/* Choosing a rank for each row of a square matrix. The rows of a node stay together. Every function is collective. */
#ifndef LAMINA_GRAPH_PARTITION_H
#define LAMINA_GRAPH_PARTITION_H

#include "graph/node_search.h"
#include "sparse/host_operator.h"

typedef struct PartitionRequest {
    HostOperator *a;
    bool symmetric;
    int32_t node_rows;     /* no rank cuts a node */
    const double *weights; /* rank r's share of the nonzeros follows weights[r % weight_count] */
    int64_t weight_count;
    const NodeGroups *groups; /* with node_rows 1, for nodes that lie anywhere; else NULL */
} PartitionRequest;

/* Consecutive rows, in the order that they have. A group weighs where its leader lies. */
void partition_by_rows(const Job *job, const PartitionRequest *request, int32_t *owner);

/* After either way to partition: each row joins the leader of its group. */
Status partition_join_groups(Job *job, const PartitionRequest *request, int32_t *owner);

/* Local: the same for nodes of so many consecutive rows. One that lies on several ranks goes to the first of them. With
 * a `diagonal` that is not 0, rows are left alone whose own is far smaller or opposed, as a constraint's is. */
void partition_join_cut_nodes(const DistMatrix *matrix, int32_t node_rows, double diagonal, int32_t *owner);

/* Local: whether the matrix is so large that its nodes are first gathered into clusters. */
bool partition_clusters_first(const Job *job, const DistMatrix *matrix, int32_t node_rows);

bool partition_has_graphs(const Job *job);

/* Parts with few nonzeros between them. */
Status partition_by_graph(Job *job, const PartitionRequest *request, int32_t *owner);

#endif
