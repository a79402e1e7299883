#include "direct/gathered.h"

#include "base/headroom.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "sparse/row_order.h"

#include <math.h>

/* Between one rank's array and its place in rank 0's, in pieces that MPI can count. */
static void send_bytes(const Job *job, int to, const void *from, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += INT32_MAX)
        MPI_Send((const char *)from + done, (int)smaller(bytes - done, INT32_MAX), MPI_BYTE, to, TAG_SETUP, job->comm);
}

static void receive_bytes(const Job *job, int from, void *to, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += INT32_MAX)
        MPI_Recv((char *)to + done, (int)smaller(bytes - done, INT32_MAX), MPI_BYTE, from, TAG_SETUP, job->comm,
                 MPI_STATUS_IGNORE);
}

/* Rank 0 asks each rank in turn, so that no messages pile up there. */
static void wait_for_turn(const Job *job) {
    receive_bytes(job, 0, &(char){0}, 1);
}

static void give_turn(const Job *job, int rank) {
    send_bytes(job, rank, &(char){0}, 1);
}

void vector_gather(const Job *job, const Layout *rows, const double *own, double *whole) {
    const int64_t size = sizeof *own;
    if (job->rank != 0) {
        send_bytes(job, 0, own, rows->count * size);
        return;
    }
    memory_copy(whole, own, rows->count * size, job->threads);
    for (int rank = 1; rank < job->ranks; rank++)
        receive_bytes(job, rank, whole + rows->begin[rank], (rows->begin[rank + 1] - rows->begin[rank]) * size);
}

void vector_scatter(const Job *job, const Layout *rows, const double *whole, double *own) {
    const int64_t size = sizeof *own;
    if (job->rank != 0) {
        receive_bytes(job, 0, own, rows->count * size);
        return;
    }
    memory_copy(own, whole, rows->count * size, job->threads);
    for (int rank = 1; rank < job->ranks; rank++)
        send_bytes(job, rank, whole + rows->begin[rank], (rows->begin[rank + 1] - rows->begin[rank]) * size);
}

/* A complex number a + bi is the first row, [a -b], of its block. */
static void copy_own_rows(const Job *job, const DistMatrix *matrix, int64_t first_entry, Gathered *to) {
    const Csr *csr = &matrix->local;
    const int32_t parts = to->parts, shift = parts - 1;
#pragma omp parallel for schedule(dynamic, 4096) num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row += parts) {
        const RowOrder order = row_order(matrix, row);
        int64_t out = order.owned >> 2 * shift;
        for (int64_t place = 0; place < order.end - order.owned; place += parts, out++) {
            const int64_t entry = row_order_entry(order, place);
            to->csr.column[out] = (int32_t)(dist_matrix_global_column(matrix, csr_column(csr, row, entry)) >> shift);
            to->numbers[out << shift] = csr_value(csr, row, entry);
            if (parts == 2)
                to->numbers[2 * out + 1] = -csr_value(csr, row, entry + 1);
        }
        to->csr.row_begin[(row >> shift) + 1] = first_entry + out;
    }
}

static void send_rows(const Job *job, const Gathered *own, int64_t entries) {
    wait_for_turn(job);
    send_bytes(job, 0, own->csr.row_begin + 1, own->csr.rows * (int64_t)sizeof(int64_t));
    send_bytes(job, 0, own->csr.column, entries * (int64_t)sizeof(int32_t));
    send_bytes(job, 0, own->numbers, entries * own->parts * (int64_t)sizeof(double));
}

static void receive_rows(const Job *job, const Layout *rows, int rank, Gathered *whole) {
    const int64_t first = rows->begin[rank] / whole->parts, end = rows->begin[rank + 1] / whole->parts;
    int64_t *begin = whole->csr.row_begin;
    give_turn(job, rank);
    receive_bytes(job, rank, begin + first + 1, (end - first) * (int64_t)sizeof *begin);
    const int64_t entries = begin[end] - begin[first];
    receive_bytes(job, rank, whole->csr.column + begin[first], entries * (int64_t)sizeof(int32_t));
    receive_bytes(job, rank, whole->numbers + begin[first] * whole->parts,
                  entries * whole->parts * (int64_t)sizeof(double));
}

static Status make_room(Error *error, int32_t rows, int64_t entries, Gathered *whole) {
    TRY(csr_create(error, rows, rows, entries, &whole->csr));
    whole->numbers = whole->csr.value;
    return whole->parts == 2 ? ALLOCATE(error, whole->numbers, 2 * entries) : LAMINA_OK;
}

static void take_moduli(const Job *job, const Gathered *whole) {
#pragma omp parallel for num_threads(job->threads)
    for (int64_t entry = 0; entry < csr_nonzeros(&whole->csr); entry++) {
        const double a = whole->numbers[2 * entry], b = whole->numbers[2 * entry + 1], square = a * a + b * b;
        whole->csr.value[entry] = isnormal(square) ? sqrt(square) : hypot(a, b);
    }
}

Status gathered_create(Job *job, const DistMatrix *matrix, Gathered *whole) {
    enum { BYTES_PER_ENTRY = 64, BYTES_PER_ROW = 400 }; /* the copies, the coarsening, and the module's own lists */
    const int32_t parts = dist_matrix_rows_per_unknown(matrix);
    const int64_t rows = matrix->rows.total / parts, entries = matrix->nonzeros / parts / parts;
    const int64_t own_entries = csr_nonzeros(&matrix->local) / parts / parts;
    *whole = (Gathered){.parts = parts};
    if (matrix->rows.total > MAX_LOCAL_SIZE)
        return FAIL(&job->error, LAMINA_UNAVAILABLE, "the direct solver takes at most %s rows; choose another method",
                    text_count(MAX_LOCAL_SIZE / parts).text);
    const int64_t bytes = BYTES_PER_ENTRY * entries + BYTES_PER_ROW * rows;
    if (bytes > INT64_C(16) << 20) /* reading the host's limits takes longer than a small factorisation */
        TRY(headroom_check(job, job->rank == 0 ? bytes : 0, "the analysis of the factorisation"));
    if (job->ranks == 1 && parts == 1) {
        *whole = (Gathered){matrix->local, matrix->local.value, parts, true};
        return LAMINA_OK;
    }
    TRY(job_agree(job, job->rank == 0 ? make_room(&job->error, (int32_t)rows, entries, whole)
                                      : make_room(&job->error, matrix->rows.count / parts, own_entries, whole)));
    copy_own_rows(job, matrix, job_sum_before(job, own_entries), whole);
    if (job->rank != 0) {
        send_rows(job, whole, own_entries);
        gathered_destroy(whole);
        return LAMINA_OK;
    }
    for (int rank = 1; rank < job->ranks; rank++)
        receive_rows(job, &matrix->rows, rank, whole);
    if (parts == 2)
        take_moduli(job, whole);
    return LAMINA_OK;
}

void gathered_destroy(Gathered *whole) {
    if (whole->numbers != whole->csr.value)
        free(whole->numbers);
    if (!whole->is_borrowed)
        csr_destroy(&whole->csr);
    *whole = (Gathered){0};
}
