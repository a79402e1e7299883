#include "driver/permutation.h"

#include "auto/candidates.h"
#include "auto/cost.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "driver/conditioning.h"
#include "graph/components.h"
#include "graph/locality.h"
#include "graph/node_order.h"
#include "graph/node_sample.h"
#include "graph/nodes.h"
#include "graph/partition.h"
#include "graph/reservoir.h"

static int64_t halo_of(const Solver *solver, const HostOperator *host) {
    return job_sum(solver->job, host->plan.ghosts) * (int64_t)sizeof(double);
}

static Status check_request(const Solver *solver) {
    const Config *config = &solver->config;
    Job *job = solver->job;
    const int64_t weights = config->rank_weights.count;
    if (weights > 0 && job->ranks % weights != 0)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "rank_weights has %d numbers for %d rank%s; give one for each rank, or a run of them that repeats",
                    (int)weights, job->ranks, job->ranks > 1 ? "s" : "");
    if (!solver_is_square(solver) &&
        (config->partition == PARTITION_GRAPH || config->reorder == REORDER_ALWAYS || weights > 0))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "%s needs a square matrix; leave it out",
                    weights > 0                            ? "rank_weights"
                    : config->partition == PARTITION_GRAPH ? "partition graph"
                                                           : "reorder always");
    return LAMINA_OK;
}

/* Before the copy changes or goes. */
static void release_rows_of_copy(Solver *solver) {
    if (solver->tree.upload.source != &solver->system.given->matrix->local)
        upload_close(&solver->tree.upload);
}

static void drop_copy(Solver *solver) {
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

static Status choose_owners(Solver *solver, int32_t node_rows, const NodeGroups *groups, bool by_graph,
                            int32_t *owner) {
    Job *job = solver->job;
    const WeightList *list = &solver->config.rank_weights;
    const PartitionRequest request = {solver->system.given,
                                      solver->system.traits.shown.symmetric,
                                      node_rows,
                                      list->count > 0 ? list->weight : &(double){1},
                                      larger(list->count, 1),
                                      groups};
    if (by_graph)
        TRY(partition_by_graph(job, &request, owner));
    else
        partition_by_rows(job, &request, owner);
    if (cuts_declared_nodes(solver))
        partition_join_cut_nodes(request.a->matrix, request.a->matrix->node_rows, 0, owner);
    return groups != NULL ? partition_join_groups(job, &request, owner) : LAMINA_OK;
}

static Status move_rows(Solver *solver, const int32_t *owner) {
    TRY(new_copy(solver));
    TRY(renumbering_create(solver->system.given, owner, solver->system.renumbering));
    use_copy(solver);
    return LAMINA_OK;
}

static Status partition(Solver *solver, int32_t node_rows, const NodeGroups *groups, bool by_graph) {
    Job *job = solver->job;
    int32_t *owner = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, owner, solver->system.given->matrix->rows.count));
    if (status == LAMINA_OK)
        status = choose_owners(solver, node_rows, groups, by_graph, owner);
    if (status == LAMINA_OK)
        status = move_rows(solver, owner);
    free(owner);
    return status;
}

static Status reorder(Solver *solver, const Permutation *permutation) {
    release_rows_of_copy(solver);
    if (solver->system.host != solver->system.given)
        return renumbering_reorder(solver->system.renumbering, permutation);
    TRY(new_copy(solver));
    TRY(renumbering_create_in_place(solver->system.given, permutation, solver->system.renumbering));
    use_copy(solver);
    return LAMINA_OK;
}

static Status reorder_for_locality(Solver *solver, int32_t node_rows) {
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.host->matrix;
    Permutation permutation = {.rows = matrix->rows.count, .node_rows = matrix->node_rows};
    Status status = job_agree(job, ALLOCATE(&job->error, permutation.place, permutation.rows));
    for (int32_t row = 0; status == LAMINA_OK && row < permutation.rows; row++)
        permutation.place[row] = row;
    if (status == LAMINA_OK)
        status = job_agree(job, locality_order(job, &matrix->local, node_rows, &permutation));
    if (status == LAMINA_OK)
        status = reorder(solver, &permutation);
    free(permutation.place);
    return status;
}

static Status permute(Solver *solver, bool by_graph, bool reorders) {
    const Job *job = solver->job;
    if (by_graph || solver->config.rank_weights.count > 1 || cuts_declared_nodes(solver))
        TRY(partition(solver, block_size_find(job, solver->system.given->matrix), NULL, by_graph));
    if (reorders)
        TRY(reorder_for_locality(solver, block_size_find(job, solver->system.host->matrix)));
    solver->system.permutation.by_graph = by_graph;
    solver->system.permutation.reordered = reorders;
    return LAMINA_OK;
}

