#include "driver/permutation.h"

#include "auto/candidates.h"
#include "auto/cost.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "driver/check.h"
#include "driver/explain.h"
#include "driver/solve.h"
#include "graph/locality.h"
#include "graph/nodes.h"
#include "graph/partition.h"
#include "sparse/contrast.h"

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

static void drop_copy(Solver *solver) {
    renumbering_free(solver->system.renumbering);
    solver->system.renumbering = NULL;
    solver->system.permutation = (lamina_arrangement){0};
    solver->system.host = solver->system.checked = solver->system.given;
}

/* `by_rows` has a rank for each row, or else its new place. */
static Status make_copy(Solver *solver, Status (*create)(HostOperator *, const int32_t *, Renumbering *),
                        const int32_t *by_rows) {
    TRY(create(solver->system.given, by_rows, solver->system.renumbering));
    solver->system.host = solver->system.checked = &solver->system.renumbering->host;
    return LAMINA_OK;
}

static Status partition(Solver *solver, int32_t node_rows, bool by_graph) {
    Job *job = solver->job;
    const WeightList *list = &solver->config.rank_weights;
    const PartitionRequest request = {solver->system.given, solver->system.traits.shown.symmetric, node_rows,
                                      list->count > 0 ? list->weight : &(double){1}, larger(list->count, 1)};
    int32_t *owner = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, owner, request.a->matrix->rows.count));
    if (status == LAMINA_OK && by_graph)
        status = partition_by_graph(job, &request, owner);
    else if (status == LAMINA_OK)
        partition_by_rows(job, &request, owner);
    if (status == LAMINA_OK)
        status = make_copy(solver, renumbering_create, owner);
    free(owner);
    return status;
}

static Status reorder(Solver *solver, int32_t node_rows) {
    Job *job = solver->job;
    const Csr *csr = &solver->system.host->matrix->local;
    int32_t *place = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, place, csr->rows));
    if (status == LAMINA_OK)
        status = job_agree(job, locality_order(&job->error, csr, node_rows, place));
    if (status == LAMINA_OK)
        status = solver->system.host != solver->system.given ? renumbering_reorder(solver->system.renumbering, place)
                                                             : make_copy(solver, renumbering_create_in_place, place);
    free(place);
    return status;
}

static Status permute(Solver *solver, bool by_graph, bool reorders) {
    const int32_t node_rows = block_size_find(solver->job, solver->system.given->matrix);
    TRY(job_agree(solver->job, ALLOCATE_ZEROED(&solver->job->error, solver->system.renumbering, 1)));
    if (by_graph || (solver->config.rank_weights.count > 1))
        TRY(partition(solver, node_rows, by_graph));
    if (reorders)
        TRY(reorder(solver, node_rows));
    solver->system.permutation.by_graph = by_graph;
    solver->system.permutation.reordered = reorders;
    return LAMINA_OK;
}

/* What the user did not ask for is given up where it fails, or gains nothing. */
static Status try_permuting(Solver *solver) {
    const Config *config = &solver->config;
    const bool must_cut = config->partition == PARTITION_GRAPH && solver->job->ranks > 1;
    const bool must_reorder =
        config->reorder == REORDER_ALWAYS || (config->reorder == REORDER_AUTO && config->partition == PARTITION_GRAPH);
    TRY(select_devices(solver->job, config, solver->system.given->matrix->rows.total, &solver->selection));
    const bool iterates = (schema_method_properties(&config->tree) & PROPERTY_STRONG) == 0;
    const bool cuts = must_cut || (config->partition == PARTITION_AUTO && iterates && solver->job->ranks > 1 &&
                                   cost_repays_partition(PROBLEM_OF(solver)) && partition_has_graphs(solver->job));
    const bool reorders = must_reorder || (config->reorder == REORDER_AUTO && iterates &&
                                           (cuts || cost_repays_reordering(PROBLEM_OF(solver))));
    if (cuts != must_cut || reorders != must_reorder) {
        const double before = cost_of_numbering(PROBLEM_OF(solver));
        const Status status = permute(solver, cuts, reorders);
        if (status == LAMINA_OK && cost_of_numbering(PROBLEM_OF(solver)) < 0.9 * before)
            return LAMINA_OK;
        job_log(solver->job, LAMINA_LOG_DETAIL, "the file's order is kept: %s",
                status == LAMINA_OK ? "another proved no better" : solver->job->error.message);
        drop_copy(solver);
    }
    return must_cut || must_reorder || config->rank_weights.count > 1 ? permute(solver, must_cut, must_reorder)
                                                                      : LAMINA_OK;
}

