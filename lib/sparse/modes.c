#include "sparse/modes.h"

#include "base/memory.h"
#include "comm/host_vector.h"

#include <math.h>

static Status check_shape(Error *error, const DistMatrix *matrix, const DistVector *given) {
    const int32_t most = MAX_MODES / dist_matrix_entry_side(matrix);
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
                    largest == 0 ? "is all zero" : "has an entry that is not finite");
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

Status dist_matrix_set_modes(Job *job, DistMatrix *matrix, const DistVector *given) {
    TRY(job_agree(job, check_shape(&job->error, matrix, given)));
    int exponent[MAX_MODES] = {0};
    for (int32_t column = 0; column < given->columns; column++)
        TRY(find_exponent(job, given, column, &exponent[column]));
    const int32_t side = dist_matrix_entry_side(matrix);
    DistVector stored = {.layout = &matrix->rows, .columns = side * given->columns};
    const Status status = dist_vector_allocate(job, &stored);
    if (status != LAMINA_OK) {
        free(stored.values);
        return status;
    }
    for (int32_t column = 0; column < given->columns; column++)
        store_column(job, given, column, exponent[column], dist_vector_real_column(&stored, side * column));
    free(matrix->modes);
    matrix->modes = stored.values;
    matrix->mode_count = stored.columns;
    return LAMINA_OK;
}
