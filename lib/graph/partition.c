#include "graph/partition.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "graph/clusters.h"
#include "graph/locality.h"
#include "graph/partitioner.h"

#include <math.h>
#include <string.h>

static double weight_of(const PartitionRequest *request, int rank) {
    return request->weights[rank % request->weight_count];
}

static double total_weight(const PartitionRequest *request) {
    double total = 0;
    for (int rank = 0; rank < request->parts; rank++)
        total += weight_of(request, rank);
    return total;
}

/* Of the node that begins at this row. */
static int64_t load_at(const PartitionRequest *request, int32_t row) {
    const Csr *csr = &request->a->matrix->local;
    const NodeGroups *groups = request->groups;
    if (groups != NULL)
        return groups->leader[row] == row ? (int64_t)groups->size[row] * csr_row_length(csr, row) : 0;
    return csr->row_begin[row + request->node_rows] - csr->row_begin[row];
}

/* A node goes to the rank in whose share its middle nonzero lies. */
void partition_by_rows(const Job *job, const PartitionRequest *request, int32_t *owner) {
    const int32_t rows = request->a->matrix->rows.count, block_size = request->node_rows;
    int64_t own = 0;
    for (int32_t row = 0; row < rows; row += block_size)
        own += load_at(request, row);
    int64_t before = job_sum_before(job, own);
    const double unit = (double)job_sum(job, own) / total_weight(request);
    double end = unit * weight_of(request, 0);
    for (int32_t row = 0, rank = 0; row < rows; row += block_size) {
        const int64_t load = load_at(request, row), middle = before + load / 2;
        while (rank + 1 < request->parts && (double)middle >= end)
            end += unit * weight_of(request, ++rank);
        for (int32_t k = 0; k < block_size; k++)
            owner[row + k] = rank;
        before += load;
    }
}

Status partition_join_groups(Job *job, const PartitionRequest *request, int32_t *owner) {
    const int32_t rows = request->a->matrix->rows.count, *leader = request->groups->leader;
    double *ranks = NULL; /* doubles, so that they travel like x */
    const Status status = job_agree(job, ALLOCATE(&job->error, ranks, rows));
    if (status == LAMINA_OK) {
        for (int32_t row = 0; row < rows; row++)
            ranks[row] = owner[row];
        host_fetch_ghosts(request->a, ranks);
        for (int32_t row = 0; row < rows; row++)
            owner[row] = (int32_t)(leader[row] < rows ? ranks[leader[row]] : request->a->ghosts[leader[row] - rows]);
    }
    free(ranks);
    return status;
}

void partition_join_cut_nodes(const DistMatrix *matrix, int32_t node_rows, double diagonal, int32_t *owner) {
    const Layout *rows = &matrix->rows;
    for (int32_t row = 0; row < rows->count; row++) {
        const int64_t first = rows->first + row - (rows->first + row) % node_rows;
        if (diagonal != 0 && csr_diagonal(&matrix->local, row) / diagonal < 1e-9 &&
            csr_row_length(&matrix->local, row) > 1)
            continue;
        if (first < rows->first || first + node_rows > rows->first + rows->count)
            owner[row] = layout_owner(rows, first);
        else
            owner[row] = owner[first - rows->first];
    }
}

bool partition_has_graphs(const Job *job) {
    return job_sum(job, partitioner_is_built()) == job->ranks;
}

/* All arrays are the engine's, on the host. */
typedef struct Cutter {
    Job *job;
    const PartitionRequest *request;
    Engine *engine;
    ClusterRequest clustering;
    Clusters clusters;
    int32_t *part;       /* of each row of the clusters' graph, as is the next */
    int32_t *position;   /* in the order of all parts */
    int32_t *part_begin; /* in that order */
} Cutter;

static void list_graph(Engine *engine, const DistMatrix *matrix, int64_t nonzeros, Graph *graph) {
    enum { ALL_WEIGHT = 1 << 29 };
    const Csr *csr = &matrix->local;
    const int64_t unit = 1 + nonzeros / ALL_WEIGHT;
    graph->vertices = csr->rows;
    NEW_HOST_ARRAY(engine, graph->begin, (int64_t)csr->rows + 1);
    NEW_HOST_ARRAY(engine, graph->weight, csr->rows);
    NEW_HOST_ARRAY(engine, graph->neighbour, csr_nonzeros(csr));
    NEW_HOST_ARRAY(engine, graph->edge_weight, csr_nonzeros(csr));
    if (!engine_works(engine))
        return;
    int32_t edges = graph->begin[0] = 0;
    for (int32_t row = 0; row < csr->rows; graph->begin[++row] = edges) {
        graph->weight[row] = (int32_t)larger((int64_t)csr_diagonal(csr, row) / unit, 1);
        FOR_EACH_ENTRY (entry, csr, row) {
            graph->neighbour[edges] = (int32_t)dist_matrix_global_column(matrix, csr->column[entry]);
            graph->edge_weight[edges] = (int32_t)csr->value[entry];
            edges += csr->column[entry] != row;
        }
    }
}

