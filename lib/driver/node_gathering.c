#include "driver/node_gathering.h"

#include "auto/cost.h"
#include "base/memory.h"
#include "base/text.h"
#include "driver/permuted_copy.h"
#include "graph/components.h"
#include "graph/node_order.h"
#include "graph/node_sample.h"
#include "graph/reservoir.h"
#include "graph/stages.h"

/* Padding mends the few nodes that the cuts between ranks split, which saves a copy. */
static Status bring_nodes_together(Solver *solver, NodeOrderRequest *request, bool by_graph) {
    enum { ROWS_PER_STRAY = 1000 };
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.given->matrix;
    const bool must_move = by_graph || solver->config.rank_weights.count > 1;
    if (job->ranks == 1 || (!must_move && solver->config.partition == PARTITION_ROWS))
        return LAMINA_OK;
    NodeGroups groups;
    Engine *engine = &request->upload->engine;
    ParCsr view = upload_view(request->upload, job, matrix);
    const NodeRule rule = {request->block_size, request->constraints, true};
    Status status = node_groups_find(engine, matrix, &view, rule, &groups);
    upload_end_view(request->upload, &view);
    if (status == LAMINA_OK)
        status = node_groups_download(engine, matrix->rows.count, &groups);
    int64_t strays = 0;
    for (int32_t row = 0; status == LAMINA_OK && row < matrix->rows.count; row++)
        strays += groups.leader[row] >= matrix->rows.count;
    if (status == LAMINA_OK && (must_move || ROWS_PER_STRAY * job_sum(job, strays) >
                                                 (solver->system.features.saddle.is_found ? 0 : matrix->rows.total)))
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

/* So many nonzeros may vanish that the pattern shows no nodes: a solid's on a regular mesh, and a reservoir's wherever
 * a phase is at rest. */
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
                          : by_graph || config->rank_weights.count > 1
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
    if (!by_graph && solver->config.rank_weights.count <= 1 && job_max(job, matrix->rows.first % block_size) == 0)
        return true;
    const Status status = copy_partition_keeping_nodes(solver, block_size, by_graph);
    solver->system.permutation.by_graph = by_graph;
    if (status != LAMINA_OK)
        copy_drop(solver);
    return status == LAMINA_OK;
}

bool node_gathering_try(Solver *solver, bool by_graph, bool for_locality) {
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.given->matrix;
    const Traits *traits = &solver->system.traits;
    const NodeUse use = cost_use_of_nodes(PROBLEM_OF(solver));
    NodeSample sample = {0};
    if (use == NODES_UNUSED || node_sample_take(job, matrix, NULL, &sample) != LAMINA_OK)
        return false;
    /* A padding row would not annihilate the constants. */
    const bool pads = use != NODES_SIDE_BY_SIDE && !solver->system.features.saddle.is_found &&
                      !solver_has_constant_null_vector(solver);
    if (!traits->nearly_symmetric && !solver->system.features.is_reservoir &&
        (try_strides(solver, stages_find_strides(job, matrix), by_graph, for_locality) ||
         try_strides(solver, reservoir_find_strides(job, matrix), by_graph, for_locality)))
        return true;
    if (use == NODES_OF_ONE_SIZE && sample.block_size == 1 &&
        try_strides(solver, components_find_strides(job, matrix), by_graph, for_locality))
        return true;
    /* Between a saddle point's nodes lie its constraints, and nothing else would keep them whole. */
    const SaddlePoint *saddle = &solver->system.features.saddle;
    if (saddle->displacements > sample.block_size && solver->config.reorder != REORDER_ALWAYS)
        return try_keeping_nodes(solver, saddle->displacements, by_graph);
    const bool may_be_cut = saddle->is_elliptic && sample.block_size > 1 && (job->ranks > 1 || for_locality);
    if (may_be_cut && saddle->has_constraints_last && !sample.is_apart && !sample.is_shifted &&
        solver->config.reorder != REORDER_ALWAYS)
        return try_keeping_nodes(solver, sample.block_size, by_graph);
    const bool is_irregular = saddle->is_elliptic && saddle->displacements == 0 && !sample.is_aligned;
    if (!may_be_cut && !is_irregular && (sample.is_aligned || (!pads && !sample.is_apart)))
        return false;
    ConstraintTest test;
    NodeSample primal = {0};
    const bool parts_constraints = saddle->is_elliptic &&
                                   (constraint_test_find(job, matrix, traits, &test) || matrix->field_count > 0) &&
                                   node_sample_take(job, matrix, &test, &primal) == LAMINA_OK && primal.block_size > 1;
    sample = parts_constraints ? primal : sample;
    const NodeOrderRequest request = {
        .upload = &solver->tree.upload,
        .block_size = sample.block_size,
        .is_elliptic = parts_constraints ||
                       (use != NODES_AS_CELLS && !saddle->is_found &&
                        (traits->nearly_symmetric || traits_have_one_sign(traits) || solver_may_eliminate(solver))),
        .pads = pads,
        .for_locality = for_locality,
        .constraints = parts_constraints ? &test : NULL};
    Gathering gathering = {solver, request, by_graph, false};
    const Status status = upload_attempt(request.upload, job, gather_nodes, &gathering);
    if (status != LAMINA_OK || !gathering.is_done) {
        job_log(job, LAMINA_LOG_DETAIL, "nodes of %d unknowns are not gathered: %s", sample.block_size,
                status == LAMINA_OK ? "too few rows form them" : job->error.message);
        copy_drop(solver);
        return false;
    }
    job_log(job, LAMINA_LOG_DETAIL, "nodes of %d unknowns are put side by side, with %s padding rows",
            sample.block_size, text_count(solver->system.host->matrix->rows.total - matrix->rows.total).text);
    solver->system.renumbering->matrix.has_found_nodes = true;
    solver->system.permutation.by_graph = by_graph;
    solver->system.permutation.reordered = true;
    return true;
}
