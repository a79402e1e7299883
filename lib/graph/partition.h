/* Choosing a rank for each row of a square matrix. The rows of a node stay together. Every function is collective. */
#ifndef LAMINA_GRAPH_PARTITION_H
#define LAMINA_GRAPH_PARTITION_H

#include "graph/node_search.h"
#include "sparse/host_operator.h"
#include "sparse/upload.h"

typedef struct PartitionRequest {
    HostOperator *a;
    Upload *upload;        /* which then holds its rows */
    int32_t parts;         /* as many as the ranks, unless another job is modelled */
    int32_t node_rows;     /* no rank cuts a node */
    const double *weights; /* part r's share of the nonzeros follows weights[r % weight_count] */
    int64_t weight_count;
    const NodeGroups *groups; /* with node_rows 1, for nodes that lie anywhere; else NULL */
} PartitionRequest;

/* Consecutive rows, in the order that they have. A group weighs where its leader lies. */
void partition_by_rows(const Job *job, const PartitionRequest *request, int32_t *owner);

/* After that: each row joins the leader of its group. */
Status partition_join_groups(Job *job, const PartitionRequest *request, int32_t *owner);

/* Local: the same for nodes of so many consecutive rows. One that lies on several ranks goes to the first of them. With
 * a `diagonal` that is not 0, rows are left alone whose own is far smaller or opposed, as a constraint's is. */
void partition_join_cut_nodes(const DistMatrix *matrix, int32_t node_rows, double diagonal, int32_t *owner);

/* Local: the nodes that are gathered into a cluster, before a job of `ranks` cuts their graph into `parts`. */
int32_t partition_cluster_nodes(int64_t nodes, int64_t parts, int ranks);

/* Local: the rank of this job that takes a part. */
static inline int32_t partition_holder(const Job *job, const PartitionRequest *request, int32_t part) {
    return (int32_t)((int64_t)part * job->ranks / request->parts);
}

bool partition_has_graphs(const Job *job);

/* Parts with few nonzeros between them. `position` gets that of each row's cluster, in an order that goes part by part,
 * and breadth first through each. */
Status partition_by_graph(Job *job, const PartitionRequest *request, int32_t *owner, int32_t *position);

#endif
