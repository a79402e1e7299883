#include "sparse/renumbering.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "sparse/assembly/build.h"

#include <limits.h>
#include <string.h>

/* One copying of a matrix. Rows that stay on their rank are read where they lie. */
typedef struct Move {
    Job *job;
    HostOperator *from;
    int64_t first;   /* the rank's first new row */
    double *number;  /* each old row's new global one: a double, so that it travels like x */
    int32_t *source; /* each new row's old one, or -1 less its place among those that arrive */
    int64_t *begin;  /* of the rows that arrive, in `arrived` */
    RowEntry *arrived;
} Move;

static void move_destroy(Move *move) {
    free(move->number);
    free(move->source);
    free(move->begin);
    free(move->arrived);
}

static int64_t renumber_row(const Move *move, int32_t row, RowEntry *entries) {
    const Csr *csr = &move->from->matrix->local;
    RowEntry *next = entries;
    FOR_EACH_ENTRY (entry, csr, row) {
        const double number = host_factor(move->from, move->number, entry);
        *next++ = (RowEntry){(int64_t)number, csr->value[entry]};
    }
    return next - entries;
}

static int64_t write_moved_row(const void *context, const RowRequest *request) {
    const Move *move = context;
    const int32_t source = move->source[request->row - move->first];
    if (source >= 0)
        return row_sort_and_sum(request->entries, renumber_row(move, source, request->entries));
    const int64_t *begin = move->begin + (-1 - source);
    memcpy(request->entries, move->arrived + begin[0], (size_t)(begin[1] - begin[0]) * sizeof *move->arrived);
    return row_sort_and_sum(request->entries, begin[1] - begin[0]);
}

/* Collective. */
static RowSource source_of(const Move *move) {
    const Csr *old = &move->from->matrix->local;
    int64_t longest = 0;
    for (int32_t row = 0; row < old->rows; row++)
        longest = larger(longest, csr_row_length(old, row));
    return (RowSource){.write_row = write_moved_row, .context = move, .longest_row = job_max(move->job, longest)};
}

static Status make_room_for_modes(Job *job, int32_t count, DistMatrix *matrix) {
    free(matrix->modes);
    matrix->modes = NULL;
    matrix->mode_count = 0;
    TRY(job_agree(job,
                  count > 0 ? ALLOCATE(&job->error, matrix->modes, (int64_t)count * matrix->rows.count) : LAMINA_OK));
    matrix->mode_count = count;
    return LAMINA_OK;
}

static Status build_moved(const Move *move, int32_t rows, DistMatrix *matrix) {
    const RowSource source = source_of(move);
    TRY(dist_matrix_from_own_source(move->job, &source, rows, matrix));
    matrix->is_complex = move->from->matrix->is_complex;
    matrix->node_rows = move->from->matrix->node_rows;
    return LAMINA_OK;
}

static Status shares_create(Job *job, Shares *shares) {
    TRY(ALLOCATE_ZEROED(&job->error, shares->count, job->ranks));
    return ALLOCATE(&job->error, shares->first, job->ranks);
}

static void shares_destroy(Shares *shares) {
    free(shares->count);
    free(shares->first);
}

/* Returns the total, which may be past what the shares can hold. */
static int64_t shares_lay_out(const Job *job, Shares shares) {
    int64_t total = 0;
    for (int rank = 0; rank < job->ranks; total += shares.count[rank++])
        shares.first[rank] = (int)smaller(total, INT_MAX);
    return total;
}

static void trade(const Job *job, const void *out, Shares to, void *in, Shares from, MPI_Datatype type) {
    MPI_Alltoallv(out, to.count, to.first, type, in, from.count, from.first, type, job->comm);
}

/* `owner` may be NULL, where every row stays. */
static Status list_leaving(Renumbering *renumbering, const int32_t *owner) {
    Job *job = renumbering->job;
    const int32_t rows = renumbering->given_rows;
    Shares *to = &renumbering->to;
    TRY(shares_create(job, to));
    TRY(shares_create(job, &renumbering->from));
    TRY(ALLOCATE(&job->error, renumbering->leaving, rows));
    for (int32_t row = 0; row < rows; row++)
        to->count[owner != NULL ? owner[row] : job->rank]++;
    shares_lay_out(job, *to);
    for (int32_t row = 0; row < rows; row++)
        renumbering->leaving[to->first[owner != NULL ? owner[row] : job->rank]++] = row;
    shares_lay_out(job, *to);
    return ALLOCATE(&job->error, renumbering->given_buffer, rows);
}

static Status list_arriving(Renumbering *renumbering, int64_t rows) {
    Error *error = &renumbering->job->error;
    if (rows > MAX_LOCAL_SIZE)
        return FAIL(error, LAMINA_BAD_INPUT, "a rank would own %s rows and the limit is %s; use more ranks",
                    text_count(rows).text, text_count(MAX_LOCAL_SIZE).text);
    TRY(ALLOCATE(error, renumbering->arriving, rows));
    for (int32_t row = 0; row < rows; row++)
        renumbering->arriving[row] = row;
    return ALLOCATE(error, renumbering->own_buffer, rows);
}

