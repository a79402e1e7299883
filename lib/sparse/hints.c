#include "sparse/hints.h"

#include "base/memory.h"
#include "base/text.h"
#include "comm/host_vector.h"

#include <math.h>

static Status check_shape(Error *error, const DistMatrix *matrix, const DistVector *given) {
    const int32_t most = MAX_NEAR_NULLSPACE / dist_matrix_rows_per_unknown(matrix);
    if (given->layout != &matrix->rows && given->layout != &matrix->columns)
        return FAIL(error, LAMINA_BAD_INPUT, "the near-null vectors must be made from this matrix");
    if (matrix->rows.total != matrix->columns.total)
        return FAIL(error, LAMINA_BAD_INPUT, "only a square matrix takes near-null vectors");
    if (given->field == VECTOR_SPLIT)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "the near-null vectors are complex, and the matrix is real; give their real and imaginary parts "
                    "as real columns");
    if (given->columns > most)
        return FAIL(error, LAMINA_BAD_INPUT, "there are %d near-null vectors, and a %s matrix takes at most %d",
                    given->columns, matrix->is_complex ? "complex" : "real", most);
    return LAMINA_OK;
}

/* Collective: the exponent of a column's largest entry. */
static Status find_exponent(Job *job, const DistVector *given, int32_t column, int *exponent) {
    const double largest = host_norms(job, dist_vector_real_column(given, column), given->layout->count).largest;
    if (largest == 0 || isinf(largest))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "column %d of the near-null vectors %s; leave it out", column + 1,
                    largest == 0 ? "is all zero" : "has a value that is not finite");
    *exponent = ilogb(largest);
    return LAMINA_OK;
}

static void store_column(const Job *job, const DistVector *given, int32_t column, int exponent, double *mode) {
    const double *values = dist_vector_real_column(given, column);
    const int32_t count = given->layout->count;
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < count; row++)
        mode[row] = ldexp(values[row], -exponent);
    if (given->field != VECTOR_INTERLEAVED)
        return;
    double *turned = mode + count;
    for (int32_t row = 0; row < count; row += 2) {
        turned[row] = -mode[row + 1];
        turned[row + 1] = mode[row];
    }
}

Status dist_matrix_set_near_nullspace(Job *job, DistMatrix *matrix, const DistVector *given) {
    TRY(job_agree(job, check_shape(&job->error, matrix, given)));
    int exponent[MAX_NEAR_NULLSPACE] = {0};
    for (int32_t column = 0; column < given->columns; column++)
        TRY(find_exponent(job, given, column, &exponent[column]));
    const int32_t block_size = dist_matrix_rows_per_unknown(matrix);
    DistVector stored = {.layout = &matrix->rows, .columns = block_size * given->columns};
    const Status status = dist_vector_allocate(job, &stored);
    if (status != LAMINA_OK) {
        free(stored.values);
        return status;
    }
    for (int32_t column = 0; column < given->columns; column++)
        store_column(job, given, column, exponent[column], dist_vector_real_column(&stored, block_size * column));
    free(matrix->near_nullspace);
    matrix->near_nullspace = stored.values;
    matrix->near_nullspace_size = stored.columns;
    return LAMINA_OK;
}

Status coordinates_check(Job *job, const DistVector *given) {
    Error *error = &job->error;
    if (given->columns < 2 || given->columns > 3 || given->field == VECTOR_SPLIT)
        return FAIL(error, LAMINA_BAD_INPUT, "the coordinates have %d %s column%s; give 2 or 3 real ones",
                    given->columns, given->field == VECTOR_SPLIT ? "complex" : "real", given->columns > 1 ? "s" : "");
    for (int32_t axis = 0; axis < given->columns; axis++)
        if (isinf(host_norms(job, dist_vector_real_column(given, axis), given->layout->count).euclidean))
            return FAIL(error, LAMINA_BAD_INPUT, "column %d of the coordinates has a value that is not finite",
                        axis + 1);
    return LAMINA_OK;
}