/* Padding mends the few nodes that the cuts between ranks split, which saves a copy. */
static Status bring_nodes_together(Solver *solver, const NodeOrderRequest *request, bool by_graph) {
    enum { ROWS_PER_STRAY = 1000 };
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.given->matrix;
    const bool must_move = by_graph || solver->config.rank_weights.count > 1;
    if (job->ranks == 1 || (!must_move && solver->config.partition == PARTITION_ROWS))
        return LAMINA_OK;
    NodeGroups groups;
    Engine *engine = &request->upload->engine;
    ParCsr view = upload_view(request->upload, job, matrix);
    Status status = node_groups_find(engine, &view, request->block_size, true, &groups);
    upload_end_view(request->upload, &view);
    if (status == LAMINA_OK)
        status = node_groups_download(engine, matrix->rows.count, &groups);
    int64_t strays = 0;
    for (int32_t row = 0; status == LAMINA_OK && row < matrix->rows.count; row++)
        strays += groups.leader[row] >= matrix->rows.count;
    if (status == LAMINA_OK && (must_move || ROWS_PER_STRAY * job_sum(job, strays) >
                                                 (solver->system.features.saddle.is_found ? 0 : matrix->rows.total)))
        status = partition(solver, 1, &groups, by_graph);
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
    drop_copy(solver);
    TRY(bring_nodes_together(solver, &gathering->request, gathering->by_graph));
    gathering->request.a = solver->system.host;
    Permutation permutation;
    Status status = node_order_create(&gathering->request, &permutation);
    gathering->is_done = status == LAMINA_OK && permutation.place != NULL;
    if (gathering->is_done)
        status = reorder(solver, &permutation);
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
    status = status == LAMINA_OK ? move_rows(solver, owner) : status;
    free(owner);
    return status;
}

/* No rank cuts a node, and those numbered by component are still so on each. */
static Status follow_strides(Solver *solver, Strides strides, bool for_locality) {
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.host->matrix;
    const int32_t rows = matrix->rows.count, side = strides.size;
    const int32_t extra = job->rank == job->ranks - 1 ? (int32_t)strides.extra_rows : 0;
    const int32_t nodes = (int32_t)divide_up(rows - extra, side);
    Permutation permutation = {.rows = (nodes + extra) * side, .node_rows = side};
    Status status = job_agree(job, ALLOCATE(&job->error, permutation.place, rows));
    for (int32_t row = 0; status == LAMINA_OK && row < rows; row++)
        permutation.place[row] = row >= rows - extra    ? (nodes + extra - (rows - row)) * side
                                 : strides.by_component ? row % nodes * side + row / nodes
                                                        : row;
    if (status == LAMINA_OK && for_locality)
        status = job_agree(job, locality_order(job, &matrix->local, side, &permutation));
    status = status == LAMINA_OK ? reorder(solver, &permutation) : status;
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
    const Status status = is_apart                                     ? deal_nodes(solver, strides)
                          : by_graph || config->rank_weights.count > 1 ? partition(solver, strides.size, NULL, by_graph)
                                                                       : LAMINA_OK;
    if (status != LAMINA_OK || follow_strides(solver, strides, for_locality) != LAMINA_OK) {
        drop_copy(solver);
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
    int32_t *owner = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, owner, matrix->rows.count));
    status = status == LAMINA_OK ? choose_owners(solver, 1, NULL, by_graph, owner) : status;
    if (status == LAMINA_OK) {
        partition_join_cut_nodes(matrix, block_size, solver->system.features.saddle.diagonal, owner);
        status = move_rows(solver, owner);
    }
    free(owner);
    solver->system.permutation.by_graph = by_graph;
    if (status != LAMINA_OK)
        drop_copy(solver);
    return status == LAMINA_OK;
}

/* Whether the solver's matrix is now settled, with each node's unknowns side by side. Multigrid needs all nodes of one
 * size. */