static Status plan_route(HostOperator *given, const int32_t *owner, Renumbering *renumbering, int32_t *rows) {
    Job *job = given->job;
    *renumbering = (Renumbering){.job = job, .given_rows = given->matrix->rows.count};
    TRY(job_agree(job, list_leaving(renumbering, owner)));
    MPI_Alltoall(renumbering->to.count, 1, MPI_INT, renumbering->from.count, 1, MPI_INT, job->comm);
    const int64_t arriving = shares_lay_out(job, renumbering->from);
    *rows = (int32_t)smaller(arriving, MAX_LOCAL_SIZE);
    return job_agree(job, list_arriving(renumbering, arriving));
}

static void send_forth(Renumbering *renumbering, const double *given) {
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        renumbering->given_buffer[k] = given[renumbering->leaving[k]];
    trade(renumbering->job, renumbering->given_buffer, renumbering->to, renumbering->own_buffer, renumbering->from,
          MPI_DOUBLE);
}

static void send_back(Renumbering *renumbering, double *given) {
    trade(renumbering->job, renumbering->own_buffer, renumbering->from, renumbering->given_buffer, renumbering->to,
          MPI_DOUBLE);
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        given[renumbering->leaving[k]] = renumbering->given_buffer[k];
}

void renumbering_apply(Renumbering *renumbering, const double *given, double *own) {
    send_forth(renumbering, given);
    for (int32_t k = 0; k < renumbering->matrix.rows.count; k++)
        own[renumbering->arriving[k]] = renumbering->own_buffer[k];
}

void renumbering_undo(Renumbering *renumbering, const double *own, double *given) {
    for (int32_t k = 0; k < renumbering->matrix.rows.count; k++)
        renumbering->own_buffer[k] = own[renumbering->arriving[k]];
    send_back(renumbering, given);
}

typedef struct Freight {
    Shares to;
    Shares from;
    RowEntry *leaving;
} Freight;

/* The renumbering's two buffers hold the rows' lengths. */
static Status load_freight(const Renumbering *renumbering, Move *move, Freight *freight) {
    Job *job = move->job;
    TRY(shares_create(job, &freight->to));
    TRY(shares_create(job, &freight->from));
    const Shares to = renumbering->to, from = renumbering->from;
    int64_t most = 0;
    move->begin[0] = 0;
    for (int rank = 0; rank < job->ranks; rank++) {
        const bool stays = rank == job->rank;
        int64_t leaving = 0;
        for (int k = to.first[rank]; k < to.first[rank] + to.count[rank] && !stays; k++)
            leaving += (int64_t)renumbering->given_buffer[k];
        for (int k = from.first[rank]; k < from.first[rank] + from.count[rank]; k++) {
            move->begin[k + 1] = move->begin[k] + (stays ? 0 : (int64_t)renumbering->own_buffer[k]);
            move->source[renumbering->arriving[k]] =
                stays ? renumbering->leaving[to.first[rank] + k - from.first[rank]] : -1 - k;
        }
        const int64_t arriving = move->begin[from.first[rank] + from.count[rank]] - move->begin[from.first[rank]];
        freight->to.count[rank] = (int)smaller(leaving, INT_MAX);
        freight->from.count[rank] = (int)smaller(arriving, INT_MAX);
        most = larger(most, larger(leaving, arriving));
    }
    const int64_t leaving = shares_lay_out(job, freight->to), arriving = shares_lay_out(job, freight->from);
    if (larger(most, larger(leaving, arriving)) > INT_MAX)
        return FAIL(&job->error, LAMINA_UNAVAILABLE,
                    "a rank would trade more than %s entries with the others; use more ranks",
                    text_count(INT_MAX).text);
    TRY(ALLOCATE(&job->error, freight->leaving, leaving));
    RowEntry *next = freight->leaving;
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        if (k < to.first[job->rank] || k >= to.first[job->rank] + to.count[job->rank])
            next += renumber_row(move, renumbering->leaving[k], next);
    return ALLOCATE(&job->error, move->arrived, arriving);
}

static Status send_rows(Renumbering *renumbering, Move *move) {
    Job *job = move->job;
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        renumbering->given_buffer[k] = csr_row_length(&move->from->matrix->local, renumbering->leaving[k]);
    trade(job, renumbering->given_buffer, renumbering->to, renumbering->own_buffer, renumbering->from, MPI_DOUBLE);
    Freight freight = {0};
    const Status status = job_agree(job, load_freight(renumbering, move, &freight));
    if (status == LAMINA_OK) {
        MPI_Datatype entry = MPI_DATATYPE_NULL;
        MPI_Type_contiguous(sizeof(RowEntry), MPI_BYTE, &entry);
        MPI_Type_commit(&entry);
        trade(job, freight.leaving, freight.to, move->arrived, freight.from, entry);
        MPI_Type_free(&entry);
    }
    shares_destroy(&freight.to);
    shares_destroy(&freight.from);
    free(freight.leaving);
    return status;
}

