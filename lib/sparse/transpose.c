#include "sparse/transpose.h"

#include "base/integer.h"
#include "sparse/assembly/assemble.h"

enum { BATCH_ENTRIES = 512 };

/* Each list takes an equal share of the rows. */
static Status list_swapped(Error *error, const DistMatrix *matrix, const EntrySet *set, int list) {
    const Csr *csr = &matrix->local;
    const int64_t end = share_begin(csr->rows, list + 1, set->lists);
    Entry batch[BATCH_ENTRIES];
    int64_t count = 0;
    for (int64_t row = share_begin(csr->rows, list, set->lists); row < end; row++) {
        for (int64_t k = csr->row_begin[row]; k < csr->row_begin[row + 1]; k++) {
            batch[count++] =
                (Entry){dist_matrix_global_column(matrix, csr->column[k]), matrix->rows.first + row, csr->value[k]};
            if (count == BATCH_ENTRIES) {
                TRY(entry_set_append(error, set, list, batch, count));
                count = 0;
            }
        }
    }
    return entry_set_append(error, set, list, batch, count);
}

static Status swap_indices(Job *job, const DistMatrix *matrix, EntrySet *set) {
    TRY(entry_set_create(job, matrix->columns.total, matrix->rows.total, 0, set));
    Status status = LAMINA_OK;
#pragma omp parallel for num_threads(job->threads)
    for (int list = 0; list < set->lists; list++) {
        Error error;
        const Status own = list_swapped(&error, matrix, set, list);
#pragma omp critical
        if (own != LAMINA_OK) {
            job->error = error;
            status = own;
        }
    }
    return status;
}

Status dist_matrix_transpose(Job *job, const DistMatrix *matrix, DistMatrix *transposed) {
    *transposed = (DistMatrix){0};
    EntrySet set;
    Status status = job_agree(job, swap_indices(job, matrix, &set));
    if (status == LAMINA_OK)
        status = dist_matrix_assemble_onto(job, &set, &matrix->columns, &matrix->rows, transposed);
    entry_set_destroy(&set);
    transposed->is_complex = matrix->is_complex;
    return status;
}
