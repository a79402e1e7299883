#include "driver/check.h"

#include "base/memory.h"
#include "driver/least_squares.h"

#include <float.h>
#include <math.h>

/* In units of epsilon |A| |x|. A correctly rounded x leaves about a tenth. */
static const double floor_reach = 2, floor_aim = 0.1;
/* In x, where the residual times the contrast tells it. */
static const double aimed_error = 10 * DEFAULT_RTOL, most_error = 1e-4;
/* Taken for the relative rounding floor of a matrix-free operator, whose |A| |x| is unknown. */
static const double operator_floor = 100 * DBL_EPSILON;

Status checker_prepare(Checker *checker) {
    Job *job = checker->a->job;
    TRY(job_agree(job, ALLOCATE(&job->error, checker->row_scratch, checker->a->matrix->rows.count)));
    return checker->transposed != NULL ? least_squares_prepare(checker) : LAMINA_OK;
}

void checker_destroy(Checker *checker) {
    free(checker->row_scratch);
    free(checker->column_scratch);
    free(checker->misfit);
    free(checker->column_sizes);
    free(checker->column_sums);
    free(checker->column_weights);
}

static RowNorms norms_of(const Checker *checker, const double *values) {
    const Job *job = checker->a->job;
    const int32_t rows = checker->a->matrix->rows.count;
    const Norms plain = host_norms(job, values, rows);
    const double *largest = checker->scales->largest;
    return (RowNorms){plain, largest != NULL ? host_norms_divided(job, values, largest, rows) : plain};
}

static NormPair euclidean(RowNorms norms) {
    return (NormPair){norms.plain.euclidean, norms.by_rows.euclidean};
}

void criterion_tighten(Criterion *criterion, double hidden) {
    const double unit = criterion->scale.by_rows / hidden;
    criterion->hidden = fmax(criterion->hidden, hidden);
    criterion->target.by_rows = fmin(criterion->target.by_rows, fmax(aimed_error * unit, criterion->least));
    criterion->fallback = fmin(criterion->fallback, fmax(most_error * unit, criterion->least));
}

static Criterion criterion_of(const Checker *checker, const double *b, RowNorms norms, const Config *config) {
    Criterion criterion = {.checker = checker,
                           .b = b,
                           .b_norms = norms.plain,
                           .scaled_b_norms = norms.by_rows,
                           .b_unit = 1,
                           .hidden = 1,
                           .scale = euclidean(norms),
                           .takes_floor = config->rtol == RTOL_AUTO};
    double atol = config->atol;
    if (checker->transposed != NULL && isfinite(criterion.scale.plain)) {
        criterion.b_unit = power_of_two_near(criterion.scale.plain);
        criterion.scale = (NormPair){.plain = least_squares_gradient(&criterion, b).euclidean};
        atol = ldexp(atol, traits_exponent(checker->traits) - ilogb(criterion.b_unit));
    }
    const NormPair scale = criterion.scale;
    const double plain = fmax(config_rtol(config) * scale.plain, atol);
    const double by_rows = scale.plain > 0 ? fmax(config_rtol(config), atol / scale.plain) * scale.by_rows
                           : atol > 0      ? INFINITY
                                           : 0;
    criterion.target = criterion.promise = (NormPair){plain, by_rows};
    criterion.fallback = by_rows;
    if (scale.plain > 0)
        criterion.least = fmax(atol / scale.plain, checker->multiply != NULL ? operator_floor : 0) * scale.by_rows;
    if (criterion.takes_floor && checker->contrast > 1 && scale.plain > 0)
        criterion_tighten(&criterion, checker->contrast);
    return criterion;
}

Criterion criterion_create(const Checker *checker, const double *b, const Config *config) {
    return criterion_of(checker, b, norms_of(checker, b), config);
}

Criterion criterion_of_norms(const Checker *checker, RowNorms b, const Config *config) {
    return criterion_of(checker, NULL, b, config);
}

NormPair check_relative_pair(const Criterion *criterion, NormPair residual) {
    const NormPair scale = criterion->scale;
    return (NormPair){scale.plain > 0 ? residual.plain / scale.plain : residual.plain,
                      scale.by_rows > 0 && isfinite(scale.by_rows) ? residual.by_rows / scale.by_rows : 0};
}

/* Bounds on what rounding adds to A x. A row's sum is off by at most its length times epsilon |A| |x|, and in a
 * symmetric matrix no column is longer or heavier than the rows are. */
static NormPair product_noise(const Checker *checker, double x_norm) {
    const Traits *traits = checker->traits;
    const double longest = traits->shown.symmetric ? (double)traits->shown.longest_row : INFINITY;
    const double growth = DBL_EPSILON * x_norm * fmin(sqrt((double)checker->a->matrix->nonzeros), longest);
    const double scaled = checker->scales->norm;
    const bool has_bound = traits->shown.symmetric && checker->scales->largest != NULL;
    return (NormPair){growth * traits->norm, growth * (has_bound ? sqrt(scaled * longest) : scaled)};
}