/* Multigrid, Lamina's or PETSc's, expects a symmetric matrix in the units of its mesh, and is indifferent to their
 * spread. */
static Status equilibrate(Solver *solver) {
    const Config *config = &solver->config;
    Equilibration *scaled = &solver->system.equilibration;
    TRY(row_scales_create(solver->system.checked, &solver->system.traits, solver->system.renumbering != NULL,
                          &solver->system.scales));
    if (!solver_is_square(solver))
        return LAMINA_OK;
    solver->system.contrast =
        contrast_find(solver->job, solver->system.checked->matrix, &solver->system.traits, &solver->system.scales);
    if (solver->system.contrast > 1)
        job_log(solver->job, LAMINA_LOG_DETAIL, "the coefficients jump by %.0e, so stiff regions may float",
                solver->system.contrast);
    if (!solver->system.traits.nearly_symmetric)
        TRY(equilibrate_rows(solver->system.checked, &solver->system.scales, scaled));
    else if (!candidates_weigh_multigrid(PROBLEM_OF(solver)) && !schema_tree_has(&config->tree, PROPERTY_KEEPS_UNITS))
        TRY(equilibrate_symmetrically(solver->system.checked, &solver->system.scales, scaled));
    if (scaled->row_divisors == NULL)
        return LAMINA_OK;
    job_log(solver->job, LAMINA_LOG_DETAIL, "the matrix is equilibrated%s: its rows differ in scale by %.0e",
            scaled->column_divisors != NULL ? " symmetrically" : "", solver->system.scales.spread);
    solver->system.host = &scaled->host;
    solver->system.traits = traits_examine(solver->job, &scaled->matrix);
    solver->system.exponent = traits_exponent(&solver->system.traits);
    const bool suited = solver->system.features.suits_multigrid; /* a dense row's small diagonal does not change that */
    if (scaled->column_divisors == NULL)
        solver->system.features = features_examine(solver->job, &scaled->matrix, &solver->system.traits);
    solver->system.features.suits_multigrid |= suited;
    return LAMINA_OK;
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
    if (solver->system.renumbering != NULL) {
        solver->system.traits.shown.bandwidth =
            traits_examine(solver->job, solver->system.host->matrix).shown.bandwidth;
        solver->system.features = features_examine(solver->job, solver->system.host->matrix, &solver->system.traits);
        made->seconds = job_max_real(solver->job, clock_seconds() - start);
    }
    return equilibrate(solver);
}

Status permutation_refresh(Solver *solver) {
    equilibration_destroy(&solver->system.equilibration);
    row_scales_destroy(&solver->system.scales);
    solver->system.host = solver->system.checked;
    if (solver->system.renumbering != NULL)
        TRY(renumbering_refresh(solver->system.renumbering, solver->system.given));
    if (solver_is_square(solver))
        solver->system.features = features_examine(solver->job, solver->system.host->matrix, &solver->system.traits);
    return equilibrate(solver);
}