static Status cut_clusters(Cutter *cutter, const Partitioner *module) {
    enum { ALL_SHARES = 1 << 20 };
    Job *job = cutter->job;
    Engine *engine = cutter->engine;
    const PartitionRequest *request = cutter->request;
    const DistMatrix *matrix = &cutter->clusters.graph;
    double contacts = 0;
    for (int32_t row = 0; row < matrix->rows.count; row++)
        FOR_EACH_ENTRY (entry, &matrix->local, row)
            contacts += matrix->local.column[entry] != row ? matrix->local.value[entry] : 1;
    if (job_sum(job, (int64_t)contacts) >= INT32_MAX)
        return FAIL(&job->error, LAMINA_UNAVAILABLE,
                    "partition graph: PT-Scotch holds at most %s contacts between clusters; use --partition rows",
                    text_count(INT32_MAX / 2).text);
    Graph graph;
    list_graph(engine, matrix, request->a->matrix->nonzeros, &graph);
    int32_t *shares = NEW_HOST_ARRAY(engine, shares, request->parts);
    const double unit = ALL_SHARES / total_weight(request);
    for (int32_t part = 0; shares != NULL && part < request->parts; part++)
        shares[part] = (int32_t)ceil(unit * weight_of(request, part));
    Status status = engine_agree(engine);
    if (status == LAMINA_OK && !module->partition(job->comm, &graph, request->parts, shares, cutter->part))
        status = FAIL(&job->error, LAMINA_UNAVAILABLE, "partition graph: PT-Scotch failed; use --partition rows");
    ENGINE_FREE_ALL(engine, graph.begin, graph.weight, graph.neighbour, graph.edge_weight, shares);
    return job_agree(job, status);
}

/* `copy` holds the clusters' graph part by part. */
static Status search_parts(Cutter *cutter, Renumbering *copy) {
    Engine *engine = cutter->engine;
    const Layout *rows = &copy->matrix.rows;
    const int32_t count = cutter->clusters.graph.rows.count, *begin = cutter->part_begin;
    int32_t *place = NEW_HOST_ARRAY(engine, place, rows->count), *part = NEW_HOST_ARRAY(engine, part, rows->count);
    double *own = NEW_HOST_ARRAY(engine, own, rows->count), *given = NEW_HOST_ARRAY(engine, given, count);
    TRY(engine_agree(engine));
    for (int32_t row = 0, at = 0; row < rows->count; row++) {
        while (rows->first + row >= begin[at + 1])
            at++;
        place[row] = row;
        part[row] = at;
    }
    Engine host;
    engine_open_host(&host, cutter->job);
    const Csr *graph = &copy->matrix.local;
    locality_order(&host, csr_as_rows(graph), graph, 1, &(Permutation){place, .rows = rows->count});
    int32_t *by_parts = NEW_ARRAY(&host, by_parts, rows->count);
    rows_order_by_group(&host, rows->count, cutter->request->parts, part,
                        (GroupOrder){.tie = place, .place = by_parts});
    for (int32_t row = 0; row < rows->count && engine_works(&host); row++)
        own[row] = (double)(rows->first + by_parts[row]);
    TRY(job_agree(cutter->job, engine_end(&host)));
    renumbering_undo(copy, own, given);
    for (int32_t row = 0; row < count; row++)
        cutter->position[row] = (int32_t)given[row];
    ENGINE_FREE_ALL(engine, place, part, own, given);
    return LAMINA_OK;
}