static Status begin_move(Move *move, int32_t rows) {
    Job *job = move->job;
    move->first = job_sum_before(job, rows);
    TRY(ALLOCATE(&job->error, move->number, move->from->matrix->rows.count));
    TRY(ALLOCATE(&job->error, move->source, rows));
    return ALLOCATE(&job->error, move->begin, (int64_t)rows + 1);
}

/* Takes the rows to the places that `arriving` gives. */
static Status move_between_ranks(Renumbering *renumbering, Move *move, int32_t rows) {
    TRY(job_agree(move->job, begin_move(move, rows)));
    for (int32_t k = 0; k < rows; k++)
        renumbering->own_buffer[k] = (double)(move->first + renumbering->arriving[k]);
    send_back(renumbering, move->number);
    host_fetch_ghosts(move->from, move->number);
    return send_rows(renumbering, move);
}

static Status bring_modes(Renumbering *renumbering, const DistMatrix *given) {
    DistMatrix *matrix = &renumbering->matrix;
    TRY(make_room_for_modes(renumbering->job, given->mode_count, matrix));
    for (int64_t mode = 0; mode < given->mode_count; mode++)
        renumbering_apply(renumbering, given->modes + mode * given->rows.count,
                          matrix->modes + mode * matrix->rows.count);
    return LAMINA_OK;
}

Status renumbering_refresh(Renumbering *renumbering, HostOperator *given) {
    const DistMatrix *matrix = &renumbering->matrix;
    Move move = {.job = given->job, .from = given};
    const RowSource source = source_of(&move);
    Status status = move_between_ranks(renumbering, &move, matrix->rows.count);
    if (status == LAMINA_OK)
        status = dist_matrix_refill(given->job, &source, matrix, matrix->local.value);
    move_destroy(&move);
    TRY(status);
    return bring_modes(renumbering, given->matrix);
}

Status renumbering_create(HostOperator *given, const int32_t *owner, Renumbering *renumbering) {
    int32_t rows = 0;
    TRY(plan_route(given, owner, renumbering, &rows));
    Move move = {.job = given->job, .from = given};
    Status status = move_between_ranks(renumbering, &move, rows);
    if (status == LAMINA_OK)
        status = build_moved(&move, rows, &renumbering->matrix);
    move_destroy(&move);
    TRY(status);
    TRY(bring_modes(renumbering, given->matrix));
    return host_operator_create(given->job, &renumbering->matrix, &renumbering->host);
}

static Status move_within_ranks(Move *move, const int32_t *place, DistMatrix *matrix) {
    const DistMatrix *old = move->from->matrix;
    const int32_t rows = old->rows.count;
    TRY(job_agree(move->job, begin_move(move, rows)));
    for (int32_t row = 0; row < rows; row++) {
        move->number[row] = (double)(move->first + place[row]);
        move->source[place[row]] = row;
    }
    host_fetch_ghosts(move->from, move->number);
    TRY(build_moved(move, rows, matrix));
    TRY(make_room_for_modes(move->job, old->mode_count, matrix));
    for (int64_t mode = 0; mode < old->mode_count; mode++)
        for (int32_t row = 0; row < rows; row++)
            matrix->modes[mode * rows + place[row]] = old->modes[mode * rows + row];
    return LAMINA_OK;
}

static Status reorder_from(HostOperator *from, const int32_t *place, Renumbering *renumbering) {
    Move move = {.job = from->job, .from = from};
    DistMatrix matrix = {0};
    const Status status = move_within_ranks(&move, place, &matrix);
    move_destroy(&move);
    host_operator_destroy(&renumbering->host);
    renumbering->host = (HostOperator){0};
    dist_matrix_destroy(&renumbering->matrix);
    renumbering->matrix = matrix;
    TRY(status);
    for (int32_t k = 0; k < matrix.rows.count; k++)
        renumbering->arriving[k] = place[renumbering->arriving[k]];
    return host_operator_create(renumbering->job, &renumbering->matrix, &renumbering->host);
}

Status renumbering_reorder(Renumbering *renumbering, const int32_t *place) {
    return reorder_from(&renumbering->host, place, renumbering);
}

Status renumbering_create_in_place(HostOperator *given, const int32_t *place, Renumbering *renumbering) {
    int32_t rows = 0;
    TRY(plan_route(given, NULL, renumbering, &rows));
    return reorder_from(given, place, renumbering);
}

void renumbering_free(Renumbering *renumbering) {
    if (renumbering == NULL)
        return;
    host_operator_destroy(&renumbering->host);
    dist_matrix_destroy(&renumbering->matrix);
    free(renumbering->leaving);
    free(renumbering->arriving);
    shares_destroy(&renumbering->to);
    shares_destroy(&renumbering->from);
    free(renumbering->given_buffer);
    free(renumbering->own_buffer);
    free(renumbering);
}
