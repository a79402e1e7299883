#include "direct/gathered.h"

#include "base/headroom.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/whole_vector.h"
#include "sparse/row_order.h"

#include <math.h>

/* Rank 0 asks each rank in turn, so that no messages pile up there. */
static void wait_for_turn(const Job *job) {
    receive_bytes(job, 0, &(char){0}, 1);
}

static void give_turn(const Job *job, int rank) {
    send_bytes(job, rank, &(char){0}, 1);
}

/* A complex number a + bi is the first row, [a -b], of its block. */
static void copy_own_rows(const Job *job, const DistMatrix *matrix, Gathered *to) {
    const Csr *csr = &matrix->local;
    const int32_t parts = to->parts, shift = parts - 1;
#pragma omp parallel for ON_THREADS(job, csr->rows)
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
        to->csr.row_begin[(row >> shift) + 1] = out;
    }
}

static Status make_values(Error *error, int64_t entries, Gathered *rows) {
    TRY(ALLOCATE(error, rows->csr.value, entries));
    rows->numbers = rows->csr.value;
    return rows->parts == 2 ? ALLOCATE(error, rows->numbers, 2 * entries) : LAMINA_OK;
}

static Status make_pattern(Error *error, int64_t entries, Csr *csr) {
    TRY(ALLOCATE_ZEROED(error, csr->row_begin, (int64_t)csr->rows + 1));
    return ALLOCATE(error, csr->column, entries);
}

/* Collective. A failure leaves `rows` empty. */
static Status make_room(Job *job, int64_t entries, bool pattern, bool values, Gathered *rows) {
    Status status = pattern ? make_pattern(&job->error, entries, &rows->csr) : LAMINA_OK;
    status = job_agree(job, status == LAMINA_OK && values ? make_values(&job->error, entries, rows) : status);
    if (status != LAMINA_OK)
        gathered_destroy(rows);
    return status;
}

static void take_moduli(const Job *job, const Gathered *rows) {
    if (rows->parts == 1)
        return;
#pragma omp parallel for num_threads(job->threads)
    for (int64_t entry = 0; entry < csr_nonzeros(&rows->csr); entry++) {
        const double a = rows->numbers[2 * entry], b = rows->numbers[2 * entry + 1], square = a * a + b * b;
        rows->csr.value[entry] = isnormal(square) ? sqrt(square) : hypot(a, b);
    }
}

Status gathered_take_own(Job *job, const DistMatrix *matrix, Gathered *own) {
    enum { BYTES_PER_ENTRY = 64, BYTES_PER_ROW = 400 }; /* the copies, the coarsening, and the module's own lists */
    enum { BYTES_PER_SCALED_ROW = 24 };
    const int32_t parts = dist_matrix_rows_per_unknown(matrix);
    const int64_t rows = matrix->rows.total / parts, entries = matrix->nonzeros / parts / parts;
    const int64_t own_entries = csr_nonzeros(&matrix->local) / parts / parts;
    *own = (Gathered){.parts = parts};
    if (matrix->rows.total > MAX_LOCAL_SIZE)
        return FAIL(&job->error, LAMINA_UNAVAILABLE, "the direct solver takes at most %s rows; choose another method",
                    text_count(MAX_LOCAL_SIZE / parts).text);
    const int64_t bytes = BYTES_PER_ENTRY * entries + BYTES_PER_ROW * rows;
    if (bytes > INT64_C(16) << 20) /* reading the host's limits takes longer than a small factorisation */
        TRY(headroom_check(job, job->rank == 0 ? bytes : BYTES_PER_SCALED_ROW * rows,
                           "the analysis of the factorisation"));
    if (job->ranks == 1 && parts == 1) {
        *own = (Gathered){matrix->local, matrix->local.value, parts, 0, GATHERED_VALUES, true};
        return LAMINA_OK;
    }
    own->first = (int32_t)(matrix->rows.first / parts);
    own->csr = (Csr){.rows = matrix->rows.count / parts, .columns = (int32_t)rows, .owned_columns = (int32_t)rows};
    TRY(make_room(job, own_entries, true, true, own));
    copy_own_rows(job, matrix, own);
    take_moduli(job, own);
    own->content = GATHERED_VALUES;
    return LAMINA_OK;
}

/* Rank 0's own bytes are copied. */
static void take_bytes(const Job *job, int from, void *to, const void *own, int64_t bytes) {
    if (from == 0)
        memory_copy(to, own, bytes, job->threads);
    else
        receive_bytes(job, from, to, bytes);
}

static void send_rows(const Job *job, const Gathered *own, bool pattern, bool values) {
    const int64_t entries = csr_nonzeros(&own->csr);
    wait_for_turn(job);
    if (pattern) {
        send_bytes(job, 0, own->csr.row_begin + 1, own->csr.rows * (int64_t)sizeof(int64_t));
        send_bytes(job, 0, own->csr.column, entries * (int64_t)sizeof(int32_t));
    }
    if (values)
        send_bytes(job, 0, own->numbers, entries * own->parts * (int64_t)sizeof(double));
}

static void take_rows(const Job *job, const Layout *rows, int rank, const Gathered *own, bool pattern,
                      Gathered *whole) {
    const int64_t first = rows->begin[rank] / whole->parts, end = rows->begin[rank + 1] / whole->parts;
    int64_t *begin = whole->csr.row_begin;
    if (rank > 0)
        give_turn(job, rank);
    if (pattern) {
        take_bytes(job, rank, begin + first + 1, own->csr.row_begin + 1, (end - first) * (int64_t)sizeof *begin);
        for (int64_t row = first; row < end; row++)
            begin[row + 1] += begin[first];
        take_bytes(job, rank, whole->csr.column + begin[first], own->csr.column,
                   (begin[end] - begin[first]) * (int64_t)sizeof(int32_t));
    }
    if (whole->numbers != NULL)
        take_bytes(job, rank, whole->numbers + begin[first] * whole->parts, own->numbers,
                   (begin[end] - begin[first]) * whole->parts * (int64_t)sizeof(double));
}

Status gathered_collect(Job *job, const DistMatrix *matrix, const Gathered *own, GatheredContent content,
                        Gathered *whole) {
    if (whole->content >= content)
        return LAMINA_OK;
    if (job->ranks == 1) {
        *whole = *own;
        whole->is_borrowed = true;
        return LAMINA_OK;
    }
    const bool pattern = whole->content == GATHERED_NOTHING, values = content == GATHERED_VALUES;
    const int64_t entries = matrix->nonzeros / own->parts / own->parts;
    whole->parts = own->parts;
    whole->csr.rows = whole->csr.columns = whole->csr.owned_columns = job->rank == 0 ? own->csr.columns : 0;
    TRY(make_room(job, entries, pattern && job->rank == 0, values && job->rank == 0, whole));
    whole->content = content;
    if (job->rank != 0) {
        send_rows(job, own, pattern, values);
        return LAMINA_OK;
    }
    for (int rank = 0; rank < job->ranks; rank++)
        take_rows(job, &matrix->rows, rank, own, pattern, whole);
    if (values)
        take_moduli(job, whole);
    return LAMINA_OK;
}

void gathered_destroy(Gathered *rows) {
    if (!rows->is_borrowed) {
        if (rows->numbers != rows->csr.value)
            free(rows->numbers);
        csr_destroy(&rows->csr);
    }
    *rows = (Gathered){0};
}
