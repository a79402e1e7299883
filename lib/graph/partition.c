#include "graph/partition.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/module.h"
#include "base/text.h"
#include "graph/clusters.h"
#include "graph/scotch/module.h"
#include "sparse/assembly/row.h"
#include "sparse/transpose.h"

#include <math.h>

static const ModuleRequest scotch = {
    .name = "scotch",
    .symbol = "lamina_partitioner",
    .version = PARTITIONER_VERSION,
    .needs = {"PT-Scotch 7 for the same MPI (Debian: libptscotch-dev)", "the PT-Scotch that it was built with"}};

static double weight_of(const PartitionRequest *request, int rank) {
    return request->weights[rank % request->weight_count];
}

static double total_weight(const Job *job, const PartitionRequest *request) {
    double total = 0;
    for (int rank = 0; rank < job->ranks; rank++)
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
    const int32_t rows = request->a->matrix->rows.count, side = request->node_rows;
    int64_t own = 0;
    for (int32_t row = 0; row < rows; row += side)
        own += load_at(request, row);
    int64_t before = job_sum_before(job, own);
    const double unit = (double)job_sum(job, own) / total_weight(job, request);
    double end = unit * weight_of(request, 0);
    for (int32_t row = 0, rank = 0; row < rows; row += side) {
        const int64_t load = load_at(request, row), middle = before + load / 2;
        while (rank + 1 < job->ranks && (double)middle >= end)
            end += unit * weight_of(request, ++rank);
        for (int32_t k = 0; k < side; k++)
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
    return job_sum(job, module_is_built(scotch.name)) == job->ranks;
}

typedef struct GraphMaker {
    Job *job;
    const PartitionRequest *request;
    Clusters clusters;
    const DistMatrix *matrix; /* the user's, or the clusters' graph */
    int32_t side;
    bool symmetric;
    DistMatrix transposed; /* of a matrix that is not symmetric */
    Graph graph;
    RowEntry *scratch;
    int32_t *shares;
    int32_t *node_owner;
} GraphMaker;

/* Appends the nodes that a node's rows reach. Stored zeros need not be symmetric, so they do not count. */
static int64_t list_neighbours(const DistMatrix *matrix, int32_t side, int32_t node, RowEntry *list) {
    const Csr *csr = &matrix->local;
    int64_t count = 0;
    for (int64_t entry = csr->row_begin[(int64_t)node * side]; entry < csr->row_begin[(node + 1L) * side]; entry++) {
        const int64_t other = dist_matrix_global_column(matrix, csr->column[entry]) / side;
        if (csr->value[entry] != 0 && other != matrix->rows.first / side + node)
            list[count++] = (RowEntry){other, csr->value[entry]};
    }
    return count;
}

static int64_t node_entries(const DistMatrix *matrix, int32_t side, int32_t node) {
    const int64_t *begin = matrix->local.row_begin;
    return begin != NULL ? begin[(node + 1L) * side] - begin[(int64_t)node * side] : 0;
}

static Status make_graph(GraphMaker *maker) {
    enum { ALL_WEIGHT = 1 << 29, ALL_SHARES = 1 << 20 };
    Job *job = maker->job;
    const PartitionRequest *request = maker->request;
    const DistMatrix *matrix = maker->matrix;
    const bool of_clusters = matrix == &maker->clusters.graph;
    const int32_t side = maker->side, nodes = matrix->rows.count / side;
    Graph *graph = &maker->graph;
    int64_t longest = 0;
    int64_t entries = 0;
    for (int32_t node = 0; node < nodes; node++) {
        const int64_t own = node_entries(matrix, side, node) + node_entries(&maker->transposed, side, node);
        longest = larger(longest, own);
        entries += own;
    }
    TRY(ALLOCATE(&job->error, maker->scratch, 2 * longest));
    TRY(ALLOCATE(&job->error, maker->shares, job->ranks));
    TRY(ALLOCATE(&job->error, maker->node_owner, nodes));
    TRY(ALLOCATE(&job->error, graph->weight, nodes));
    TRY(ALLOCATE_ZEROED(&job->error, graph->begin, nodes + 1));
    TRY(ALLOCATE(&job->error, graph->neighbour, entries));
    if (of_clusters)
        TRY(ALLOCATE(&job->error, graph->edge_weight, entries));
    const double unit = ALL_SHARES / total_weight(job, request);
    for (int rank = 0; rank < job->ranks; rank++)
        maker->shares[rank] = (int32_t)ceil(unit * weight_of(request, rank));
    for (; graph->vertices < nodes; graph->vertices++) {
        const int32_t node = graph->vertices, first = graph->begin[node];
        int64_t count = list_neighbours(matrix, side, node, maker->scratch);
        if (!maker->symmetric)
            count += list_neighbours(&maker->transposed, side, node, maker->scratch + count);
        count = side > 1 || !maker->symmetric ? row_sort_and_sum(maker->scratch, count) : count;
        if (first + count > INT32_MAX)
            break;
        for (int64_t k = 0; k < count; k++)
            graph->neighbour[first + k] = (int32_t)maker->scratch[k].column;
        for (int64_t k = 0; k < count && of_clusters; k++)
            graph->edge_weight[first + k] = (int32_t)maker->scratch[k].value;
        graph->begin[node + 1] = first + (int32_t)count;
        const int64_t load =
            of_clusters ? (int64_t)csr_diagonal(&matrix->local, node) : node_entries(matrix, side, node);
        graph->weight[node] = (int32_t)larger(load / (1 + request->a->matrix->nonzeros / ALL_WEIGHT), 1);
    }
    return LAMINA_OK;
}

bool partition_clusters_first(const Job *job, const DistMatrix *matrix, int32_t node_rows) {
    enum { LEAST_RANK_NODES = 4000 }; /* so that a part has over a hundred */
    return matrix->rows.total / node_rows >= (int64_t)LEAST_RANK_NODES * job->ranks;
}

static Status choose_matrix(GraphMaker *maker) {
    const PartitionRequest *request = maker->request;
    if (partition_clusters_first(maker->job, request->a->matrix, request->node_rows))
        TRY(clusters_create(request->a, request->node_rows, &maker->clusters));
    const bool has_clusters = maker->clusters.graph.rows.total > 0;
    maker->matrix = has_clusters ? &maker->clusters.graph : request->a->matrix;
    maker->side = has_clusters ? 1 : request->node_rows;
    maker->symmetric = has_clusters || request->symmetric;
    return maker->symmetric ? LAMINA_OK : dist_matrix_transpose(maker->job, maker->matrix, &maker->transposed);
}

static Status find_owners(GraphMaker *maker, int32_t *owner) {
    Job *job = maker->job;
    const PartitionRequest *request = maker->request;
    const Layout *rows = &request->a->matrix->rows;
    const Graph *graph = &maker->graph;
    char reason[LAMINA_MESSAGE_SIZE / 2];
    const Partitioner *module = module_load(&scotch, reason, sizeof reason);
    TRY(job_agree(job,
                  module != NULL ? LAMINA_OK : FAIL(&job->error, LAMINA_UNAVAILABLE, "partition graph: %s", reason)));
    TRY(choose_matrix(maker));
    TRY(job_agree(job, make_graph(maker)));
    dist_matrix_destroy(&maker->transposed);
    const bool is_whole = graph->vertices == maker->matrix->rows.count / maker->side;
    if (job_sum(job, is_whole ? graph->begin[graph->vertices] : INT32_MAX) >= INT32_MAX ||
        maker->matrix->rows.total / maker->side > INT32_MAX / 2)
        return FAIL(&job->error, LAMINA_UNAVAILABLE,
                    "partition graph: PT-Scotch holds at most %s nodes or clusters, and twice as many nonzeros between "
                    "them; use "
                    "--partition rows",
                    text_count(INT32_MAX / 2).text);
    TRY(job_agree(
        job, module->partition(job->comm, graph, maker->shares, maker->node_owner)
                 ? LAMINA_OK
                 : FAIL(&job->error, LAMINA_UNAVAILABLE, "partition graph: PT-Scotch failed; use --partition rows")));
    if (maker->matrix == &maker->clusters.graph)
        return clusters_hand_down(request->a, request->node_rows, &maker->clusters, maker->node_owner, owner);
    for (int32_t row = 0; row < rows->count; row++)
        owner[row] = maker->node_owner[row / request->node_rows];
    return LAMINA_OK;
}

Status partition_by_graph(Job *job, const PartitionRequest *request, int32_t *owner) {
    GraphMaker maker = {.job = job, .request = request};
    const Status status = find_owners(&maker, owner);
    dist_matrix_destroy(&maker.transposed);
    clusters_destroy(&maker.clusters);
    free(maker.graph.edge_weight);
    free(maker.graph.begin);
    free(maker.graph.neighbour);
    free(maker.graph.weight);
    free(maker.scratch);
    free(maker.shares);
    free(maker.node_owner);
    return status;
}
