#include "sparse/dominance.h"

#include <math.h>

/* The sum of the row's other magnitudes over its diagonal's: infinite or NaN where that is zero. */
static double weight_beside_diagonal(const DistMatrix *matrix, int32_t row) {
    const Csr *csr = &matrix->local;
    double diagonal = 0;
    double others = 0;
    for (int64_t k = csr->row_begin[row]; k < csr->row_begin[row + 1]; k += dist_matrix_rows_per_unknown(matrix)) {
        const double value = csr_value(csr, row, k);
        const double magnitude = matrix->is_complex ? hypot(value, csr_value(csr, row, k + 1)) : fabs(value);
        if (csr_column(csr, row, k) == row)
            diagonal = magnitude;
        else
            others += magnitude;
    }
    return others / diagonal;
}

lamina_dominance dominance_examine(const Job *job, const DistMatrix *matrix) {
    const double rounding = 1e-12;
    const int32_t block_size = dist_matrix_rows_per_unknown(matrix);
    const int32_t rows = matrix->rows.total == matrix->columns.total ? matrix->local.rows : 0;
    int64_t strict = 0;
    int64_t weak = 0;
#pragma omp parallel for schedule(dynamic, 4096) reduction(+ : strict, weak) num_threads(job->threads)
    for (int32_t row = 0; row < rows; row += block_size) {
        const double weight = weight_beside_diagonal(matrix, row);
        strict += weight < 1 - rounding;
        weak += weight <= 1 + rounding;
    }
    strict = job_sum(job, strict);
    return (lamina_dominance){.strict_rows = strict, .weak_rows = job_sum(job, weak)};
}
