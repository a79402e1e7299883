#include "driver/device_solve.h"

#include "auto/candidates.h"
#include "auto/cost.h"
#include "base/clock.h"
#include "driver/checkpoint/checkpoint.h"
#include "driver/conditioning.h"
#include "driver/corrections.h"
#include "driver/error_estimate.h"
#include "driver/reuse.h"
#include "driver/solve.h"
#include "driver/tree.h"
#include "krylov/type.h"

#include <math.h>

typedef struct DeviceRun {
    Solver *solver;
    Engine *engine;
    DeviceSystem *system;
    Checking with;
    RowScales scales;
    Refinement refinement;
    Checkpoint checkpoint;
    StepLog log;
} DeviceRun;

Status device_solve_examine(Solver *solver, Traits *traits) {
    Upload *resident = &solver->reuse.resident;
    DeviceSystem *system = &solver->reuse.on_device;
    if (system->scales == NULL)
        NEW_ARRAY(&resident->engine, system->scales, resident->rows.count);
    return traits_examine_on_gpu(solver->system.given->matrix, resident, system->scales, traits);
}

static RowScales scales_of(const Solver *solver) {
    const Traits *traits = &solver->system.given_traits;
    return (RowScales){
        .largest = solver->reuse.on_device.scales, .spread = traits->row_spread, .norm = traits->scaled_norm};
}

Status device_solve_find_contrast(Solver *solver) {
    Upload *resident = &solver->reuse.resident;
    const RowScales scales = scales_of(solver);
    conditioning_find_contrast(solver, &resident->engine, resident->rows, &scales);
    return engine_agree(&resident->engine);
}

/* The ways between the caller's order and the methods', which last as long as the conditioning. */
static void upload_ways(const DeviceRun *run) {
    const System *system = &run->solver->system;
    const Constraints *constraints = &system->constraints;
    const Equilibration *scaled = &system->equilibration;
    const int32_t rows = system->checked->matrix->rows.count;
    DeviceSystem *own = run->system;
    int32_t *source = NEW_HOST_ARRAY(run->engine, source, rows);
    int32_t *fixed = NEW_HOST_ARRAY(run->engine, fixed, constraints->before.rows);
    if (!engine_works(run->engine))
        return;
    for (int32_t row = 0; row < rows; row++)
        source[row] = system->renumbering != NULL ? system->renumbering->derivation.source[row] : row;
    for (int32_t k = 0; k < constraints->before.rows; k++) {
        int32_t *given = &source[constraints->changed[k]];
        if (constraints->role[k] == ROW_FIXED && *given >= 0)
            fixed[own->fixed_rows++] = *given;
        *given = constraints->role[k] == ROW_FIXED ? -1 : *given;
    }
    own->source = engine_upload(run->engine, source, rows, sizeof *source);
    own->fixed = engine_upload(run->engine, fixed, own->fixed_rows, sizeof *fixed);
    if (scaled->row_divisors != NULL)
        own->divisors = engine_upload(run->engine, scaled->row_divisors, rows, sizeof *scaled->row_divisors);
    par_csr_borrow_columns(&own->halo, dist_matrix_numbering(system->given->matrix));
    ENGINE_FREE_ALL(run->engine, source, fixed);
}

static RowNorms measure(Engine *engine, const double *values, const double *scales, int64_t count) {
    enum { MOST_PARTS = 4096, LEAST_PART = 256 };
    Measuring with = {values, scales, count, clamp(count / LEAST_PART, 1, MOST_PARTS), NULL};
    NEW_ARRAY(engine, with.to, with.parts);
    engine_run(engine, SETUP(measure_vector, with.parts, with));
    const VectorSummary *parts = engine_download(engine, with.to, with.parts, sizeof *parts);
    const bool works = engine_works(engine);
    VectorSummary all = {{works ? 0 : NAN, works ? 0 : NAN}, {0, 0}};
    for (int64_t part = 0; works && part < with.parts; part++) {
        for (int32_t k = 0; k < 2; k++) {
            all.squares[k] += parts[part].squares[k];
            all.largest[k] = fmax(all.largest[k], parts[part].largest[k]);
        }
    }
    ENGINE_FREE_ALL(engine, with.to, parts);
    MPI_Allreduce(MPI_IN_PLACE, all.squares, 2, MPI_DOUBLE, MPI_SUM, engine->job->comm);
    MPI_Allreduce(MPI_IN_PLACE, all.largest, 2, MPI_DOUBLE, MPI_MAX, engine->job->comm);
    return (RowNorms){{.euclidean = sqrt(all.squares[0]), .largest = all.largest[0]},
                      {.euclidean = sqrt(all.squares[1]), .largest = all.largest[1]}};
}

static Status share_x(const DeviceRun *run) {
    return par_csr_share(run->engine, &run->system->halo, run->with.x, sizeof *run->with.x);
}

