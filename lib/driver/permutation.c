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

#include <math.h>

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

static Status move_rows(Solver *solver, Destinations to) {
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
    return move_rows(solver,
                     (Destinations){dealing->owner, dealing->for_locality ? dealing->position : NULL, dealing->leader});
}

static void dealing_destroy(const Dealing *dealing) {
    free(dealing->owner);
    free(dealing->position);
    free(dealing->leader);
}

/* Clears `needs_order` where the rows arrive in a locality order. */
static Status partition(Solver *solver, int32_t node_rows, const NodeGroups *groups, bool by_graph, bool *needs_order) {
    Dealing dealing = {solver, node_rows, groups, by_graph, .for_locality = *needs_order};
    const Status status =
        deal_rows(&dealing, cuts_declared_nodes(solver) ? solver->system.given->matrix->node_rows : 0, 0);
    *needs_order = *needs_order && !(status == LAMINA_OK && dealing.for_locality);
    dealing_destroy(&dealing);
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

static Status order_for_locality(Solver *solver, int32_t node_rows, const Permutation *permutation) {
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
        status = order_for_locality(solver, node_rows, &permutation);
    if (status == LAMINA_OK)
        status = reorder(solver, &permutation);
    free(permutation.place);
    return status;
}

static Status permute(Solver *solver, bool by_graph, bool reorders) {
    const Job *job = solver->job;
    bool needs_order = reorders;
    if (by_graph || solver->config.rank_weights.count > 1 || cuts_declared_nodes(solver))
        TRY(partition(solver, block_size_find(job, solver->system.given->matrix), NULL, by_graph, &needs_order));
    if (needs_order)
        TRY(reorder_for_locality(solver, block_size_find(job, solver->system.host->matrix)));
    solver->system.permutation.by_graph = by_graph;
    solver->system.permutation.reordered = reorders;
    return LAMINA_OK;
}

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
    Status status = node_groups_find(engine, &view, request->block_size, true, &groups);
    upload_end_view(request->upload, &view);
    if (status == LAMINA_OK)
        status = node_groups_download(engine, matrix->rows.count, &groups);
    int64_t strays = 0;
    for (int32_t row = 0; status == LAMINA_OK && row < matrix->rows.count; row++)
        strays += groups.leader[row] >= matrix->rows.count;
    if (status == LAMINA_OK && (must_move || ROWS_PER_STRAY * job_sum(job, strays) >
                                                 (solver->system.features.saddle.is_found ? 0 : matrix->rows.total)))
        status = partition(solver, 1, &groups, by_graph, &request->for_locality);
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
    NodeOrderRequest request = gathering->request;
    TRY(bring_nodes_together(solver, &request, gathering->by_graph));
    request.a = solver->system.host;
    Permutation permutation;
    Status status = node_order_create(&request, &permutation);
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
    status = status == LAMINA_OK ? move_rows(solver, (Destinations){.rank = owner}) : status;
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
        status = order_for_locality(solver, side, &permutation);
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
    bool needs_order = for_locality && strides.extra_rows == 0; /* which must stay the last */
    const Status status = is_apart ? deal_nodes(solver, strides)
                          : by_graph || config->rank_weights.count > 1
                              ? partition(solver, strides.size, NULL, by_graph, &needs_order)
                              : LAMINA_OK;
    if (status != LAMINA_OK ||
        follow_strides(solver, strides, strides.extra_rows > 0 ? for_locality : needs_order) != LAMINA_OK) {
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
    Dealing dealing = {solver, 1, NULL, .by_graph = by_graph};
    const Status status = deal_rows(&dealing, block_size, solver->system.features.saddle.diagonal);
    dealing_destroy(&dealing);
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
        Losses before = cost_of_numbering(PROBLEM_OF(solver));
        before.nonzeros = config->rank_weights.count > 1 ? INFINITY : before.nonzeros; /* the user has set the shares */
        const Status status = permute(solver, cuts, reorders);
        if (status == LAMINA_OK && cost_has_fallen(before, cost_of_numbering(PROBLEM_OF(solver))))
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
    if (solver->device.context != NULL && solver->system.renumbering != NULL &&
        !renumbering_is_in_place(solver->system.renumbering)) {
        upload_close(&solver->tree.upload);
        upload_open(&solver->tree.upload, &solver->device, &solver->system.host->matrix->local,
                    usage_left(&solver->device.memory));
    }
    return conditioning_apply(solver);
}

Status permutation_refresh(Solver *solver, bool conditions) {
    conditioning_undo(solver);
    if (solver->system.renumbering != NULL)
        TRY(renumbering_refresh(solver->system.renumbering, solver->system.given));
    if (solver->tree.has_devices)
        upload_open(&solver->tree.upload, &solver->device, &solver->system.checked->matrix->local,
                    usage_left(&solver->device.memory));
    if (!conditions)
        return conditioning_measure_rows(solver);
    if (solver_is_square(solver))
        solver->system.features = features_examine(solver->job, solver->system.host->matrix, &solver->system.traits);
    return conditioning_apply(solver);
}
