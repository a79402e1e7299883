#include "driver/least_squares.h"

#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The backward error that a dense QR factorisation leaves. */
static const double working_precision = 1e-15;

static Status allocate_vectors(Checker *checker) {
    Error *error = &checker->a->job->error;
    const DistMatrix *matrix = checker->a->matrix;
    TRY(ALLOCATE(error, checker->misfit, matrix->rows.count));
    TRY(ALLOCATE(error, checker->column_scratch, matrix->columns.count));
    TRY(ALLOCATE(error, checker->column_sizes, matrix->columns.count));
    TRY(ALLOCATE(error, checker->column_sums, matrix->columns.count));
    return ALLOCATE(error, checker->column_weights, matrix->columns.count);
}

static double weight_of_column(const Checker *checker, int32_t column, double unit) {
    const Csr *csr = &checker->transposed->matrix->local;
    double lightest = INFINITY;
    double largest = 0;
    FOR_EACH_ENTRY (entry, csr, column) {
        const double scale = host_factor(checker->transposed, checker->row_scratch, csr->column[entry]);
        lightest = csr->value[entry] != 0 ? fmin(lightest, scale) : lightest;
        largest = fmax(largest, fabs(csr->value[entry]) / scale);
    }
    return largest > 0 ? (unit * lightest) * (largest * lightest) : 0;
}

Status least_squares_prepare(Checker *checker) {
    const DistMatrix *matrix = checker->a->matrix;
    const double unit = ldexp(1, traits_exponent(checker->traits));
    TRY(job_agree(checker->a->job, allocate_vectors(checker)));
    for (int32_t row = 0; row < matrix->rows.count; row++)
        checker->row_scratch[row] = row_scale(checker->scales, row);
    host_fetch_ghosts(checker->transposed, checker->row_scratch);
    for (int32_t column = 0; column < matrix->columns.count; column++)
        checker->column_weights[column] = weight_of_column(checker, column, unit);
    for (int32_t row = 0; row < matrix->rows.count; row++)
        checker->row_scratch[row] = unit;
    host_multiply_magnitudes(checker->transposed, checker->row_scratch, checker->column_sums);
    for (int32_t column = 0; column < matrix->columns.count; column++)
        checker->column_sums[column] = isnormal(checker->column_sums[column]) ? checker->column_sums[column] : 1;
    return LAMINA_OK;
}

static Norms multiply_transposed(const Criterion *criterion, const double *r,
                                 void (*multiply)(HostOperator *, const double *, double *)) {
    const Checker *checker = criterion->checker;
    const DistMatrix *matrix = checker->a->matrix;
    const double unit = ldexp(1, traits_exponent(checker->traits));
#pragma omp parallel for num_threads(checker->a->job->threads)
    for (int32_t row = 0; row < matrix->rows.count; row++)
        checker->row_scratch[row] = r[row] / criterion->b_unit * unit;
    multiply(checker->transposed, checker->row_scratch, checker->column_scratch);
    return host_norms(checker->a->job, checker->column_scratch, matrix->columns.count);
}

Norms least_squares_gradient(const Criterion *criterion, const double *r) {
    return multiply_transposed(criterion, r, host_multiply);
}

static double by_rows(const Checker *checker, const double *values) {
    return host_norms_divided(checker->a->job, values, checker->scales->largest, checker->a->matrix->rows.count)
        .euclidean;
}

static double by_columns(const Checker *checker, const double *values, const double *divisors) {
    return host_norms_divided(checker->a->job, values, divisors, checker->a->matrix->columns.count).euclidean;
}

static double ratio(double part, double whole) {
    return part == 0 ? 0 : part / whole;
}

/* A'y over |A'| |y|. Either large columns or heavy rows could hide the others, so this is the larger of two means: with
 * the columns scaled alike, and of each column's own ratio. In the second, a column whose rows are all met is measured
 * against a typical residual. `*gradient` is ||A'y||. */
