#include "driver/range.h"

#include "base/memory.h"
#include "driver/stop_reason.h"
#include "graph/components.h"

#include <float.h>
#include <string.h>

typedef enum RowClass { ROW_EMPTY = 1, ROW_PRESCRIBED = 2, ROW_CONSTRAINT = 4, ROW_OTHER = 8 } RowClass;

/* The rows of some kinds; of those, the real or the imaginary parts, or a solid's along one axis. */
typedef struct Group {
    unsigned kinds;
    int32_t part;
    Strides parts;
} Group;

typedef struct Survey {
    HostOperator *a;
    int32_t rows;
    uint8_t *kind;
    double *size; /* the sum of each row's magnitudes */
    double *x;
    double *product;
} Survey;

static bool is_member(const Survey *survey, Group group, int32_t row) {
    const DistMatrix *matrix = survey->a->matrix;
    return (survey->kind[row] & group.kinds) != 0 &&
           strides_component(matrix, group.parts, matrix->rows.first + row) == group.part;
}

static void classify(Survey *survey, const System *system) {
    const DistMatrix *matrix = survey->a->matrix;
    const SaddlePoint *saddle = &system->features.saddle;
    const bool by_fields = matrix->field_count > 0 && saddle->is_found && !saddle->has_wrong_fields;
    const double sign = traits_sign(&system->given_traits);
    for (int32_t row = 0; row < survey->rows; row++)
        survey->x[row] = 1;
    host_multiply_magnitudes(survey->a, survey->x, survey->size);
#pragma omp parallel for num_threads(survey->a->job->threads)
    for (int32_t row = 0; row < survey->rows; row++) {
        const double diagonal = csr_diagonal(&matrix->local, row);
        const bool is_constraint =
            by_fields ? row_is_constraint(matrix, (ConstraintTest){0}, row) : sign * diagonal <= 0;
        survey->kind[row] = survey->size[row] == 0                ? ROW_EMPTY
                            : survey->size[row] == fabs(diagonal) ? ROW_PRESCRIBED
                            : is_constraint                       ? ROW_CONSTRAINT
                                                                  : ROW_OTHER;
    }
}

/* In doubles, the partial sums' rounding would outweigh that of the terms. */
static double sum_over(const Survey *survey, Group group, const double *values) {
    long double sum = 0;
    for (int32_t row = 0; row < survey->rows; row++)
        sum += !is_member(survey, group, row) ? 0 : values != NULL ? values[row] : 1;
    return host_dot(survey->a->job, &(double){(double)sum}, &(double){1}, 1);
}

/* What rounding may leave of the sum of the group's rows; 0 if it is empty, or if that could hide its smallest row. */
static double rounding_of(Survey *survey, Group group) {
    const Job *job = survey->a->job;
    double least = INFINITY;
    for (int32_t row = 0; row < survey->rows; row++) {
        survey->product[row] = is_member(survey, group, row) ? survey->size[row] : 0;
        least = survey->product[row] > 0 ? fmin(least, survey->size[row]) : least;
    }
    const double rounding = 4 * DBL_EPSILON * host_norms(job, survey->product, survey->rows).euclidean;
    return rounding <= -1e-5 * job_max_real(job, -least) ? rounding : 0;
}

/* Whether the group's rows sum to zero in every column that is not prescribed, as random vectors show. */
static bool cancels(Survey *survey, Group group) {
    enum { TRIALS = 3 };
    const double rounding = rounding_of(survey, group);
    for (uint64_t seed = 1; rounding > 0 && seed <= TRIALS; seed++) {
        host_randomize(survey->a->job, &survey->a->matrix->rows, seed, survey->x);
        for (int32_t row = 0; row < survey->rows; row++)
            survey->x[row] = survey->kind[row] == ROW_PRESCRIBED ? 0 : survey->x[row];
        host_multiply(survey->a, survey->x, survey->product);
        if (!(fabs(sum_over(survey, group, survey->product)) <= rounding))
            return false;
    }
    return rounding > 0;
}

/* With the prescribed values in place, the mean of the group's residual is the same for every x. */
static void write_imbalance(Survey *survey, Group group, const double *b, double *outside) {
    const Csr *csr = &survey->a->matrix->local;
    for (int32_t row = 0; row < survey->rows; row++)
        survey->x[row] = survey->kind[row] == ROW_PRESCRIBED ? b[row] / csr_diagonal(csr, row) : 0;
    host_multiply(survey->a, survey->x, survey->product);
    const double mean =
        (sum_over(survey, group, b) - sum_over(survey, group, survey->product)) / sum_over(survey, group, NULL);
    for (int32_t row = 0; row < survey->rows; row++)
        outside[row] = is_member(survey, group, row) ? mean : outside[row];
}