static Status order_clusters(Cutter *cutter) {
    Job *job = cutter->job;
    const DistMatrix *graph = &cutter->clusters.graph;
    const int32_t parts = cutter->request->parts;
    int32_t *begin = cutter->part_begin, *holder = cutter->position;
    memset(begin, 0, ((size_t)parts + 1) * sizeof *begin);
    for (int32_t row = 0; row < graph->rows.count; row++) {
        begin[cutter->part[row] + 1]++;
        holder[row] = partition_holder(job, cutter->request, cutter->part[row]);
    }
    MPI_Allreduce(MPI_IN_PLACE, begin, parts + 1, MPI_INT32_T, MPI_SUM, job->comm);
    for (int32_t part = 0; part < parts; part++)
        begin[part + 1] += begin[part];
    HostOperator host = {0};
    Renumbering *copy = NULL;
    Status status = job_agree(job, ALLOCATE_ZEROED(&job->error, copy, 1));
    status = status == LAMINA_OK ? host_operator_create(job, graph, &host) : status;
    status = status == LAMINA_OK ? renumbering_create(&host, (Destinations){holder, cutter->part, NULL}, copy) : status;
    status = status == LAMINA_OK ? search_parts(cutter, copy) : status;
    renumbering_free(copy);
    host_operator_destroy(&host);
    return status;
}

/* Larger clusters would save little more time, and fewer would unbalance the parts. A few ranks that model a great many
 * make do with fewer. */
int32_t partition_cluster_nodes(int64_t nodes, int64_t parts, int ranks) {
    enum { PART_CLUSTERS = 250, FEWEST_PART_CLUSTERS = 16, RANK_CLUSTERS = 100000, LEAST_NODES = 4, MOST_NODES = 256 };
    const int64_t size =
        clamp(nodes / ranks / RANK_CLUSTERS, nodes / parts / PART_CLUSTERS, nodes / parts / FEWEST_PART_CLUSTERS);
    return size < LEAST_NODES ? 1 : (int32_t)smaller(size, MOST_NODES);
}

static void describe_clusters(Cutter *cutter, ParCsr *a) {
    const PartitionRequest *request = cutter->request;
    const NodeGroups *groups = request->groups;
    const int32_t rows = a->rows.count;
    int64_t own = groups != NULL ? 0 : rows / request->node_rows;
    for (int32_t row = 0; groups != NULL && row < rows; row++)
        own += groups->leader[row] == row;
    const int64_t nodes = larger(job_sum(cutter->job, own), 1);
    cutter->clustering = (ClusterRequest){
        .engine = cutter->engine,
        .a = a,
        .csr = &request->a->matrix->local,
        .leader = groups != NULL ? engine_upload(cutter->engine, groups->leader, rows, sizeof *groups->leader)
                                 : node_leaders_find(cutter->engine,
                                                     (NodePlaces){a->rows, .block_size = request->node_rows}, rows),
        .node_rows = (int32_t)larger(divide_up(a->columns->total, nodes), 1),
        .nodes = partition_cluster_nodes(nodes, request->parts, cutter->job->ranks)};
}

static Status find_owners(Cutter *cutter, const Partitioner *module, int32_t *owner, int32_t *position) {
    Engine *engine = cutter->engine;
    const int32_t parts = cutter->request->parts;
    const ClusterRequest clustering = cutter->clustering;
    TRY(clusters_create(&clustering, &cutter->clusters));
    const int32_t count = cutter->clusters.graph.rows.count;
    NEW_HOST_ARRAY(engine, cutter->part, count);
    NEW_HOST_ARRAY(engine, cutter->position, count);
    const int32_t *begin = NEW_HOST_ARRAY(engine, cutter->part_begin, (int64_t)parts + 1);
    TRY(cut_clusters(cutter, module));
    TRY(order_clusters(cutter));
    const ClusterLabels labels = {cutter->position, begin, parts};
    return clusters_hand_down(&clustering, &cutter->clusters, labels, position, owner);
}

Status partition_by_graph(Job *job, const PartitionRequest *request, int32_t *owner, int32_t *position) {
    char reason[LAMINA_MESSAGE_SIZE / 2];
    const Partitioner *module = partitioner_load(reason, sizeof reason);
    TRY(job_agree(job,
                  module != NULL ? LAMINA_OK : FAIL(&job->error, LAMINA_UNAVAILABLE, "partition graph: %s", reason)));
    ParCsr view = upload_view(request->upload, job, request->a->matrix);
    Cutter cutter = {.job = job, .request = request, .engine = &request->upload->engine};
    par_csr_borrow_plan(cutter.engine, &view, &request->a->plan);
    describe_clusters(&cutter, &view);
    const Status status = find_owners(&cutter, module, owner, position);
    clusters_destroy(cutter.engine, &cutter.clusters);
    ENGINE_FREE_ALL(cutter.engine, cutter.clustering.leader, cutter.part, cutter.position, cutter.part_begin);
    upload_end_view(request->upload, &view);
    return status;
}
