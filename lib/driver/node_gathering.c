#include "driver/node_gathering.h"

#include "auto/node_rule.h"
#include "base/memory.h"
#include "base/text.h"
#include "driver/permuted_copy.h"
#include "graph/node_order.h"

static bool must_move(const Solver *solver, bool by_graph) {
    return by_graph || solver->config.rank_weights.count > 1;
}

/* Padding mends the few nodes that the cuts between ranks split, which saves a copy. */
static Status bring_nodes_together(Solver *solver, NodeOrderRequest *request, bool by_graph) {
    enum { ROWS_PER_STRAY = 1000 };
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.given->matrix;
    if (job->ranks == 1 || (!must_move(solver, by_graph) && solver->config.partition == PARTITION_ROWS))
        return LAMINA_OK;
    NodeGroups groups;
    Engine *engine = &request->upload->engine;
    ParCsr view = upload_view(request->upload, job, matrix);
    const NodeRule rule = {request->block_size, request->constraints, true, request->is_akin};
    Status status = node_groups_find(engine, matrix, &view, rule, &groups);
    upload_end_view(request->upload, &view);
    if (status == LAMINA_OK)
        status = node_groups_download(engine, matrix->rows.count, &groups);
    int64_t strays = 0;
    for (int32_t row = 0; status == LAMINA_OK && row < matrix->rows.count; row++)
        strays += groups.leader[row] >= matrix->rows.count;
    if (status == LAMINA_OK &&
        (must_move(solver, by_graph) ||
         ROWS_PER_STRAY * job_sum(job, strays) > (solver->system.features.saddle.is_found ? 0 : matrix->rows.total)))
        status = copy_partition(solver, 1, &groups, by_graph, &request->for_locality);
    node_groups_destroy(engine, &groups);
    return status;
}

typedef struct Gathering {
    Solver *solver;
    NodeOrderRequest request;
    bool by_graph;
    bool is_done;
} Gathering;

static Status gather_nodes(void *user) {
    Gathering *gathering = user;
    Solver *solver = gathering->solver;
    copy_drop(solver);
    NodeOrderRequest request = gathering->request;
    TRY(bring_nodes_together(solver, &request, gathering->by_graph));
    request.a = solver->system.host;
    Permutation permutation;
    Status status = node_order_create(&request, &permutation);
    gathering->is_done = status == LAMINA_OK && permutation.place != NULL;
    if (gathering->is_done)
        status = copy_reorder(solver, &permutation);
    free(permutation.place);
    return status;
}

/* The extra rows go to the last rank. */
static Status deal_nodes(Solver *solver, Strides strides) {
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.given->matrix;
    const int64_t end = matrix->rows.total - strides.extra_rows,
                  share = divide_up(divide_up(end, strides.size), job->ranks);
    int32_t *owner = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, owner, matrix->rows.count));
    for (int32_t row = 0; status == LAMINA_OK && row < matrix->rows.count; row++) {
        const int64_t global = matrix->rows.first + row;
        owner[row] = global < end ? (int32_t)(strides_node(matrix, strides, global) / share) : job->ranks - 1;
    }
    status = status == LAMINA_OK ? copy_move_rows(solver, (Destinations){.rank = owner}) : status;
    free(owner);
    return status;
}

/* No rank cuts a node, and those numbered by component are still so on each. */
static Status follow_strides(Solver *solver, Strides strides, bool for_locality) {
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.host->matrix;
    const int32_t rows = matrix->rows.count, block_size = strides.size;
    const int32_t extra = job->rank == job->ranks - 1 ? (int32_t)strides.extra_rows : 0;
    const int32_t nodes = (int32_t)divide_up(rows - extra, block_size);
    if (job_max(job, ((int64_t)nodes + extra) * block_size) > MAX_LOCAL_SIZE)
        return FAIL(&job->error, LAMINA_UNAVAILABLE, "a rank would have too many rows with the padding");
    Permutation permutation = {.rows = (nodes + extra) * block_size, .node_rows = block_size};
    Status status = job_agree(job, ALLOCATE(&job->error, permutation.place, rows));
    for (int32_t row = 0; status == LAMINA_OK && row < rows; row++)
        permutation.place[row] = row >= rows - extra    ? (nodes + extra - (rows - row)) * block_size
                                 : strides.by_component ? row % nodes * block_size + row / nodes
                                                        : row;
    if (status == LAMINA_OK && for_locality)
        status = copy_order_for_locality(solver, block_size, &permutation);
    status = status == LAMINA_OK ? copy_reorder(solver, &permutation) : status;
    free(permutation.place);
    return status;
}