static bool could_decide(double noise, double residual, double target) {
    return noise > (residual <= target ? target - residual : 0.1 * residual);
}

static bool either_could_decide(NormPair noise, NormPair residual, NormPair target) {
    return could_decide(noise.plain, residual.plain, target.plain) ||
           could_decide(noise.by_rows, residual.by_rows, target.by_rows);
}

static double settling_target(const Criterion *criterion) {
    return fmax(criterion->promise.by_rows, DEFAULT_RTOL * criterion->scale.by_rows);
}

/* `exact` is the residual without the rounding of the product. */
static void decide(const Criterion *criterion, NormPair exact, Check *check) {
    const NormPair residual = check->residual, target = criterion->target, floor = check->floor;
    check->at_floor = floor.plain > 0 && isfinite(residual.plain) &&
                      exact.plain <= fmax(target.plain, floor_reach * floor.plain) &&
                      exact.by_rows <= fmax(target.by_rows, floor_reach * floor.by_rows);
    const bool is_near = fmin(exact.by_rows, check->unrounded) <= settling_target(criterion) &&
                         exact.by_rows <= fmax(target.by_rows, HIGHEST_FLOOR * criterion->scale.by_rows);
    check->meets_target = isfinite(residual.plain) && residual.plain <= target.plain &&
                          (residual.by_rows <= target.by_rows || (check->at_floor && is_near));
    check->settled = check->at_floor && is_near && isfinite(check->unrounded);
    check->solved = check->meets_target || (criterion->takes_floor && check->settled);
}

static double needed_reduction(const Criterion *criterion, const Check *check) {
    const NormPair target = criterion->target, floor = check->floor;
    const double plain = fmax(target.plain, criterion->takes_floor ? floor_aim * floor.plain : 0);
    const double by_rows = fmax(target.by_rows, fmin(floor_aim * floor.by_rows, settling_target(criterion)));
    return fmin(fmin(plain / check->residual.plain, by_rows / check->residual.by_rows), 1);
}

void check_take_target(const Criterion *criterion, Check *check) {
    check->reduction = needed_reduction(criterion, check);
}

static bool has_floors(const Check *check) {
    return check->floor.plain > 0 && !check->at_floor;
}

/* Writes the residual of the rows that still stand in the way, as the methods see it, and zero for the others: those
 * that meet their share of both targets, or have nothing left but rounding while some other has. Returns its norm.
 * It writes over the |A| |x| in the checker's `row_scratch`, which it needs where the check has floors. */
static double select_open_rows(const Criterion *criterion, const Check *check, const double *r) {
    const Checker *checker = criterion->checker;
    const Layout *rows = &checker->a->matrix->rows;
    const double share = 0.25 / sqrt((double)rows->total), *divisors = checker->row_divisors;
    const double plain = share * criterion->target.plain, by_rows = share * criterion->target.by_rows;
    double *open = checker->row_scratch;
#pragma omp parallel for num_threads(checker->a->job->threads)
    for (int32_t row = 0; row < rows->count; row++) {
        const double size = fabs(r[row]);
        const bool is_met = (size <= plain && size <= by_rows * checker->scales->largest[row]) ||
                            (has_floors(check) && size <= DBL_EPSILON * open[row]);
        open[row] = is_met ? 0 : divisors != NULL ? r[row] / divisors[row] : r[row];
    }
    return host_norms(checker->a->job, open, rows->count).euclidean;
}

static double whole_norm(const Checker *checker, const Check *check, const double *r) {
    if (checker->row_divisors == NULL)
        return check->r_norm;
    return host_norms_divided(checker->a->job, r, checker->row_divisors, checker->a->matrix->rows.count).euclidean;
}

static double remaining_of(const Criterion *criterion, const Check *check, const double *r) {
    if (criterion->checker->scales->largest == NULL || isinf(check->residual.plain))
        return check->residual.plain;
    const double open = check->x_is_zero ? 0 : select_open_rows(criterion, check, r);
    return open > 0 ? open : whole_norm(criterion->checker, check, r);
}

/* A few large rows that are met would end a method before it has looked at the others, so they are left out. */
double *check_correction_rhs(const Criterion *criterion, const Check *check, const double *x, const double *r) {
    const Checker *checker = criterion->checker;
    const bool selects = checker->scales->largest != NULL && whole_norm(checker, check, r) > 4 * check->remaining;
    if (selects && has_floors(check))
        host_multiply_magnitudes(checker->a, x, checker->row_scratch);
    if (selects)
        select_open_rows(criterion, check, r);
    else
        host_divide(checker->a->job, checker->row_scratch, r, checker->row_divisors, checker->a->matrix->rows.count);
    return checker->row_scratch;
}

static double backward_error(double residual, double a_norm, double x_largest, double b_largest) {
    return residual > 0 ? residual / ((x_largest > 0 ? a_norm * x_largest : 0) + b_largest) : 0;
}

static double worse_backward_error(const Criterion *criterion, RowNorms residual, double x_largest) {
    const Checker *checker = criterion->checker;
    return fmax(
        backward_error(residual.plain.largest, checker->traits->norm, x_largest, criterion->b_norms.largest),
        backward_error(residual.by_rows.largest, checker->scales->norm, x_largest, criterion->scaled_b_norms.largest));
}

