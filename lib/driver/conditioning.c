#include "driver/conditioning.h"

#include "auto/candidates.h"
#include "base/memory.h"
#include "base/text.h"
#include "sparse/contrast.h"

#include <math.h>

static Status take_as_host(Solver *solver, HostOperator *host, double *row_scales) {
    System *system = &solver->system;
    system->host = host;
    TRY(traits_examine_held(solver->job, host->matrix, &solver->tree.upload, row_scales, &system->traits));
    system->traits.row_scales = NULL;
    system->exponent = traits_exponent(&system->traits);
    return LAMINA_OK;
}

static Status find_constraints(void *user) {
    Solver *solver = user;
    System *system = &solver->system;
    return constraints_eliminate(system->checked, &system->traits, system->features.saddle.diagonal,
                                 &solver->tree.upload, &system->constraints);
}

static Status eliminate_constraints(Solver *solver) {
    System *system = &solver->system;
    Constraints *constraints = &system->constraints;
    if (!solver_may_eliminate(solver))
        return LAMINA_OK;
    TRY(upload_attempt(&solver->tree.upload, solver->job, find_constraints, solver));
    if (!solver_has_constraints(solver) && system->traits.multiplier_rows > 0)
        job_log(solver->job, LAMINA_LOG_DETAIL,
                "the %s short rows without a diagonal cannot be eliminated as multipliers",
                text_count(system->traits.multiplier_rows).text);
    if (!solver_has_constraints(solver))
        return LAMINA_OK;
    const int64_t reals = dist_matrix_rows_per_unknown(system->checked->matrix);
    job_log(solver->job, LAMINA_LOG_DETAIL, "constraints are eliminated: %s identity or penalty rows, %s multipliers",
            text_count(constraints->fixed_rows / reals).text, text_count(constraints->ties.count).text);
    TRY(take_as_host(solver, &constraints->left.host, NULL));
    system->features = features_examine(solver->job, system->host->matrix, &system->traits);
    return LAMINA_OK;
}

/* Without its constraints a matrix may be symmetric, and have a diagonal of one sign. */
void conditioning_find_contrast(Solver *solver, Engine *engine, Rows rows, const RowScales *scales) {
    System *system = &solver->system;
    Traits traits = solver_has_constraints(solver) ? system->left_traits : system->given_traits;
    if (solver->reuse.inheritance == INHERITS_PRECONDITIONER) {
        traits.largest = system->given_traits.largest;
        traits.least_coupling = system->given_traits.least_coupling;
    }
    const Contrast found = traits_dominate_clearly(&system->given_traits)
                               ? (Contrast){.jump = 1}
                               : contrast_find(engine, system->given->matrix, rows, &traits, scales);
    system->contrast = found.jump;
    system->has_stiff_groups = found.has_stiff_groups;
    if (found.jump > 1)
        job_log(solver->job, LAMINA_LOG_DETAIL, "the coefficients jump by %.0e, so stiff %s may float", found.jump,
                found.has_stiff_groups ? "groups of unknowns" : "regions");
}

/* Neither depends on the order, so a deferred copy leaves them to the user's matrix. */
Status conditioning_measure_rows(Solver *solver) {
    System *system = &solver->system;
    const bool is_in_place = system->renumbering != NULL && renumbering_is_in_place(system->renumbering);
    HostOperator *a = is_in_place ? system->given : system->checked;
    row_scales_destroy(&system->scales);
    TRY(row_scales_create(system->given, &system->given_traits, &system->scales));
    if (a != system->given)
        TRY(row_scales_permute(system->renumbering, &system->scales));
    if (solver_is_square(solver)) {
        Engine engine;
        engine_open_host(&engine, solver->job);
        conditioning_find_contrast(solver, &engine, csr_as_rows(&a->matrix->local), &system->scales);
        TRY(job_agree(solver->job, engine_end(&engine)));
    }
    return is_in_place ? row_scales_permute(system->renumbering, &system->scales) : LAMINA_OK;
}

static Status equilibrate_rows_left(Solver *solver) {
    System *system = &solver->system;
    RowScales scales = {.spread = system->traits.row_spread, .norm = system->traits.scaled_norm};
    if (!equilibration_is_needed(&scales))
        return LAMINA_OK;
    Status status =
        job_agree(solver->job, ALLOCATE(&solver->job->error, scales.owned, system->host->matrix->rows.count));
    scales.largest = scales.owned;
    status = status == LAMINA_OK ? take_as_host(solver, system->host, scales.owned) : status;
    if (status == LAMINA_OK)
        status = equilibrate_rows(system->host, &scales, &solver->tree.upload, &system->equilibration);
    row_scales_destroy(&scales);
    return status;
}

