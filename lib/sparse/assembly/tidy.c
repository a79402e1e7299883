#include "sparse/assembly/tidy.h"

#include "base/integer.h"
#include "base/memory.h"
#include "sparse/assembly/balance.h"
#include "sparse/assembly/row.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ROWS_PER_TURN = 1024, VACANT = -1 /* the column of a place left over at a row's end */ };

static bool ascends(const int32_t *column, int64_t length) {
    int descents = 0;
    for (int64_t k = 1; k < length; k++)
        descents |= column[k] <= column[k - 1];
    return descents == 0;
}

static Repeats sort_row(const Csr *csr, int64_t row, RowEntry *scratch) {
    int32_t *column = csr->column + csr->row_begin[row];
    double *value = csr->value + csr->row_begin[row];
    const int64_t length = csr->row_begin[row + 1] - csr->row_begin[row];
    int64_t diagonals = 0;
    for (int64_t k = 0; k < length; k++) {
        scratch[k] = (RowEntry){column[k], value[k]};
        diagonals += column[k] == row;
    }
    const int64_t kept = row_sort_and_sum(scratch, length);
    for (int64_t k = 0; k < length; k++) {
        column[k] = k < kept ? (int32_t)scratch[k].column : VACANT;
        value[k] = scratch[k].value;
    }
    return (Repeats){length - kept, larger(diagonals - 1, 0), 1};
}

static Status sort_rows(Job *job, const Csr *csr, Repeats *repeats) {
    int64_t all = 0;
    int64_t on_diagonal = 0;
    int64_t sorted_rows = 0;
    Status status = LAMINA_OK;
#pragma omp parallel num_threads(job->threads) reduction(+ : all, on_diagonal, sorted_rows)
    {
        RowEntry *scratch = NULL;
        int64_t room = 0;
#pragma omp for schedule(dynamic, ROWS_PER_TURN)
        for (int64_t row = 0; row < csr->rows; row++) {
            const int64_t length = csr->row_begin[row + 1] - csr->row_begin[row];
            if (ascends(csr->column + csr->row_begin[row], length))
                continue;
            if (length > room) {
                free(scratch);
                room = larger(length, 2 * room);
#pragma omp critical
                if (ALLOCATE(&job->error, scratch, 2 * room) != LAMINA_OK)
                    status = LAMINA_UNAVAILABLE;
            }
            const Repeats found = scratch != NULL ? sort_row(csr, row, scratch) : (Repeats){0};
            all += found.all;
            on_diagonal += found.on_diagonal;
            sorted_rows += found.sorted_rows;
        }
        free(scratch);
    }
    *repeats = (Repeats){all, on_diagonal, sorted_rows};
    return status;
}

static Status copy_without_gaps(Job *job, const Csr *from, Csr *to) {
    TRY(ALLOCATE(&job->error, to->row_begin, (int64_t)from->rows + 1));
#pragma omp parallel for num_threads(job->threads)
    for (int64_t row = 0; row < from->rows; row++) {
        int64_t end = from->row_begin[row + 1];
        while (end > from->row_begin[row] && from->column[end - 1] == VACANT)
            end--;
        to->row_begin[row + 1] = end - from->row_begin[row];
    }
    running_totals(job, to->row_begin, from->rows);
    TRY(ALLOCATE(&job->error, to->column, csr_nonzeros(to)));
    TRY(ALLOCATE(&job->error, to->value, csr_nonzeros(to)));
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < from->rows; row++) {
        const size_t length = (size_t)csr_row_length(to, row);
        memcpy(to->column + to->row_begin[row], from->column + from->row_begin[row], length * sizeof *to->column);
        memcpy(to->value + to->row_begin[row], from->value + from->row_begin[row], length * sizeof *to->value);
    }
    return LAMINA_OK;
}

static Status check_sums(Job *job, const DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    int64_t first = INT64_MAX;
#pragma omp parallel for num_threads(job->threads) reduction(min : first)
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t k = csr->row_begin[row]; k < csr->row_begin[row + 1]; k++)
            first = isfinite(csr->value[k]) ? first : smaller(first, row);
    return first == INT64_MAX ? LAMINA_OK : tidy_refuse_sum(&job->error, matrix->rows.first + first + 1);
}

Status tidy_rows(Job *job, DistMatrix *matrix, Repeats *repeats) {
    Csr *csr = &matrix->local;
    TRY(sort_rows(job, csr, repeats));
    if (repeats->all == 0)
        return LAMINA_OK;
    Csr gapped = *csr;
    *csr = (Csr){.rows = gapped.rows, .columns = gapped.columns, .owned_columns = gapped.owned_columns};
    const Status status = copy_without_gaps(job, &gapped, csr);
    csr_destroy(&gapped);
    TRY(status);
    return check_sums(job, matrix);
}

Status tidy_refuse_sum(Error *error, int64_t row) {
    return FAIL(error, LAMINA_BAD_INPUT,
                "repeated nonzeros of row %" PRId64 " add up to more than a double can hold; scale the system", row);
}
