#include "direct/augmented.h"

#include "base/integer.h"
#include "base/memory.h"
#include "comm/host_vector.h"
#include "sparse/assembly/assemble.h"

#include <float.h>
#include <math.h>

/* The weight of the identity block. The best one is the least singular value of the scaled A, which is not known; with
 * this one the augmented matrix is well enough conditioned from 1 down to about 1e-12. */
static const double alpha = 1e-10;

static bool is_tall(const DistMatrix *matrix) {
    return matrix->rows.total > matrix->columns.total;
}

/* Of the lightest among as many of the heaviest rows as there are columns, to a power of two. */
static double find_pivot_scale(const HostOperator *a, const RowScales *scales) {
    enum { LEAST = DBL_MIN_EXP - DBL_MANT_DIG, EXPONENTS = DBL_MAX_EXP - LEAST };
    int64_t rows[EXPONENTS] = {0};
    for (int32_t row = 0; row < a->matrix->rows.count; row++)
        rows[ilogb(row_scale(scales, row)) - LEAST]++;
    MPI_Allreduce(MPI_IN_PLACE, rows, EXPONENTS, MPI_INT64_T, MPI_SUM, a->job->comm);
    int32_t bin = EXPONENTS - 1;
    for (int64_t heavier = rows[bin]; heavier < smaller(a->matrix->rows.total, a->matrix->columns.total);)
        heavier += rows[--bin];
    return ldexp(1, bin + LEAST);
}

/* Scaling the columns of a wide matrix would change which x is the shortest. */
static void find_column_divisors(HostOperator *transposed, const RowScales *scales, double *ones, double *divisors) {
    const DistMatrix *matrix = transposed->matrix;
    for (int32_t row = 0; row < matrix->columns.count; row++)
        ones[row] = 1 / row_scale(scales, row);
    host_fetch_ghosts(transposed, ones);
    double most = 0;
    for (int32_t column = 0; column < matrix->rows.count; column++) {
        divisors[column] = 0;
        FOR_EACH_ENTRY (entry, &matrix->local, column)
            divisors[column] = fmax(divisors[column], fabs(matrix->local.value[entry] *
                                                           host_factor(transposed, ones, matrix->local.column[entry])));
        most = fmax(most, divisors[column]);
    }
    most = job_max_real(transposed->job, most);
    for (int32_t column = 0; column < matrix->rows.count; column++)
        divisors[column] = power_of_two_near(is_tall(matrix) ? most : divisors[column]);
}

/* The y of a row, in the augmented system's unknown for it. */
static double y_unit(const Augmented *augmented, const RowScales *scales, int32_t row) {
    return alpha * augmented->pivot_scale * (augmented->pivot_scale / row_scale(scales, row));
}

static Status list_nonzeros(HostOperator *a, const RowScales *scales, const Augmented *augmented, EntrySet *set) {
    Error *error = &a->job->error;
    const DistMatrix *matrix = a->matrix;
    const Layout *rows = &matrix->rows, *columns = &matrix->columns;
    const int64_t size = rows->total + columns->total, first = rows->first + columns->first;
    TRY(entry_set_create(a->job, size, size, 1, set));
    for (int32_t row = 0; row < rows->count; row++) {
        const double scale = row_scale(scales, row);
        const double weight = fmin(y_unit(augmented, scales, row) / scale, DBL_MAX);
        if (is_tall(matrix))
            TRY(entry_set_append(error, set, 0, &(Entry){first + row, first + row, weight}, 1));
        FOR_EACH_ENTRY (entry, &matrix->local, row) {
            const int64_t column = dist_matrix_global_column(matrix, matrix->local.column[entry]);
            const Entry nonzero = {first + row, column + rows->begin[layout_owner(columns, column) + 1],
                                   matrix->local.value[entry] / scale /
                                       host_factor(a, augmented->column_divisors, matrix->local.column[entry])};
            TRY(entry_set_append(error, set, 0, &nonzero, 1));
        }
    }
    for (int64_t row = first + rows->count; !is_tall(matrix) && row < first + rows->count + columns->count; row++)
        TRY(entry_set_append(error, set, 0, &(Entry){row, row, alpha}, 1));
    return LAMINA_OK;
}