static bool try_strides(Solver *solver, Strides strides, bool by_graph, bool for_locality) {
    Job *job = solver->job;
    const Config *config = &solver->config;
    const Layout *rows = &solver->system.given->matrix->rows;
    if (strides.size == 1)
        return false;
    const bool is_cut =
        job_max(job, rows->first % strides.size > 0 || (by_graph && rows->count % strides.size > 0)) > 0;
    const bool is_apart = job->ranks > 1 && (strides.by_component || is_cut);
    if (is_apart && (config->partition != PARTITION_AUTO || config->rank_weights.count > 1))
        return false;
    bool needs_order = for_locality && strides.extra_rows == 0; /* which must stay the last */
    const Status status = is_apart ? deal_nodes(solver, strides)
                          : must_move(solver, by_graph)
                              ? copy_partition(solver, strides.size, NULL, by_graph, &needs_order)
                              : LAMINA_OK;
    if (status != LAMINA_OK ||
        follow_strides(solver, strides, strides.extra_rows > 0 ? for_locality : needs_order) != LAMINA_OK) {
        copy_drop(solver);
        return false;
    }
    job_log(job, LAMINA_LOG_DETAIL, "the row sums show nodes of %d unknowns", strides.size);
    solver->system.permutation.by_graph = by_graph && !is_apart;
    solver->system.permutation.reordered = strides.by_component || for_locality;
    return true;
}

/* A saddle point whose nodes come first keeps its order on each rank, which tells its fixed rows apart. */
static bool try_keeping_nodes(Solver *solver, int32_t block_size, bool by_graph) {
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.given->matrix;
    if (!must_move(solver, by_graph) && job_max(job, matrix->rows.first % block_size) == 0)
        return true;
    const Status status = copy_partition_keeping_nodes(solver, block_size, by_graph);
    solver->system.permutation.by_graph = by_graph;
    if (status != LAMINA_OK)
        copy_drop(solver);
    return status == LAMINA_OK;
}

static bool try_search(Solver *solver, const NodePlan *plan, bool by_graph, bool for_locality) {
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.given->matrix;
    const NodeOrderRequest request = {.upload = &solver->tree.upload,
                                      .block_size = plan->block_size,
                                      .is_akin = plan->is_akin,
                                      .is_elliptic = plan->is_elliptic,
                                      .pads = plan->pads,
                                      .for_locality = for_locality,
                                      .constraints = plan->has_constraints ? &plan->constraints : NULL};
    Gathering gathering = {solver, request, by_graph, false};
    const Status status = upload_attempt(request.upload, job, gather_nodes, &gathering);
    if (status != LAMINA_OK || !gathering.is_done) {
        job_log(job, LAMINA_LOG_DETAIL, "nodes of %d unknowns are not gathered: %s", plan->block_size,
                status == LAMINA_OK ? "too few rows form them" : job->error.message);
        copy_drop(solver);
        return false;
    }
    job_log(job, LAMINA_LOG_DETAIL, "nodes of %d unknowns are put side by side, with %s padding rows", plan->block_size,
            text_count(solver->system.host->matrix->rows.total - matrix->rows.total).text);
    solver->system.renumbering->matrix.has_found_nodes = true;
    solver->system.permutation.by_graph = by_graph;
    solver->system.permutation.reordered = true;
    return true;
}

bool node_gathering_try(Solver *solver, bool by_graph, bool for_locality) {
    const NodePlan plan = node_rule_plan(PROBLEM_OF(solver), !solver_has_constant_null_vector(solver), for_locality);
    if (try_strides(solver, plan.strides, by_graph, for_locality))
        return true;
    if (plan.route == ROUTE_KEEP_WHOLE)
        return try_keeping_nodes(solver, plan.block_size, by_graph);
    return plan.route == ROUTE_SEARCH && try_search(solver, &plan, by_graph, for_locality);
}