/* Sets the eliminated unknowns from the others, and checks that x. */
static Status check(DeviceRun *run) {
    Engine *engine = run->engine;
    Rhs *rhs = run->refinement.rhs;
    const int32_t rows = run->with.a.count;
    if (solver_has_constraints(run->solver)) {
        TRY(share_x(run));
        engine_run(engine, SETUP(solve_fixed_row, run->system->fixed_rows, run->with));
        engine_run(engine, SETUP(take_fixed_row, run->system->fixed_rows, run->with));
    }
    TRY(share_x(run));
    engine_run(engine, SETUP(check_row, rows, run->with));
    const RowNorms bounds = measure(engine, run->with.bound, run->system->scales, rows);
    rhs->check = check_of_bounds(&rhs->criterion, bounds, measure(engine, run->with.x, NULL, rows).plain);
    rhs->stop = rhs->check.solved ? STOP_CONVERGED : STOP_NONE;
    return engine_agree(engine);
}

static double *vector_of(const DeviceRun *run, int32_t index) {
    return (double *)run->solver->device.backend->address(krylov_vector(krylov_of(run->refinement.root), index));
}

/* Returns the method's stop through the right-hand side. */
static Status correct(DeviceRun *run, bool first) {
    Engine *engine = run->engine;
    const System *system = &run->solver->system;
    const int32_t rows = system->checked->matrix->rows.count;
    Rhs *rhs = run->refinement.rhs;
    Conveying with = {run->with.r, vector_of(run, VECTOR_B), run->system->source, run->system->divisors, 1};
    engine_run(engine, SETUP(load_residual, rows, with));
    const double norm = rhs->check.remaining = measure(engine, with.own, NULL, rows).plain.euclidean;
    rhs->stop = isnormal(norm) ? STOP_NONE : STOP_STAGNATION;
    if (rhs->stop != STOP_NONE)
        return engine_agree(engine);
    rhs->unit = power_of_two_near(norm);
    with.factor = 1 / rhs->unit;
    engine_run(engine, SETUP(load_residual, rows, with));
    Goal goals[MAX_RHS] = {corrections_goal(&run->refinement, rhs, norm, rhs->unit, false)};
    if (!first)
        job_log(engine->job, LAMINA_LOG_DETAIL, "restarting from the true residual, %.2e", rhs_residual(rhs));
    TRY(corrections_iterate(&run->refinement, goals));
    with = (Conveying){run->with.x, vector_of(run, VECTOR_BEST), with.source,
                       system->equilibration.column_divisors != NULL ? with.divisors : NULL,
                       ldexp(rhs->unit, system->exponent)};
    engine_run(engine, SETUP(add_correction, rows, with));
    rhs->stop = goals[0].stop;
    return engine_agree(engine);
}

/* The caller's x is always the best so far. */
static Status refine(DeviceRun *run, double *x) {
    Rhs *rhs = run->refinement.rhs;
    const int32_t rows = run->with.a.count;
    bool gains = true;
    for (bool first = true; gains && !rhs->check.solved && checkpoint_lets_go_on(&run->refinement); first = false) {
        const double before = rhs_residual(rhs);
        TRY(correct(run, first));
        gains = rhs->stop == STOP_CONVERGED;
        run->solver->reuse.has_failed =
            run->solver->reuse.inheritance != INHERITS_NOTHING && !gains && rhs->stop != STOP_ITERATION_LIMIT;
        TRY(check(run));
        if (rhs_residual(rhs) < before)
            engine_gather(run->engine, x, run->with.x, NULL, rows, sizeof *x);
        gains = gains && rhs_residual(rhs) < 0.5 * before;
    }
    return LAMINA_OK;
}

/* Its squares are summed as they are. */
static bool is_ordinary(double norm) {
    return norm > 1e-100 && norm < 1e100;
}

static double measure_fixed_rows(const DeviceRun *run) {
    Engine *engine = run->engine;
    const int32_t count = run->system->fixed_rows;
    double *b = NEW_ARRAY(engine, b, count), *scales = NEW_ARRAY(engine, scales, count);
    engine_gather(engine, b, run->with.b, run->system->fixed, count, sizeof *b);
    engine_gather(engine, scales, run->system->scales, run->system->fixed, count, sizeof *scales);
    const double norm = measure(engine, b, scales, count).by_rows.euclidean;
    ENGINE_FREE_ALL(engine, b, scales);
    return norm;
}

/* A matrix that may be singular is left to the host. */
static Status estimate_error(DeviceRun *run, double initial, double *x) {
    Refinement *refinement = &run->refinement;
    Rhs *rhs = refinement->rhs;
    if (error_estimate_is_due(refinement) && solver_has_constraints(run->solver))
        rhs->fixed_b = measure_fixed_rows(run);
    while (error_estimate_is_due(refinement)) {
        TRY(error_estimate_apply(refinement, refinement->iterations, initial));
        TRY(rhs->check.solved ? LAMINA_OK : check(run));
        TRY(rhs->estimate.x_norm == 0 ? refine(run, x) : LAMINA_OK);
    }
    return LAMINA_OK;
}