/* Returns whether a right-hand side that was solved is not any more. */
static bool check_again(const Solver *solver, const Checker *checker, RhsPair *column, double *r) {
    const Criterion criterion = criterion_create(checker, column->b, &solver->config);
    const Check check = check_solution(&criterion, column->x, r, column->check.unrounded);
    const NormPair residual = check_relative_pair(&criterion, check.residual);
    const bool was_solved = column->check.solved;
    column->residual =
        (NormPair){fmax(column->residual.plain, residual.plain), fmax(column->residual.by_rows, residual.by_rows)};
    if (was_solved && !check.meets_target) {
        /* At the floor already, or so near the target that only the order of a sum decides. */
        column->check.meets_target = false;
        column->check.settled = check.at_floor;
        column->check.solved = criterion.takes_floor && check.at_floor;
    }
    return was_solved && !column->check.solved;
}

/* The two orders round a row's sum differently. */
static Status check_as_given(Solver *solver, RhsPair *columns, int32_t count, lamina_result *result) {
    Job *job = solver->job;
    RowScales scales = solver->system.scales;
    Checker checker = {
        .a = solver->system.given, .traits = &solver->system.given_traits, .scales = &scales, .contrast = 1};
    bool overturned = false;
    scales.owned = NULL;
    Status status = checker_prepare(&checker);
    if (status == LAMINA_OK && solver->system.scales.largest != NULL)
        status = job_agree(job, ALLOCATE(&job->error, scales.owned, solver->system.given->matrix->rows.count));
    if (status == LAMINA_OK && scales.owned != NULL)
        renumbering_undo(solver->system.renumbering, solver->system.scales.largest, scales.owned);
    scales.largest = scales.owned;
    for (RhsPair *column = columns; status == LAMINA_OK && column < columns + count; column++)
        overturned = check_again(solver, &checker, column, solver->system.renumbering->given_buffer) || overturned;
    row_scales_destroy(&scales);
    checker_destroy(&checker);
    TRY(status);
    solver_summarize(solver, columns, count, result);
    if (!overturned || solver->last.reason[0] != '\0')
        return LAMINA_OK;
    text_format(solver->last.reason, sizeof solver->last.reason,
                "the tolerance is so near the rounding floor that x misses it in the file's order; raise --rtol");
    result->stop = explain_stop_name(STOP_ROUNDING_FLOOR);
    return FAIL(&solver->job->error, LAMINA_NOT_CONVERGED, "%s", solver->last.reason);
}

static Status solve_copy(Solver *solver, RhsPair *columns, int32_t count, RhsPair *copies, double *values,
                         lamina_result *result) {
    const int64_t rows = solver->system.host->matrix->rows.count;
    for (int32_t c = 0; c < count; c++) {
        double *b = values + 2 * rows * c;
        copies[c] = (RhsPair){.b = b, .x = b + rows};
        renumbering_apply(solver->system.renumbering, columns[c].b, b);
        renumbering_apply(solver->system.renumbering, columns[c].x, copies[c].x);
    }
    const Status status = solver_solve(solver, copies, count, result);
    for (int32_t c = 0; c < count; c++) {
        renumbering_undo(solver->system.renumbering, copies[c].x, columns[c].x);
        copies[c].b = columns[c].b;
        copies[c].x = columns[c].x;
        columns[c] = copies[c];
    }
    if (status == LAMINA_OK || status == LAMINA_NOT_CONVERGED)
        TRY(check_as_given(solver, columns, count, result));
    return status;
}

Status permutation_solve(Solver *solver, RhsPair *columns, int32_t count, lamina_result *result) {
    Job *job = solver->job;
    if (solver->system.renumbering == NULL)
        return solver_solve(solver, columns, count, result);
    RhsPair *copies = NULL;
    double *values = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, copies, count));
    if (status == LAMINA_OK)
        status =
            job_agree(job, ALLOCATE(&job->error, values, 2 * (int64_t)count * solver->system.host->matrix->rows.count));
    if (status == LAMINA_OK)
        status = solve_copy(solver, columns, count, copies, values, result);
    free(copies);
    free(values);
    return status;
}