static Status assemble(HostOperator *a, const RowScales *scales, Augmented *augmented) {
    Job *job = a->job;
    Layout layout = {0};
    EntrySet set = {0};
    int64_t duplicates = 0;
    host_fetch_ghosts(a, augmented->column_divisors);
    Status status = layout_create(job, (int64_t)a->matrix->rows.count + a->matrix->columns.count, &layout);
    if (status == LAMINA_OK)
        status = job_agree(job, list_nonzeros(a, scales, augmented, &set));
    if (status == LAMINA_OK)
        status = dist_matrix_assemble(job, &set, &layout, &augmented->matrix, &duplicates);
    entry_set_destroy(&set);
    layout_destroy(&layout);
    return status;
}

Status augmented_create(HostOperator *a, HostOperator *transposed, const Traits *traits, Augmented *augmented) {
    Job *job = a->job;
    const int32_t columns = a->matrix->columns.count;
    const RowScales *scales = &augmented->scales;
    *augmented = (Augmented){.a = a, .transposed = transposed};
    TRY(host_operator_complete(a));
    TRY(row_scales_create(a, traits, &augmented->scales));
    augmented->pivot_scale = find_pivot_scale(a, scales);
    TRY(job_agree(job, ALLOCATE(&job->error, augmented->column_divisors, (int64_t)columns + a->matrix->rows.count)));
    find_column_divisors(transposed, scales, augmented->column_divisors + columns, augmented->column_divisors);
    TRY(assemble(a, scales, augmented));
    return host_operator_create(job, &augmented->matrix, &augmented->host);
}

void augmented_destroy(Augmented *augmented) {
    row_scales_destroy(&augmented->scales);
    host_operator_destroy(&augmented->host);
    dist_matrix_destroy(&augmented->matrix);
    free(augmented->column_divisors);
    *augmented = (Augmented){0};
}

/* [b - A x - y; -A'y], scaled as the matrix is. `scratch` is as long. */
static void form_residual(const Augmented *augmented, const double *b, const double *x, const double *y, double *r,
                          double *scratch) {
    const int32_t rows = augmented->a->matrix->rows.count, columns = augmented->a->matrix->columns.count;
    host_residual_accurate(augmented->a, b, x, r);
    for (int32_t row = 0; row < rows; row++) {
        r[row] = (r[row] - y[row]) / row_scale(&augmented->scales, row);
        scratch[row] = y[row] / augmented->pivot_scale / augmented->pivot_scale / alpha;
    }
    for (int32_t column = 0; column < columns; column++)
        scratch[rows + column] = 0;
    host_residual_accurate(augmented->transposed, scratch + rows, scratch, r + rows);
    host_divide(augmented->a->job, r + rows, r + rows, augmented->column_divisors, columns);
}

static Status refine(const Augmented *augmented, DirectFactors *factors, const double *b, double *x, double *y,
                     double *r) {
    enum { MOST_CORRECTIONS = 12, SURE_CORRECTIONS = 3 };
    const DistMatrix *matrix = augmented->a->matrix;
    const int32_t rows = matrix->rows.count, columns = matrix->columns.count;
    double *d = r + augmented->matrix.rows.count;
    double last = INFINITY;
    for (int32_t row = 0; row < rows; row++)
        y[row] = 0;
    for (int32_t correction = 0; correction < MOST_CORRECTIONS; correction++) {
        bool finite = false;
        form_residual(augmented, b, x, y, r, d);
        TRY(direct_factors_apply(factors, r, d, &finite));
        const double change = host_norms(augmented->a->job, d + rows, columns).euclidean;
        if (correction >= SURE_CORRECTIONS && !(change < 0.5 * last))
            break;
        last = change;
        for (int32_t row = 0; is_tall(matrix) && row < rows; row++)
            y[row] += d[row] * y_unit(augmented, &augmented->scales, row);
        for (int32_t column = 0; column < columns; column++)
            x[column] += d[rows + column] / augmented->column_divisors[column];
    }
    return LAMINA_OK;
}

Status augmented_solve(const Augmented *augmented, DirectFactors *factors, const double *b, double *x, double *y) {
    Job *job = augmented->a->job;
    double *vectors = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, vectors, 2 * (int64_t)augmented->matrix.rows.count));
    if (status == LAMINA_OK)
        status = refine(augmented, factors, b, x, y, vectors);
    free(vectors);
    return status;
}