static Status run_candidate(DeviceRun *run, const Candidates *candidates, LinOp *root, double *x) {
    Solver *solver = run->solver;
    Refinement *refinement = &run->refinement;
    Rhs *rhs = refinement->rhs;
    const RowNorms b = measure(run->engine, run->with.b, run->system->scales, run->with.a.count);
    if (!is_ordinary(b.plain.euclidean) || !is_ordinary(b.by_rows.euclidean))
        return engine_agree(run->engine);
    *rhs = (Rhs){.criterion = criterion_of_norms(&refinement->checker, b, &solver->config), .meets_constraints = true};
    TRY(check(run));
    const double initial = rhs_residual(rhs);
    if (!(initial < 1e8))
        return LAMINA_OK;
    solver->last.history.length = 0;
    solver->last.iterate_seconds = 0;
    refinement_record(refinement, initial);
    run->log.last.spec = root->request.spec;
    refinement->root = root;
    refinement->rule = (SwitchRule){.alternative = INFINITY, .estimate_work = INFINITY};
    if (!rhs->check.solved) {
        step_log_add(&run->log, solver, root, reuse_reason(solver, candidates->why), 0);
        SwitchRule rule = reuse_rule_of(solver, root, rhs->check.reduction, 0);
        if (solver->reuse.inheritance == INHERITS_NOTHING)
            rule = switch_rule_for(PROBLEM_OF(solver), candidates, candidates->items, root, 0);
        rule.estimate_work = INFINITY;
        corrections_begin(refinement, root, rule);
        TRY(refine(run, x));
    }
    TRY(estimate_error(run, initial, x));
    if (!rhs->check.solved)
        return LAMINA_OK;
    solver->reuse.has_failed = false;
    engine_gather(run->engine, x, run->with.x, NULL, run->with.a.count, sizeof *x);
    reuse_note_run(solver, root, refinement->iterations, rhs_digits_since(rhs, initial));
    return LAMINA_OK;
}

/* NULL where it is the host's to solve: by factors, with ties, in single precision, or with a checkpoint. */
static LinOp *prepare_root(Solver *solver, Candidates *candidates) {
    LinOp *root = NULL;
    if (!solver_is_square(solver) || solver->tree.single || solver->system.constraints.ties.count > 0 ||
        solver->checkpointing.path != NULL || candidates_create(PROBLEM_OF(solver), 1, candidates) != LAMINA_OK)
        return NULL;
    const OpSpec *spec = &candidates->items[0].spec;
    const KrylovMethod *method = krylov_method_for(spec);
    if (method == NULL || method->requirement == REQUIRE_NORMAL ||
        (solver->reuse.inheritance == INHERITS_PRECONDITIONER && !tree_holds(&solver->tree, spec, 1)))
        return NULL;
    return tree_prepare(solver, spec, 1, &root) == LAMINA_OK ? root : NULL;
}

Status device_solve(Solver *solver, const double *b, double *x, lamina_result *result) {
    const double start = clock_seconds();
    Candidates candidates;
    LinOp *root = prepare_root(solver, &candidates);
    if (root == NULL)
        return LAMINA_NOT_CONVERGED;
    Upload *resident = &solver->reuse.resident;
    Engine *engine = &resident->engine;
    DeviceRun run = {solver, engine, &solver->reuse.on_device, {resident->rows, .b = b}, .scales = scales_of(solver)};
    Checking *with = &run.with;
    run.refinement = (Refinement){.solver = solver,
                                  .checkpoint = &run.checkpoint,
                                  .checker = {.a = solver->system.given,
                                              .traits = &solver->system.given_traits,
                                              .scales = &run.scales,
                                              .contrast = solver->system.contrast},
                                  .count = 1,
                                  .start = start};
    if (run.system->source == NULL)
        upload_ways(&run);
    with->fixed = run.system->fixed;
    NEW_ARRAY(engine, with->r, with->a.count);
    NEW_ARRAY(engine, with->bound, with->a.count);
    engine_gather(engine, NEW_ARRAY(engine, with->x, resident->source->columns), x, NULL, with->a.count, sizeof *x);
    Status status = checkpoint_create(solver, NULL, 1, 1, &run.checkpoint);
    status = status == LAMINA_OK ? run_candidate(&run, &candidates, root, x) : status;
    checkpoint_destroy(&run.checkpoint);
    device_finish_all(&solver->device);
    ENGINE_FREE_ALL(engine, with->r, with->bound, with->x);
    result->iterations = run.refinement.iterations;
    TRY(status == LAMINA_OK ? engine_agree(engine) : status);
    if (!run.refinement.rhs->check.solved)
        return LAMINA_NOT_CONVERGED;
    solver_report_solved(&run.refinement, &run.log, result);
    return LAMINA_OK;
}
