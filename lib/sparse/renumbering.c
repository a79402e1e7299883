#include "sparse/renumbering.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/counts.h"
#include "sparse/convert.h"
#include "sparse/derivation.h"
#include "sparse/localize.h"

#include <limits.h>
#include <string.h>

/* One copying of a matrix. */
typedef struct Move {
    Job *job;
    const DistMatrix *from;
    Engine engine;
    ParCsr view;
    int64_t first;   /* the rank's first new row */
    int64_t *number; /* each old column's new global one */
    int32_t *source; /* each new row's old one, or its number among those that arrive; or PADDING_ROW */
    int32_t *place;  /* each old column's new local one, within the ranks */
} Move;

/* The caller closes `move`, also after a failure. */
static Status move_open(const HostOperator *old, int32_t rows, Move *move) {
    Job *job = old->job;
    const DistMatrix *from = old->matrix;
    *move = (Move){.job = job, .from = from, .first = job_sum_before(job, rows)};
    engine_open_host(&move->engine, job);
    move->view = (ParCsr){.rows = csr_as_rows(&from->local), .nonzeros = csr_nonzeros(&from->local)};
    par_csr_borrow_columns(&move->view, dist_matrix_numbering(from));
    par_csr_borrow_plan(&move->engine, &move->view, &old->plan);
    NEW_ARRAY(&move->engine, move->number, from->local.columns);
    engine_note(&move->engine, ALLOCATE(&job->error, move->source, rows));
    TRY(engine_agree(&move->engine));
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < rows; row++)
        move->source[row] = PADDING_ROW;
    return LAMINA_OK;
}

static void move_close(Move *move) {
    free(move->source);
    free(move->place);
    par_csr_destroy(&move->engine, &move->view);
    engine_close(&move->engine);
}

/* Numbers the new ghosts, which it lists in `matrix`, and gives each old column its new number. */
static Status place_columns(Move *move, ColumnMap *map, DistMatrix *matrix) {
    Error *error = &move->job->error;
    const int32_t columns = move->from->local.columns;
    TRY(ALLOCATE(error, move->place, columns));
    TRY(column_map_create(error, &matrix->columns, map));
    for (int32_t column = move->from->columns.count; column < columns; column++)
        column_map_add(map, move->number[column]);
    TRY(column_map_number(error, map, matrix));
#pragma omp parallel for num_threads(move->job->threads)
    for (int32_t column = 0; column < columns; column++)
        move->place[column] = column_map_local(map, move->number[column]);
    return LAMINA_OK;
}

/* Of the rows of `from` that the move's sources name. */
static Status measure_rows(Move *move, Rows from, DistMatrix *matrix) {
    Csr *csr = &matrix->local;
    csr->rows = matrix->rows.count;
    engine_note(&move->engine, ALLOCATE(&move->job->error, csr->row_begin, (int64_t)csr->rows + 1));
    engine_run(&move->engine, SETUP(measure_permuted_row, csr->rows, {from, move->source, .to = csr_as_rows(csr)}));
    matrix->nonzeros = job_sum(move->job, engine_scan(&move->engine, csr->row_begin, csr->rows));
    return engine_agree(&move->engine);
}

static Status make_room(Error *error, Csr *csr) {
    TRY(ALLOCATE(error, csr->column, csr_nonzeros(csr)));
    return ALLOCATE(error, csr->value, csr_nonzeros(csr));
}