static bool try_gathering_nodes(Solver *solver, bool by_graph, bool for_locality) {
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.given->matrix;
    const Traits *traits = &solver->system.traits;
    const NodeUse use = cost_use_of_nodes(PROBLEM_OF(solver));
    NodeSample sample = {0};
    if (use == NODES_UNUSED || node_sample_take(job, matrix, &sample) != LAMINA_OK)
        return false;
    /* A padding row would not annihilate the constants. */
    const bool pads = use != NODES_SIDE_BY_SIDE && !solver->system.features.saddle.is_found &&
                      !solver_has_constant_null_vector(solver);
    if (!traits->nearly_symmetric && !solver->system.features.is_reservoir &&
        try_strides(solver, reservoir_find_strides(job, matrix), by_graph, for_locality))
        return true;
    if (use == NODES_OF_ONE_SIZE && sample.block_size == 1 &&
        try_strides(solver, components_find_strides(job, matrix), by_graph, for_locality))
        return true;
    /* Between a saddle point's nodes lie its constraints, and nothing else would keep them whole. */
    const SaddlePoint *saddle = &solver->system.features.saddle;
    const bool may_be_cut = saddle->is_elliptic && sample.block_size > 1 && (job->ranks > 1 || for_locality);
    if (may_be_cut && !sample.is_apart && !sample.is_shifted && solver->config.reorder != REORDER_ALWAYS)
        return try_keeping_nodes(solver, sample.block_size, by_graph);
    if (!may_be_cut && (sample.is_aligned || (!pads && !sample.is_apart)))
        return false;
    const NodeOrderRequest request = {
        .upload = &solver->tree.upload,
        .block_size = sample.block_size,
        .is_elliptic = use != NODES_AS_CELLS && !saddle->is_found &&
                       (traits->nearly_symmetric || traits_have_one_sign(traits) || solver_may_eliminate(solver)),
        .pads = pads,
        .for_locality = for_locality};
    Gathering gathering = {solver, request, by_graph, false};
    const Status status = upload_attempt(request.upload, job, gather_nodes, &gathering);
    if (status != LAMINA_OK || !gathering.is_done) {
        job_log(job, LAMINA_LOG_DETAIL, "nodes of %d unknowns are not gathered: %s", sample.block_size,
                status == LAMINA_OK ? "too few rows form them" : job->error.message);
        drop_copy(solver);
        return false;
    }
    job_log(job, LAMINA_LOG_DETAIL, "nodes of %d unknowns are put side by side, with %s padding rows",
            sample.block_size, text_count(solver->system.host->matrix->rows.total - matrix->rows.total).text);
    solver->system.renumbering->matrix.has_found_nodes = true;
    solver->system.permutation.by_graph = by_graph;
    solver->system.permutation.reordered = true;
    return true;
}

/* What the user did not ask for is given up where it fails, or gains nothing. */
static Status try_permuting(Solver *solver) {
    const Config *config = &solver->config;
    const bool must_cut = config->partition == PARTITION_GRAPH && solver->job->ranks > 1;
    const bool must_reorder =
        config->reorder == REORDER_ALWAYS || (config->reorder == REORDER_AUTO && config->partition == PARTITION_GRAPH);
    TRY(select_devices(solver->job, config, solver->system.given->matrix->rows.total, &solver->selection));
    const bool iterates =
        (schema_method_properties(&config->tree) & PROPERTY_STRONG) == 0 &&
        !(chooses_method(config) && !solver_may_eliminate(solver) && candidates_start_direct(PROBLEM_OF(solver)));
    const bool cuts = must_cut || (config->partition == PARTITION_AUTO && iterates && solver->job->ranks > 1 &&
                                   cost_repays_partition(PROBLEM_OF(solver)) && partition_has_graphs(solver->job));
    const bool reorders = must_reorder || (config->reorder == REORDER_AUTO && iterates &&
                                           (cuts || cost_repays_reordering(PROBLEM_OF(solver))));
    if (try_gathering_nodes(solver, cuts, reorders))
        return LAMINA_OK;
    if (cuts != must_cut || reorders != must_reorder) {
        const double before = cost_of_numbering(PROBLEM_OF(solver));
        const Status status = permute(solver, cuts, reorders);
        if (status == LAMINA_OK && cost_of_numbering(PROBLEM_OF(solver)) < 0.9 * before)
            return LAMINA_OK;
        job_log(solver->job, LAMINA_LOG_DETAIL, "the file's order is kept: %s",
                status == LAMINA_OK ? "another proved no better" : solver->job->error.message);
        drop_copy(solver);
    }
    return permute(solver, must_cut, must_reorder);
}

Status permutation_choose(Solver *solver) {
    const double start = clock_seconds();
    lamina_arrangement *made = &solver->system.permutation;
    TRY(check_request(solver));
    if (solver_is_square(solver)) {
        solver->system.features = features_examine(solver->job, solver->system.given->matrix, &solver->system.traits);
        TRY(try_permuting(solver));
    }
    made->given_halo_bytes = halo_of(solver, solver->system.given);
    made->halo_bytes = halo_of(solver, solver->system.host);
    if (made->by_graph && made->halo_bytes > made->given_halo_bytes && solver->config.rank_weights.count == 0)
        job_log(solver->job, LAMINA_LOG_WARNING,
                "the file's order has less halo than the graph's parts; leave out --partition");
    if (solver->system.host != solver->system.given) {
        solver->system.traits.shown.bandwidth = traits_sample_bandwidth(solver->job, solver->system.host->matrix);
        solver->system.features = features_examine(solver->job, solver->system.host->matrix, &solver->system.traits);
        made->seconds = job_max_real(solver->job, clock_seconds() - start);
    }
    return conditioning_apply(solver);
}

Status permutation_refresh(Solver *solver) {
    conditioning_undo(solver);
    if (solver->system.renumbering != NULL)
        TRY(renumbering_refresh(solver->system.renumbering, solver->system.given));
    if (solver->tree.has_devices)
        upload_open(&solver->tree.upload, &solver->device, &solver->system.checked->matrix->local,
                    usage_left(&solver->device.memory));
    if (solver_is_square(solver))
        solver->system.features = features_examine(solver->job, solver->system.host->matrix, &solver->system.traits);
    return conditioning_apply(solver);
}
