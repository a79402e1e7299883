#include "sparse/pattern.h"

#include "base/integer.h"

#include <string.h>

static Status check_grid(Job *job, int32_t height, int32_t width) {
    const int64_t grid = (int64_t)height * (INT64_C(1) << 32) + (uint32_t)width;
    if (job_max(job, grid) != grid)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "the ranks ask for different grids; give each the same");
    if (smaller(height, width) < 1 || larger(height, width) > PATTERN_LONGEST_SIDE)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "a grid cannot be %d by %d; give it 1 to %d cells a side", height,
                    width, PATTERN_LONGEST_SIDE);
    return LAMINA_OK;
}

/* The first of this rank's rows that lies in this band of the grid or below it. */
static int32_t first_row_of(const DistMatrix *matrix, int32_t band, int32_t height) {
    const int64_t block_size = dist_matrix_rows_per_unknown(matrix);
    const int64_t row = block_size * divide_up(band * (matrix->rows.total / block_size), height);
    return (int32_t)clamp(row - matrix->rows.first, 0, matrix->rows.count);
}

Status pattern_count(Job *job, const DistMatrix *matrix, int32_t height, int32_t width, int64_t *counts) {
    TRY(job_agree(job, check_grid(job, height, width)));
    const Csr *csr = &matrix->local;
    const int32_t block_size = dist_matrix_rows_per_unknown(matrix); /* a complex nonzero counts by its first corner */
    memset(counts, 0, (size_t)height * (size_t)width * sizeof *counts);
#pragma omp parallel for schedule(dynamic) num_threads(job->threads)
    for (int32_t band = 0; band < height; band++) {
        int64_t *cells = counts + (int64_t)band * width;
        const int32_t end = first_row_of(matrix, band + 1, height);
        for (int32_t row = first_row_of(matrix, band, height); row < end; row += block_size)
            for (int64_t entry = csr->row_begin[row]; entry < csr->row_begin[row + 1]; entry += block_size)
                cells[dist_matrix_global_column(matrix, csr_column(csr, row, entry)) * width / matrix->columns.total]++;
    }
    MPI_Allreduce(MPI_IN_PLACE, counts, height * width, MPI_INT64_T, MPI_SUM, job->comm);
    return LAMINA_OK;
}
