#include "driver/permuted_copy.h"

#include "base/memory.h"
#include "graph/locality.h"
#include "graph/nodes.h"
#include "graph/partition.h"

/* Before the copy changes or goes. */
static void release_rows_of_copy(Solver *solver) {
    if (solver->tree.upload.source != &solver->system.given->matrix->local)
        upload_close(&solver->tree.upload);
}

void copy_drop(Solver *solver) {
    release_rows_of_copy(solver);
    renumbering_free(solver->system.renumbering);
    solver->system.renumbering = NULL;
    solver->system.permutation = (lamina_arrangement){0};
    solver->system.host = solver->system.checked = solver->system.given;
}

static Status new_copy(Solver *solver) {
    const Status status = job_agree(solver->job, ALLOCATE_ZEROED(&solver->job->error, solver->system.renumbering, 1));
    return solver->system.renumbering != NULL ? status : LAMINA_UNAVAILABLE;
}

static void use_copy(Solver *solver) {
    solver->system.host = solver->system.checked = &solver->system.renumbering->host;
}

/* The cuts of a file's rows take no notice of the block size that the user gives later. */
static bool cuts_declared_nodes(const Solver *solver) {
    const DistMatrix *matrix = solver->system.given->matrix;
    return job_max(solver->job, matrix->rows.count % larger(matrix->node_rows, 1)) > 0;
}

/* How rows are dealt to the ranks. The arrays have an item for each. */
typedef struct Dealing {
    Solver *solver;
    int32_t node_rows;
    const NodeGroups *groups;
    bool by_graph;
    bool for_locality; /* which a graph's partition gives with no more work, and then this stays set */
    int32_t *owner;
    int32_t *position;
    int32_t *leader;
} Dealing;

static Status choose_owners(void *user) {
    Dealing *dealing = user;
    Solver *solver = dealing->solver;
    Job *job = solver->job;
    const WeightList *list = &solver->config.rank_weights;
    const PartitionRequest request = {solver->system.given,
                                      &solver->tree.upload,
                                      job->ranks,
                                      dealing->node_rows,
                                      list->count > 0 ? list->weight : &(double){1},
                                      larger(list->count, 1),
                                      dealing->groups};
    if (dealing->by_graph)
        return partition_by_graph(job, &request, dealing->owner, dealing->position);
    partition_by_rows(job, &request, dealing->owner);
    return dealing->groups != NULL ? partition_join_groups(job, &request, dealing->owner) : LAMINA_OK;
}

Status copy_move_rows(Solver *solver, Destinations to) {
    TRY(new_copy(solver));
    TRY(renumbering_create(solver->system.given, to, solver->system.renumbering));
    use_copy(solver);
    return LAMINA_OK;
}

/* Groups lie in the upload's engine, and whoever found them makes the second attempt. */
static Status deal_rows(Dealing *dealing, int32_t cut_node_rows, double diagonal) {
    Solver *solver = dealing->solver;
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.given->matrix;
    const NodeGroups *groups = dealing->groups;
    TRY(job_agree(job, ALLOCATE(&job->error, dealing->owner, matrix->rows.count)));
    TRY(job_agree(job, ALLOCATE(&job->error, dealing->position, matrix->rows.count)));
    TRY(groups != NULL ? choose_owners(dealing) : upload_attempt(&solver->tree.upload, job, choose_owners, dealing));
    if (cut_node_rows > 0)
        partition_join_cut_nodes(matrix, cut_node_rows, diagonal, dealing->owner);
    dealing->for_locality = dealing->for_locality && dealing->by_graph && cut_node_rows == 0;
    if (dealing->for_locality && groups != NULL) {
        TRY(job_agree(job, ALLOCATE(&job->error, dealing->leader, matrix->rows.count)));
        for (int32_t row = 0; row < matrix->rows.count; row++)
            dealing->leader[row] = (int32_t)(dist_matrix_global_column(matrix, groups->leader[row]) & INT32_MAX);
    }
    return copy_move_rows(
        solver, (Destinations){dealing->owner, dealing->for_locality ? dealing->position : NULL, dealing->leader});
}

static void dealing_destroy(const Dealing *dealing) {
    free(dealing->owner);
    free(dealing->position);
    free(dealing->leader);
}

Status copy_partition(Solver *solver, int32_t node_rows, const NodeGroups *groups, bool by_graph, bool *needs_order) {
    Dealing dealing = {solver, node_rows, groups, by_graph, .for_locality = *needs_order};
    const Status status =
        deal_rows(&dealing, cuts_declared_nodes(solver) ? solver->system.given->matrix->node_rows : 0, 0);
    *needs_order = *needs_order && !(status == LAMINA_OK && dealing.for_locality);
    dealing_destroy(&dealing);
    return status;
}

Status copy_partition_keeping_nodes(Solver *solver, int32_t block_size, bool by_graph) {
    Dealing dealing = {solver, 1, NULL, .by_graph = by_graph};
    const Status status = deal_rows(&dealing, block_size, solver->system.features.saddle.diagonal);
    dealing_destroy(&dealing);
    return status;
}

Status copy_reorder(Solver *solver, const Permutation *permutation) {
    release_rows_of_copy(solver);
    if (solver->system.host != solver->system.given)
        return renumbering_reorder(solver->system.renumbering, permutation);
    TRY(new_copy(solver));
    TRY(renumbering_create_in_place(solver->system.given, permutation, solver->system.renumbering));
    use_copy(solver);
    return LAMINA_OK;
}

typedef struct Ordering {
    Solver *solver;
    int32_t node_rows;
    const Permutation *permutation;
} Ordering;

static Status order_nodes(void *user) {
    const Ordering *ordering = user;
    Solver *solver = ordering->solver;
    Upload *upload = &solver->tree.upload;
    const Csr *csr = &solver->system.host->matrix->local;
    upload_hold(upload, solver->job, csr);
    locality_order(&upload->engine, upload->rows, csr, ordering->node_rows, ordering->permutation);
    return engine_agree(&upload->engine);
}

Status copy_order_for_locality(Solver *solver, int32_t node_rows, const Permutation *permutation) {
    return upload_attempt(&solver->tree.upload, solver->job, order_nodes, &(Ordering){solver, node_rows, permutation});
}

static Status reorder_for_locality(Solver *solver, int32_t node_rows) {
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.host->matrix;
    Permutation permutation = {.rows = matrix->rows.count, .node_rows = matrix->node_rows};
    Status status = job_agree(job, ALLOCATE(&job->error, permutation.place, permutation.rows));
    for (int32_t row = 0; status == LAMINA_OK && row < permutation.rows; row++)
        permutation.place[row] = row;
    if (status == LAMINA_OK)
        status = copy_order_for_locality(solver, node_rows, &permutation);
    if (status == LAMINA_OK)
        status = copy_reorder(solver, &permutation);
    free(permutation.place);
    return status;
}

Status copy_permute(Solver *solver, bool by_graph, bool reorders) {
    const Job *job = solver->job;
    bool needs_order = reorders;
    if (by_graph || solver->config.rank_weights.count > 1 || cuts_declared_nodes(solver))
        TRY(copy_partition(solver, block_size_find(job, solver->system.given->matrix), NULL, by_graph, &needs_order));
    if (needs_order)
        TRY(reorder_for_locality(solver, block_size_find(job, solver->system.host->matrix)));
    solver->system.permutation.by_graph = by_graph;
    solver->system.permutation.reordered = reorders;
    return LAMINA_OK;
}