Check check_of_bounds(const Criterion *criterion, RowNorms bounds, Norms x) {
    Check check = {.residual = euclidean(bounds), .unrounded = INFINITY, .r_norm = bounds.plain.euclidean, .x = x};
    if (!isfinite(check.residual.plain + check.residual.by_rows + x.euclidean))
        check.residual = (NormPair){INFINITY, INFINITY};
    decide(criterion, check.residual, &check);
    check.reduction = needed_reduction(criterion, &check);
    check.backward_error = worse_backward_error(criterion, bounds, x.largest);
    return check;
}

/* Epsilon |A| |x|, whose rows are left in the checker's `row_scratch`, where they may be already. */
static NormPair find_floor(const Checker *checker, const double *x, bool has_sizes) {
    if (!has_sizes)
        host_multiply_magnitudes(checker->a, x, checker->row_scratch);
    const NormPair sizes = euclidean(norms_of(checker, checker->row_scratch));
    return (NormPair){DBL_EPSILON * sizes.plain, DBL_EPSILON * sizes.by_rows};
}

/* Rounding in the product could hide a residual, and refinement against the rounded product seeks out just such an x.
 * Where that could decide anything, by the bounds and then by |A| |x| itself, the larger of two residuals counts. */
static Check check_residual(const Criterion *criterion, const double *x, Norms x_norms, bool has_sizes, double *r,
                            double unrounded) {
    const Checker *checker = criterion->checker;
    const NormPair noise = product_noise(checker, x_norms.euclidean), target = criterion->target;
    const double longest = (double)checker->traits->shown.longest_row;
    RowNorms norms =
        x_norms.largest > 0 ? norms_of(checker, r) : (RowNorms){criterion->b_norms, criterion->scaled_b_norms};
    Check check = {
        .residual = euclidean(norms), .unrounded = unrounded, .x = x_norms, .x_is_zero = x_norms.largest == 0};
    NormPair exact = check.residual;
    const bool is_finite = !isinf(x_norms.largest) && !isinf(exact.plain);
    const bool may_be_noise = is_finite && checker->multiply == NULL && either_could_decide(noise, exact, target);
    const NormPair floor = may_be_noise ? find_floor(checker, x, has_sizes) : (NormPair){0};
    if (!is_finite) {
        check.residual = exact = (NormPair){INFINITY, INFINITY};
    } else if (may_be_noise &&
               either_could_decide((NormPair){longest * floor.plain, longest * floor.by_rows}, exact, target)) {
        const double doubt = host_residual_accurate(checker->a, criterion->b, x, r);
        norms = norms_of(checker, r);
        exact = (NormPair){norms.plain.euclidean + doubt, norms.by_rows.euclidean + DBL_EPSILON * noise.by_rows};
        check.residual =
            (NormPair){fmax(check.residual.plain, exact.plain), fmax(check.residual.by_rows, exact.by_rows)};
        if ((check.residual.plain > target.plain || check.residual.by_rows > target.by_rows) && isfinite(floor.plain) &&
            isfinite(floor.by_rows))
            check.floor = floor;
    }
    decide(criterion, exact, &check);
    check.r_norm = norms.plain.euclidean;
    check.reduction = needed_reduction(criterion, &check);
    check.remaining = check.solved ? 0 : remaining_of(criterion, &check, r);
    check.backward_error = worse_backward_error(criterion, norms, x_norms.largest);
    return check;
}

Check check_product(const Criterion *criterion, const double *x, double *r, double unrounded) {
    const HostOperator *a = criterion->checker->a;
    host_add_multiple(a->job, r, criterion->b, -1, r, a->matrix->rows.count);
    return check_residual(criterion, x, host_norms(a->job, x, a->matrix->columns.count), false, r, unrounded);
}

Check check_solution(const Criterion *criterion, const double *x, double *r, double unrounded) {
    HostOperator *a = criterion->checker->a;
    if (criterion->checker->transposed != NULL)
        return least_squares_check(criterion, x, r, false);
    const Norms x_norms = host_norms(a->job, x, a->matrix->columns.count);
    if (x_norms.largest > 0 && criterion->checker->multiply != NULL)
        criterion->checker->multiply(criterion->checker->solver, x, r);
    else if (x_norms.largest > 0)
        host_multiply_sized(a, x, r, criterion->checker->row_scratch);
    host_add_multiple(a->job, r, criterion->b, x_norms.largest > 0 ? -1 : 0, x_norms.largest > 0 ? r : criterion->b,
                      a->matrix->rows.count);
    return check_residual(criterion, x, x_norms, x_norms.largest > 0, r, unrounded);
}

double check_unrounded(const Criterion *criterion, const double *r, const double *d) {
    const Checker *checker = criterion->checker;
    host_residual_accurate(checker->a, r, d, checker->row_scratch);
    return norms_of(checker, checker->row_scratch).by_rows.euclidean;
}