/* A small matrix is soon solved as it is. */
static bool may_become_symmetric(const Solver *solver) {
    const Traits *traits = &solver->system.traits;
    const DistMatrix *matrix = solver->system.host->matrix;
    return !traits->nearly_symmetric && !traits->mostly_symmetric && !matrix->is_complex &&
           traits->shown.zero_diagonals == 0 && matrix->rows.total >= LEAST_MULTIGRID_ROWS &&
           (schema_method_properties(&solver->config.tree) & PROPERTY_TAKES_NO_PC) == 0;
}

/* In SI units the residual of one field may be lost in the rounding of the other's. */
static Status balance_fields(Solver *solver) {
    System *system = &solver->system;
    const double divisor = sqrt(system->features.saddle.imbalance);
    if (!equilibration_is_needed(&(RowScales){.spread = fmax(divisor, 1 / divisor)}))
        return LAMINA_OK;
    const DistMatrix *matrix = system->host->matrix;
    Upload *upload = &solver->tree.upload;
    Engine *engine = &upload->engine;
    ConstraintTest test;
    int32_t *on_engine = NULL;
    upload_hold(upload, solver->job, &matrix->local);
    if (matrix->field_count == 0 && constraint_test_find(solver->job, matrix, &system->traits, &test))
        constraints_mark(engine, upload->rows, test, NEW_ARRAY(engine, on_engine, matrix->rows.count));
    const int32_t *marks =
        on_engine != NULL ? engine_download(engine, on_engine, matrix->rows.count, sizeof *marks) : NULL;
    Status status = engine_agree(engine);
    status =
        status == LAMINA_OK ? equilibrate_last_field(system->host, marks, divisor, &system->equilibration) : status;
    ENGINE_FREE_ALL(engine, on_engine, marks);
    return status;
}

/* Multigrid, Lamina's or PETSc's, expects a symmetric matrix in the units of its mesh, and is indifferent to their
 * spread. */
static Status find_divisors(void *user) {
    Solver *solver = user;
    System *system = &solver->system;
    Upload *upload = &solver->tree.upload;
    equilibration_destroy(&system->equilibration);
    const bool keeps_units =
        candidates_weigh_multigrid(PROBLEM_OF(solver)) || schema_tree_has(&solver->config.tree, PROPERTY_KEEPS_UNITS);
    if (keeps_units && features_are_coupled(&system->features))
        return system->features.saddle.is_found ? balance_fields(solver) : LAMINA_OK;
    if (may_become_symmetric(solver))
        TRY(equilibrate_to_symmetry(system->host, &system->equilibration));
    if (system->equilibration.row_divisors != NULL ||
        (keeps_units && system->traits.mostly_symmetric && system->traits.row_spread < 1e8))
        return LAMINA_OK;
    if (!system->traits.nearly_symmetric && !system->traits.complex_symmetric)
        return solver_has_constraints(solver)
                   ? equilibrate_rows_left(solver)
                   : equilibrate_rows(system->host, &system->scales, upload, &system->equilibration);
    if (keeps_units)
        return LAMINA_OK;
    return equilibrate_symmetrically(system->host, system->traits.row_spread, upload, &system->equilibration);
}

static Status equilibrate(Solver *solver) {
    System *system = &solver->system;
    Equilibration *scaled = &system->equilibration;
    TRY(upload_attempt(&solver->tree.upload, solver->job, find_divisors, solver));
    if (scaled->row_divisors == NULL)
        return LAMINA_OK;
    const double spread = system->traits.row_spread;
    TRY(take_as_host(solver, &scaled->host, NULL));
    if (scaled->column_divisors == NULL && system->traits.nearly_symmetric)
        job_log(solver->job, LAMINA_LOG_DETAIL, "the rows are scaled, which makes the matrix symmetric");
    else
        job_log(solver->job, LAMINA_LOG_DETAIL, "the matrix is equilibrated%s: its rows differ in scale by %.0e",
                scaled->column_divisors != NULL ? " symmetrically" : "", spread);
    const bool suited = system->features.suits_multigrid; /* a dense row's small diagonal does not change that */
    if (scaled->column_divisors == NULL)
        system->features = features_examine(solver->job, &scaled->matrix, &system->traits);
    system->features.suits_multigrid |= suited;
    return LAMINA_OK;
}

Status conditioning_apply(Solver *solver) {
    solver->system.amplification.factor = 0;
    TRY(eliminate_constraints(solver));
    solver->system.left_traits = solver->system.traits;
    TRY(conditioning_measure_rows(solver));
    return solver_is_square(solver) ? equilibrate(solver) : LAMINA_OK;
}

void conditioning_undo(Solver *solver) {
    System *system = &solver->system;
    equilibration_destroy(&system->equilibration);
    constraints_destroy(&system->constraints);
    row_scales_destroy(&system->scales);
    system->host = system->checked;
}
