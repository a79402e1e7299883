#include "reference.h"

#include "api/objects.h"

enum { RESIDUAL, DIRECTION, IMAGE, SCALE, WORK_VECTORS };

static double *values(lamina_vector *vector) {
    return lamina_vector_values(vector, NULL, NULL);
}

static double inverse_diagonal(const Csr *csr, int32_t row) {
    const double diagonal = csr_diagonal(csr, row);
    return diagonal != 0 ? 1 / diagonal : 1;
}

/* The sum of a[i] b[i] weight[i]; `weight` may be NULL. */
static double dot(const lamina_matrix *matrix, const double *a, const double *b, const double *weight) {
    double sum = 0;
#pragma omp parallel for num_threads(matrix->job->threads) reduction(+ : sum)
    for (int32_t i = 0; i < matrix->dist.rows.count; i++)
        sum += a[i] * b[i] * (weight != NULL ? weight[i] : 1);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, matrix->job->comm);
    return sum;
}

static Status iterate(lamina_matrix *matrix, int iterations, bool jacobi, lamina_vector *work[WORK_VECTORS],
                      Reference *reference) {
    for (int v = 0; v < WORK_VECTORS; v++)
        TRY(lamina_vector_create(matrix, v == DIRECTION ? LAMINA_SOLUTION : LAMINA_RIGHT_HAND_SIDE, &work[v]));
    const int32_t rows = matrix->dist.rows.count;
    const double *b = values(reference->b), *q = values(work[IMAGE]);
    double *x = values(reference->iterate), *r = values(work[RESIDUAL]), *p = values(work[DIRECTION]);
    double *scale = values(work[SCALE]);
#pragma omp parallel for num_threads(matrix->job->threads)
    for (int32_t i = 0; i < rows; i++) {
        scale[i] = jacobi ? inverse_diagonal(&matrix->dist.local, i) : 1;
        r[i] = b[i];
    }
    double previous_rho = 1;
    for (int iteration = 0; iteration < iterations; iteration++) {
        const double rho = dot(matrix, r, r, scale);
#pragma omp parallel for num_threads(matrix->job->threads)
        for (int32_t i = 0; i < rows; i++)
            p[i] = scale[i] * r[i] + rho / previous_rho * p[i];
        TRY(lamina_matrix_multiply(matrix, work[DIRECTION], work[IMAGE]));
        const double alpha = rho / dot(matrix, p, q, NULL);
#pragma omp parallel for num_threads(matrix->job->threads)
        for (int32_t i = 0; i < rows; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
        previous_rho = rho;
    }
    return LAMINA_OK;
}

Status reference_create(lamina_matrix *matrix, int iterations, bool jacobi, Reference *reference) {
    TRY(lamina_vector_create(matrix, LAMINA_SOLUTION, &reference->b));
    TRY(lamina_vector_create(matrix, LAMINA_RIGHT_HAND_SIDE, &reference->product));
    TRY(lamina_vector_create(matrix, LAMINA_SOLUTION, &reference->iterate));
    lamina_vector_randomize(reference->b, 1);
    TRY(lamina_matrix_multiply(matrix, reference->b, reference->product));
    lamina_vector *work[WORK_VECTORS] = {NULL};
    const Status status = iterate(matrix, iterations, jacobi, work, reference);
    for (int v = WORK_VECTORS - 1; v >= 0; v--)
        lamina_vector_destroy(work[v]);
    return status;
}

void reference_destroy(Reference *reference) {
    lamina_vector_destroy(reference->iterate);
    lamina_vector_destroy(reference->product);
    lamina_vector_destroy(reference->b);
}