static Status lay_out(Job *job, const DistMatrix *from, int32_t rows, int32_t node_rows, DistMatrix *matrix) {
    *matrix = (DistMatrix){.is_complex = from->is_complex, .node_rows = node_rows};
    TRY(layout_create(job, rows, &matrix->rows));
    return layout_create(job, rows, &matrix->columns);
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

static void trade(const Renumbering *renumbering, const double *out, Shares to, double *in, Shares from) {
    const Job *job = renumbering->job;
    int count = 0;
    for (int rank = 0; rank < job->ranks; rank++)
        if (from.count[rank] > 0)
            MPI_Irecv(in + from.first[rank], from.count[rank], MPI_DOUBLE, rank, TAG_RENUMBERING, job->comm,
                      &renumbering->requests[count++]);
    for (int rank = 0; rank < job->ranks; rank++)
        if (to.count[rank] > 0)
            MPI_Isend(out + to.first[rank], to.count[rank], MPI_DOUBLE, rank, TAG_RENUMBERING, job->comm,
                      &renumbering->requests[count++]);
    MPI_Waitall(count, renumbering->requests, MPI_STATUSES_IGNORE);
}

static Status list_leaving(Renumbering *renumbering, const int32_t *owner) {
    Job *job = renumbering->job;
    const int32_t rows = renumbering->given_rows;
    Shares *to = &renumbering->to;
    TRY(shares_create(job, to));
    TRY(shares_create(job, &renumbering->from));
    TRY(ALLOCATE(&job->error, renumbering->leaving, rows));
    renumbering->requests = memory_allocate(&job->error, 2 * (int64_t)job->ranks, sizeof(MPI_Request));
    if (renumbering->requests == NULL)
        return LAMINA_UNAVAILABLE;
    for (int32_t row = 0; row < rows; row++)
        to->count[owner[row]]++;
    shares_lay_out(job, *to);
    for (int32_t row = 0; row < rows; row++)
        renumbering->leaving[to->first[owner[row]]++] = row;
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

static Status plan_route(HostOperator *given, const int32_t *owner, Renumbering *renumbering) {
    Job *job = given->job;
    *renumbering = (Renumbering){.job = job, .given_rows = given->matrix->rows.count};
    TRY(job_agree(job, list_leaving(renumbering, owner)));
    counts_trade(job, renumbering->to.count, renumbering->from.count, renumbering->requests);
    const int64_t arriving = shares_lay_out(job, renumbering->from);
    renumbering->own_rows = (int32_t)smaller(arriving, MAX_LOCAL_SIZE);
    return job_agree(job, list_arriving(renumbering, arriving));
}

static void send_forth(Renumbering *renumbering, const double *given) {
#pragma omp parallel for num_threads(renumbering->job->threads)
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        renumbering->given_buffer[k] = given[renumbering->leaving[k]];
    trade(renumbering, renumbering->given_buffer, renumbering->to, renumbering->own_buffer, renumbering->from);
}

static void send_back(Renumbering *renumbering) {
    trade(renumbering, renumbering->own_buffer, renumbering->from, renumbering->given_buffer, renumbering->to);
}

void renumbering_apply(Renumbering *renumbering, const double *given, double *own) {
    if (renumbering_is_in_place(renumbering)) {
        derivation_apply(renumbering->job, &renumbering->derivation, given, own);
        return;
    }
    send_forth(renumbering, given);
    if (renumbering->matrix.rows.count > renumbering->own_rows)
        memset(own, 0, (size_t)renumbering->matrix.rows.count * sizeof *own);
#pragma omp parallel for num_threads(renumbering->job->threads)
    for (int32_t k = 0; k < renumbering->own_rows; k++)
        own[renumbering->arriving[k]] = renumbering->own_buffer[k];
}

void renumbering_undo(Renumbering *renumbering, const double *own, double *given) {
    if (renumbering_is_in_place(renumbering)) {
        derivation_undo(renumbering->job, &renumbering->derivation, own, given);
        return;
    }
#pragma omp parallel for num_threads(renumbering->job->threads)
    for (int32_t k = 0; k < renumbering->own_rows; k++)
        renumbering->own_buffer[k] = own[renumbering->arriving[k]];
    send_back(renumbering);
#pragma omp parallel for num_threads(renumbering->job->threads)
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        given[renumbering->leaving[k]] = renumbering->given_buffer[k];
}

/* On the engine of the host: an integer for each row that arrives. */
static int32_t *send_integers(Renumbering *renumbering, Engine *engine, const int32_t *given) {
    if (given == NULL)
        return NULL;
#pragma omp parallel for num_threads(renumbering->job->threads)
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        renumbering->given_buffer[k] = given[renumbering->leaving[k]];
    trade(renumbering, renumbering->given_buffer, renumbering->to, renumbering->own_buffer, renumbering->from);
    int32_t *own = NEW_ARRAY(engine, own, renumbering->own_rows);
    for (int32_t k = 0; own != NULL && k < renumbering->own_rows; k++)
        own[k] = (int32_t)renumbering->own_buffer[k];
    return own;
}

static Status order_arrivals(Renumbering *renumbering, Destinations to) {
    Engine engine;
    engine_open_host(&engine, renumbering->job);
    const int32_t rows = renumbering->own_rows;
    int32_t *group = send_integers(renumbering, &engine, to.group);
    const GroupOrder with = {.tie = send_integers(renumbering, &engine, to.tie), .place = renumbering->arriving};
    int64_t first = INT32_MAX;
    int64_t last = 0;
    for (int32_t k = 0; group != NULL && k < rows; k++) {
        first = smaller(first, group[k]);
        last = larger(last, group[k]);
    }
    for (int32_t k = 0; group != NULL && k < rows; k++)
        group[k] -= (int32_t)first;
    rows_order_by_group(&engine, rows, (int32_t)larger(last + 1 - first, 0), group, with);
    return job_agree(renumbering->job, engine_end(&engine));
}

/* The rows take the places that `arriving` gives. Their new numbers travel back as doubles, like x. */
static Status open_between_ranks(Renumbering *renumbering, const HostOperator *given, int32_t rows, Move *move) {
    TRY(move_open(given, rows, move));
#pragma omp parallel for num_threads(renumbering->job->threads)
    for (int32_t k = 0; k < renumbering->own_rows; k++) {
        renumbering->own_buffer[k] = (double)(move->first + renumbering->arriving[k]);
        move->source[renumbering->arriving[k]] = k;
    }
    send_back(renumbering);
#pragma omp parallel for num_threads(renumbering->job->threads)
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        move->number[renumbering->leaving[k]] = (int64_t)renumbering->given_buffer[k];
    return par_csr_share(&move->engine, &move->view, move->number, sizeof *move->number);
}

static Status measure_arrivals(Renumbering *renumbering, Move *move) {
    Engine *engine = &move->engine;
    Rows arrivals = rows_begin(engine, renumbering->own_rows, 1, 1);
#pragma omp parallel for num_threads(renumbering->job->threads)
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        renumbering->given_buffer[k] = csr_row_length(&move->from->local, renumbering->leaving[k]);
    trade(renumbering, renumbering->given_buffer, renumbering->to, renumbering->own_buffer, renumbering->from);
    for (int32_t k = 0; arrivals.begin != NULL && k < arrivals.count; k++)
        arrivals.begin[k] = (int64_t)renumbering->own_buffer[k];
    (void)engine_scan(engine, arrivals.begin, arrivals.count);
    TRY(measure_rows(move, arrivals, &renumbering->matrix));
    rows_free(engine, &arrivals);
    return job_agree(move->job, make_room(&move->job->error, &renumbering->matrix.local));
}

/* Into a matrix that has its layouts, and perhaps its pattern from an earlier move of the same rows. */
static Status fill_between_ranks(Renumbering *renumbering, Move *move) {
    DistMatrix *matrix = &renumbering->matrix;
    if (matrix->local.row_begin == NULL)
        TRY(measure_arrivals(renumbering, move));
    const Rows rows = move->view.rows = rows_of_csr(&move->engine, &move->from->local);
    const Csr from = {.rows = rows.count,
                      .columns = move->from->local.columns,
                      .owned_columns = move->from->local.owned_columns,
                      .row_begin = rows.begin,
                      .column = rows.column,
                      .value = rows.value};
    TRY(engine_agree(&move->engine));
    TRY(migrate_nonzeros(&move->engine, (RowList){&from, renumbering->leaving, renumbering->to}, move->number,
                         (RowList){&matrix->local, renumbering->arriving, renumbering->from}, matrix));
    const Permuting with = {.source = move->source, .to = csr_as_rows(&matrix->local), .node_rows = matrix->node_rows};
    if (matrix->rows.count > renumbering->own_rows)
        engine_run(&move->engine, SETUP(fill_padding_row, matrix->rows.count, with));
    return engine_agree(&move->engine);
}

static Status move_between_ranks(Renumbering *renumbering, const HostOperator *given) {
    Move move;
    Status status = open_between_ranks(renumbering, given, renumbering->matrix.rows.count, &move);
    status = status == LAMINA_OK ? fill_between_ranks(renumbering, &move) : status;
    move_close(&move);
    return status;
}

static Status bring_hints(Renumbering *renumbering, const DistMatrix *given) {
    DistMatrix *matrix = &renumbering->matrix;
    TRY(job_agree(renumbering->job, dist_matrix_make_room_for_hints(&renumbering->job->error, given, matrix)));
    for (int32_t hint = 0; hint < dist_matrix_hint_count(given); hint++)
        renumbering_apply(renumbering, dist_matrix_hint(given, hint), dist_matrix_hint(matrix, hint));
    return LAMINA_OK;
}

Status renumbering_refresh(Renumbering *renumbering, HostOperator *given) {
    DistMatrix *matrix = &renumbering->matrix;
    if (renumbering_is_in_place(renumbering)) {
        free(matrix->local.column);
        free(matrix->local.value);
        matrix->local.column = NULL;
        matrix->local.value = NULL;
        return bring_hints(renumbering, given->matrix);
    }
    TRY(move_between_ranks(renumbering, given));
    return bring_hints(renumbering, given->matrix);
}

Status renumbering_create(HostOperator *given, Destinations to, Renumbering *renumbering) {
    TRY(plan_route(given, to.rank, renumbering));
    if (to.group != NULL)
        TRY(order_arrivals(renumbering, to));
    TRY(lay_out(given->job, given->matrix, renumbering->own_rows, given->matrix->node_rows, &renumbering->matrix));
    TRY(move_between_ranks(renumbering, given));
    TRY(bring_hints(renumbering, given->matrix));
    return host_operator_create(given->job, &renumbering->matrix, &renumbering->host);
}

/* Gives `matrix` all but its nonzeros and hints. */
static Status open_within_ranks(const HostOperator *host, const Permutation *permutation, Move *move,
                                DistMatrix *matrix) {
    Job *job = host->job;
    const DistMatrix *old = host->matrix;
    const int32_t rows = old->rows.count, *place = permutation->place;
    TRY(move_open(host, permutation->rows, move));
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < rows; row++) {
        move->number[row] = move->first + place[row];
        move->source[place[row]] = row;
    }
    TRY(par_csr_share(&move->engine, &move->view, move->number, sizeof *move->number));
    TRY(lay_out(job, old, permutation->rows, permutation->node_rows, matrix));
    ColumnMap map = {0};
    engine_note(&move->engine, place_columns(move, &map, matrix));
    column_map_destroy(&map);
    return measure_rows(move, move->view.rows, matrix);
}

static Status move_within_ranks(const HostOperator *host, const Permutation *permutation, Move *move,
                                DistMatrix *matrix) {
    Job *job = host->job;
    const DistMatrix *old = host->matrix;
    Csr *csr = &matrix->local;
    TRY(open_within_ranks(host, permutation, move, matrix));
    engine_note(&move->engine, make_room(&job->error, csr));
    const Permuting with = {move->view.rows, move->source, move->place, .to = csr_as_rows(csr), matrix->node_rows};
    rows_permute(&move->engine, with, csr_nonzeros(csr));
    TRY(engine_agree(&move->engine));
    TRY(job_agree(job, dist_matrix_make_room_for_hints(&job->error, old, matrix)));
    for (int32_t hint = 0; hint < dist_matrix_hint_count(old); hint++)
        for (int32_t row = 0; row < permutation->rows; row++)
            dist_matrix_hint(matrix, hint)[row] =
                move->source[row] != PADDING_ROW ? dist_matrix_hint(old, hint)[move->source[row]] : 0;
    return LAMINA_OK;
}

Status renumbering_reorder(Renumbering *renumbering, const Permutation *permutation) {
    int32_t kept = 0;
    while (kept < renumbering->matrix.rows.count && permutation->place[kept] == kept)
        kept++;
    if (job_max(renumbering->job, permutation->rows - kept) == 0) {
        renumbering->matrix.node_rows = permutation->node_rows;
        return LAMINA_OK;
    }
    Move move;
    DistMatrix matrix = {0};
    const Status status = move_within_ranks(&renumbering->host, permutation, &move, &matrix);
    move_close(&move);
    host_operator_destroy(&renumbering->host);
    renumbering->host = (HostOperator){0};
    dist_matrix_destroy(&renumbering->matrix);
    renumbering->matrix = matrix;
    TRY(status);
#pragma omp parallel for num_threads(renumbering->job->threads)
    for (int32_t k = 0; k < renumbering->own_rows; k++)
        renumbering->arriving[k] = permutation->place[renumbering->arriving[k]];
    return host_operator_create(renumbering->job, &renumbering->matrix, &renumbering->host);
}

Status renumbering_create_in_place(HostOperator *given, const Permutation *permutation, Renumbering *renumbering) {
    *renumbering = (Renumbering){.job = given->job};
    Csr *csr = &renumbering->matrix.local;
    Move move;
    const Status status = open_within_ranks(given, permutation, &move, &renumbering->matrix);
    if (status == LAMINA_OK) {
        renumbering->derivation =
            (Derivation){&given->matrix->local, csr, move.source, move.place, .node_rows = permutation->node_rows};
        csr->derivation = &renumbering->derivation;
        move.source = move.place = NULL;
    }
    move_close(&move);
    TRY(status);
    TRY(bring_hints(renumbering, given->matrix));
    return host_operator_create_permuted(given, &renumbering->matrix, &renumbering->host);
}

void renumbering_free(Renumbering *renumbering) {
    if (renumbering == NULL)
        return;
    host_operator_destroy(&renumbering->host);
    dist_matrix_destroy(&renumbering->matrix);
    free((void *)renumbering->derivation.source);
    free((void *)renumbering->derivation.place);
    free(renumbering->leaving);
    free(renumbering->requests);
    free(renumbering->arriving);
    shares_destroy(&renumbering->to);
    shares_destroy(&renumbering->from);
    free(renumbering->given_buffer);
    free(renumbering->own_buffer);
    free(renumbering);
}