static double obliqueness(const Criterion *criterion, const double *y, double *gradient) {
    const Checker *checker = criterion->checker;
    const DistMatrix *matrix = checker->a->matrix;
    const double typical = by_rows(checker, y) / sqrt((double)matrix->rows.total) / criterion->b_unit;
    double *sizes = checker->column_sizes;
    multiply_transposed(criterion, y, host_multiply_magnitudes);
    const double size = by_columns(checker, checker->column_scratch, checker->column_sums);
    for (int32_t column = 0; column < matrix->columns.count; column++)
        sizes[column] = fmax(checker->column_scratch[column] + typical * checker->column_weights[column], DBL_MIN);
    *gradient = least_squares_gradient(criterion, y).euclidean;
    const double alike = ratio(by_columns(checker, checker->column_scratch, checker->column_sums), size);
    return fmax(alike, by_columns(checker, checker->column_scratch, sizes) / sqrt((double)matrix->columns.total));
}

/* The normal equations magnify the rounding in b - A x, so that is formed with twice the digits, in the checker's
 * `misfit`. Any other program would form it plainly, so that one must pass too. */
static void measure_residual(const Criterion *criterion, const double *x, double x_largest, Check *check) {
    const Checker *checker = criterion->checker;
    const int32_t rows = checker->a->matrix->rows.count;
    const double a_norm = checker->traits->norm;
    host_multiply(checker->a, x, checker->misfit);
    host_add_multiple(checker->a->job, checker->misfit, criterion->b, -1, checker->misfit, rows);
    const Norms plain = least_squares_gradient(criterion, checker->misfit);
    host_residual_accurate(checker->a, criterion->b, x, checker->misfit);
    check->residual.plain = fmax(plain.euclidean, least_squares_gradient(criterion, checker->misfit).euclidean);
    check->r_norm = host_norms(checker->a->job, checker->misfit, rows).euclidean;
    check->backward_error =
        ratio(plain.largest, ldexp(a_norm, traits_exponent(checker->traits)) *
                                 (a_norm * x_largest + criterion->b_norms.largest) / criterion->b_unit);
}

Check least_squares_check(const Criterion *criterion, const double *x, double *y, bool has_y) {
    const Checker *checker = criterion->checker;
    const Job *job = checker->a->job;
    const int32_t rows = checker->a->matrix->rows.count;
    const double x_largest = host_norms(job, x, checker->a->matrix->columns.count).largest;
    Check check = {.residual.plain = INFINITY, .unrounded = INFINITY, .remaining = INFINITY};
    if (isfinite(x_largest))
        measure_residual(criterion, x, x_largest, &check);
    if (isinf(check.residual.plain))
        return check;
    const double rtol = criterion->scale.plain > 0 ? criterion->target.plain / criterion->scale.plain : 0;
    const double tolerance = fmax(rtol * rtol, working_precision), b_size = criterion->scaled_b_norms.euclidean;
    host_multiply_magnitudes(checker->a, x, checker->row_scratch);
    const double size = by_rows(checker, checker->row_scratch) + b_size;
    if (has_y)
        host_add_multiple(job, checker->row_scratch, checker->misfit, -1, y, rows);
    if (!has_y || !(by_rows(checker, checker->row_scratch) <= tolerance * size))
        memcpy(y, checker->misfit, (size_t)rows * sizeof *y);
    const double misfit = 10 * ratio(by_rows(checker, y), size), oblique = obliqueness(criterion, y, &check.remaining);
    const bool is_stable = fmin(misfit, oblique) <= tolerance,
               is_small = check.residual.plain <= criterion->target.plain;
    check.meets_target = is_small && (is_stable || criterion->scale.plain == 0);
    check.at_floor = fmin(misfit, oblique) <= working_precision;
    check.settled = check.at_floor && has_y && DBL_EPSILON * size <= HIGHEST_FLOOR * b_size;
    check.solved = check.meets_target || (criterion->takes_floor && check.settled);
    check.reduction = fmin(fmin(tolerance / oblique, criterion->target.plain / check.residual.plain), 1);
    check.misfit_reduction = is_stable ? 0 : tolerance / misfit;
    return check;
}