static Status check_coordinates(Job *job, const DistMatrix *matrix, const DistVector *given) {
    Error *error = &job->error;
    if (given->layout != &matrix->rows && given->layout != &matrix->columns)
        return FAIL(error, LAMINA_BAD_INPUT, "the coordinates must be made from this matrix");
    if (matrix->rows.total != matrix->columns.total)
        return FAIL(error, LAMINA_BAD_INPUT, "only a square matrix takes coordinates");
    return coordinates_check(job, given);
}

/* Far from the origin, a rotation would be lost in the translations. */
Status dist_matrix_set_coordinates(Job *job, DistMatrix *matrix, const DistVector *given) {
    TRY(check_coordinates(job, matrix, given));
    DistVector stored = {.layout = &matrix->rows, .columns = given->columns};
    const Status status = dist_vector_allocate(job, &stored);
    if (status != LAMINA_OK) {
        free(stored.values);
        return status;
    }
    for (int32_t axis = 0; axis < given->columns; axis++) {
        double *values = dist_vector_real_column(&stored, axis);
        for (int32_t row = 0; row < matrix->rows.count; row++)
            values[row] = *dist_vector_at(given, row / dist_vector_stride(given), axis, 0);
        const double mean = host_mean(job, values, &matrix->rows);
        for (int32_t row = 0; row < matrix->rows.count; row++)
            values[row] -= mean;
    }
    free(matrix->coordinates);
    matrix->coordinates = stored.values;
    matrix->dimensions = stored.columns;
    return LAMINA_OK;
}

static Status check_fields(Error *error, const DistMatrix *matrix, const DistVector *given) {
    if (given->layout != &matrix->rows && given->layout != &matrix->columns)
        return FAIL(error, LAMINA_BAD_INPUT, "the fields must be made from this matrix");
    if (matrix->rows.total != matrix->columns.total)
        return FAIL(error, LAMINA_BAD_INPUT, "only a square matrix takes fields");
    if (given->columns != 1)
        return FAIL(error, LAMINA_BAD_INPUT, "the fields have %d columns; give one integer for each unknown",
                    given->columns);
    for (int32_t row = 0; row < dist_vector_rows(given); row++) {
        const double field = *dist_vector_at(given, row, 0, 0);
        if (!isfinite(field) || field != floor(field) ||
            (given->field != VECTOR_REAL && *dist_vector_at(given, row, 0, 1) != 0))
            return FAIL(error, LAMINA_BAD_INPUT, "the field of unknown %s (from 0) is not an integer",
                        text_count(given->layout->first / dist_vector_stride(given) + row).text);
    }
    return LAMINA_OK;
}

/* Collective: infinity if there is none. */
static double next_field(const Job *job, const DistVector *given, double last) {
    double next = INFINITY;
    for (int32_t row = 0; row < dist_vector_rows(given); row++) {
        const double field = *dist_vector_at(given, row, 0, 0);
        next = field > last && field < next ? field : next;
    }
    return -job_max_real(job, -next);
}

Status dist_matrix_set_fields(Job *job, DistMatrix *matrix, const DistVector *given) {
    TRY(job_agree(job, check_fields(&job->error, matrix, given)));
    double names[MAX_FIELDS + 1] = {next_field(job, given, -INFINITY)};
    int32_t count = 0;
    for (; count < MAX_FIELDS && isfinite(names[count]); count++)
        names[count + 1] = next_field(job, given, names[count]);
    if (isfinite(names[count]))
        return FAIL(
            &job->error, LAMINA_BAD_INPUT,
            "there are over %d different fields; give each unknown the number of its component or physical field",
            MAX_FIELDS);
    double *fields = NULL;
    const Status status = job_agree(job, ALLOCATE_ZEROED(&job->error, fields, matrix->rows.count));
    if (status != LAMINA_OK) {
        free(fields);
        return status;
    }
    for (int32_t row = 0; row < matrix->rows.count; row++)
        while (names[(int32_t)fields[row]] != *dist_vector_at(given, row / dist_vector_stride(given), 0, 0))
            fields[row]++;
    free(matrix->fields);
    matrix->fields = fields;
    matrix->field_count = count;
    return LAMINA_OK;
}