/* Such a load mostly turns the body too, so without the rotations no method would find the least residual. */
static void find_free_translations(Survey *survey, Refinement *refinement, Strides axes) {
    Group group = {.kinds = ROW_CONSTRAINT | ROW_OTHER, .parts = axes};
    bool is_free[MAX_BLOCK_ROWS] = {false};
    double *outside = refinement->outsides;
    for (group.part = 0; group.part < axes.size; group.part++)
        is_free[group.part] = cancels(survey, group);
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        if (!rhs_is_open(rhs))
            continue;
        memset(outside, 0, (size_t)survey->rows * sizeof *outside);
        for (group.part = 0; group.part < axes.size; group.part++)
            if (is_free[group.part])
                write_imbalance(survey, group, rhs->criterion.b, outside);
        const double net_force = host_norms(survey->a->job, outside, survey->rows).euclidean;
        rhs->unreachable = isfinite(net_force) ? fmax(rhs->unreachable, net_force) : rhs->unreachable;
        rhs->moves_body = rhs_has_no_solution(rhs);
    }
}

/* The rows that sum to zero, in both parts of a complex matrix: the constraints, or all. It has no kinds if neither do.
 */
static Group find_cancelling(Survey *survey) {
    Group group = {.kinds = ROW_CONSTRAINT, .parts = {.size = dist_matrix_rows_per_unknown(survey->a->matrix)}};
    bool does_cancel = cancels(survey, group);
    group.kinds |= does_cancel ? 0 : ROW_OTHER;
    does_cancel = does_cancel || cancels(survey, group);
    if (!does_cancel || (group.parts.size > 1 && !cancels(survey, (Group){group.kinds, 1, group.parts})))
        group.kinds = 0;
    return group;
}

static void write_outside(Survey *survey, Group cancelling, const double *b, double *outside) {
    for (int32_t row = 0; row < survey->rows; row++)
        outside[row] = survey->kind[row] == ROW_EMPTY ? b[row] : 0;
    for (cancelling.part = 0; cancelling.kinds != 0 && cancelling.part < cancelling.parts.size; cancelling.part++)
        write_imbalance(survey, cancelling, b, outside);
}

static bool examine(Survey *survey, Refinement *refinement, Strides axes) {
    const Solver *solver = refinement->solver;
    if (refinement->is_solid)
        find_free_translations(survey, refinement, axes);
    if (solver_has_constant_null_vector(solver))
        return false;
    const Group cancelling = find_cancelling(survey);
    refinement->constraints_cancel = cancelling.kinds == ROW_CONSTRAINT;
    bool found = false;
    for (int32_t c = 0; c < refinement->count; c++) {
        Rhs *rhs = &refinement->rhs[c];
        double *outside = refinement->outsides + (int64_t)c * survey->rows;
        if (!rhs_is_open(rhs))
            continue;
        write_outside(survey, cancelling, rhs->criterion.b, outside);
        rhs->unreachable = host_norms(solver->job, outside, survey->rows).euclidean;
        rhs->outside = isfinite(rhs->unreachable) && rhs_has_no_solution(rhs) ? outside : NULL;
        rhs->unreachable = rhs->outside != NULL ? rhs->unreachable : 0;
        found = found || rhs->outside != NULL;
    }
    return found;
}

/* The caller closes `survey`, also after a failure. */
static Status open_survey(const Solver *solver, Survey *survey) {
    Job *job = solver->job;
    *survey = (Survey){.a = solver->system.checked, .rows = solver->system.checked->matrix->rows.count};
    TRY(job_agree(job, ALLOCATE(&job->error, survey->kind, survey->rows)));
    TRY(job_agree(job, ALLOCATE(&job->error, survey->size, 3 * (int64_t)survey->rows)));
    survey->x = survey->size + survey->rows;
    survey->product = survey->x + survey->rows;
    classify(survey, &solver->system);
    return LAMINA_OK;
}

static void close_survey(Survey *survey) {
    free(survey->kind);
    free(survey->size);
}

bool range_examine(Refinement *refinement) {
    Solver *solver = refinement->solver;
    Job *job = solver->job;
    if (refinement->is_range_examined || solver->matrix_free.is_in_use || !solver_is_square(solver))
        return false;
    const Strides axes = components_find_strides(job, solver->system.checked->matrix);
    refinement->is_range_examined = true;
    refinement->is_solid = axes.size > 1;
    if (solver_has_constant_null_vector(solver) && !refinement->is_solid)
        return false;
    Survey survey;
    const bool found = open_survey(solver, &survey) == LAMINA_OK &&
                       job_agree(job, ALLOCATE(&job->error, refinement->outsides,
                                               (int64_t)refinement->count * survey.rows)) == LAMINA_OK &&
                       examine(&survey, refinement, axes);
    close_survey(&survey);
    if (!found) {
        free(refinement->outsides);
        refinement->outsides = NULL;
    }
    return found;
}

Status range_project(const Solver *solver, double *values, bool *is_singular) {
    Job *job = solver->job;
    Survey survey;
    double *outside = NULL;
    Status status = open_survey(solver, &survey);
    status = status == LAMINA_OK ? job_agree(job, ALLOCATE(&job->error, outside, survey.rows)) : status;
    if (status == LAMINA_OK) {
        write_outside(&survey, find_cancelling(&survey), values, outside);
        host_add_multiple(job, values, values, -1, outside, survey.rows);
        *is_singular = host_norms(job, outside, survey.rows).largest > 0;
    }
    close_survey(&survey);
    free(outside);
    return status;
}
