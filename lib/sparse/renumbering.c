#include "sparse/renumbering.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/counts.h"
#include "sparse/convert.h"
#include "sparse/derivation.h"
#include "sparse/remote_rows.h"

#include <limits.h>
#include <string.h>

/* One copying of a matrix. Rows that stay on their rank are read where they lie. */
typedef struct Move {
    Job *job;
    const DistMatrix *from;
    Engine engine;
    ParCsr view;
    int64_t first;   /* the rank's first new row */
    int64_t *number; /* each old column's new global one */
    int32_t *source; /* each new row's old one, where those that arrive follow the rank's own; or PADDING_ROW */
    int32_t *place;  /* each old column's new local one, if it is kept */
    RemoteRows arrived;
} Move;

/* The caller closes `move`, also after a failure. */
static Status move_open(Job *job, const DistMatrix *from, int32_t rows, Move *move) {
    *move = (Move){.job = job, .from = from, .first = job_sum_before(job, rows)};
    engine_open_host(&move->engine, job);
    move->view = par_csr_view(&move->engine, from);
    NEW_ARRAY(&move->engine, move->number, from->local.columns);
    engine_note(&move->engine, ALLOCATE(&job->error, move->source, rows));
    engine_note(&move->engine, ALLOCATE(&job->error, move->place, from->local.columns));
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

/* Numbers the new ghosts, which it lists in `matrix`, and gives each old column that is kept its new number. */
static void place_columns(Move *move, bool keeps_all, ColumnMap *map, DistMatrix *matrix) {
    Engine *engine = &move->engine;
    const RemoteRows *arrived = &move->arrived;
    const int32_t columns = move->from->local.columns;
    int32_t *place = move->place;
    if (!engine_note(engine, column_map_create(&move->job->error, &matrix->columns, map)))
        return;
    if (!keeps_all) {
        const Permuting with = {.from.own = move->view.rows, .source = move->source, .kept = place};
        engine_clear(engine, place, columns * (int64_t)sizeof *place);
        engine_run(engine, SETUP(mark_kept_columns, matrix->columns.count, with));
    }
    for (int32_t column = keeps_all ? move->from->columns.count : 0; column < columns; column++)
        if (keeps_all || place[column] != 0)
            column_map_add(map, move->number[column]);
    const int64_t entries = arrived->count > 0 ? arrived->begin[arrived->count] : 0;
#pragma omp parallel for num_threads(move->job->threads)
    for (int64_t entry = 0; entry < entries; entry++)
        column_map_add(map, arrived->column[entry]);
    if (!engine_note(engine, column_map_number(&move->job->error, map, matrix)))
        return;
#pragma omp parallel for num_threads(move->job->threads)
    for (int32_t column = 0; column < columns; column++)
        if (keeps_all || place[column] != 0)
            place[column] = column_map_local(map, move->number[column]);
}

static Status measure_rows(Move *move, Permuting with, DistMatrix *matrix) {
    Csr *csr = &matrix->local;
    csr->rows = matrix->rows.count;
    TRY(ALLOCATE(&move->job->error, csr->row_begin, (int64_t)csr->rows + 1));
    with.to = csr_as_rows(csr);
    engine_run(&move->engine, SETUP(measure_permuted_row, csr->rows, with));
    engine_scan(&move->engine, csr->row_begin, csr->rows);
    return LAMINA_OK;
}

/* Into a matrix that has its layouts, and perhaps its pattern from an earlier move of the same rows. */
static Status fill_moved(Move *move, DistMatrix *matrix) {
    Engine *engine = &move->engine;
    Csr *csr = &matrix->local;
    const bool is_new = csr->row_begin == NULL;
    Permuting with = {
        .from.own = move->view.rows, .source = move->source, .place = move->place, .node_rows = matrix->node_rows};
    DistMatrix again = {.columns = matrix->columns};
    ColumnMap map = {0};
    place_columns(move, move->job->ranks == 1, &map, is_new ? matrix : &again);
    with.from.received = remote_rows_localize(engine, &move->arrived, &map);
    column_map_destroy(&map);
    free(again.ghost);
    if (is_new && engine_works(engine) && engine_note(engine, measure_rows(move, with, matrix)) &&
        engine_note(engine, ALLOCATE(&move->job->error, csr->column, csr_nonzeros(csr))))
        engine_note(engine, ALLOCATE(&move->job->error, csr->value, csr_nonzeros(csr)));
    with.to = csr_as_rows(csr);
    if (engine_works(engine))
        rows_permute(engine, with, csr_nonzeros(csr));
    TRY(engine_agree(engine));
    matrix->nonzeros = job_sum(move->job, csr_nonzeros(csr));
    return LAMINA_OK;
}

static Status lay_out(const Move *move, int32_t rows, int32_t node_rows, DistMatrix *matrix) {
    *matrix = (DistMatrix){.is_complex = move->from->is_complex, .node_rows = node_rows};
    TRY(layout_create(move->job, rows, &matrix->rows));
    return layout_create(move->job, rows, &matrix->columns);
}

static Status build_moved(Move *move, int32_t rows, int32_t node_rows, DistMatrix *matrix) {
    TRY(lay_out(move, rows, node_rows, matrix));
    return fill_moved(move, matrix);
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
    for (int32_t k = 0; k < renumbering->own_rows; k++)
        own[renumbering->arriving[k]] = renumbering->own_buffer[k];
}

void renumbering_undo(Renumbering *renumbering, const double *own, double *given) {
    if (renumbering_is_in_place(renumbering)) {
        derivation_undo(renumbering->job, &renumbering->derivation, own, given);
        return;
    }
    for (int32_t k = 0; k < renumbering->own_rows; k++)
        renumbering->own_buffer[k] = own[renumbering->arriving[k]];
    send_back(renumbering);
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        given[renumbering->leaving[k]] = renumbering->given_buffer[k];
}

/* Lists the other ranks that have a share, and returns their number. The rank's own share takes no room. */
static int list_neighbours(const Job *job, Shares shares, Neighbour *neighbours, int32_t *total) {
    int count = 0;
    for (int rank = 0; rank < job->ranks; rank++) {
        if (rank == job->rank || shares.count[rank] == 0)
            continue;
        neighbours[count++] = (Neighbour){rank, *total, shares.count[rank]};
        *total += shares.count[rank];
    }
    return count;
}

/* The rows that change ranks are the plan's sends and its ghosts. */
static Status plan_moves(const Renumbering *renumbering, Move *move, HaloPlan *plan) {
    Job *job = move->job;
    const Shares to = renumbering->to, from = renumbering->from;
    const int32_t staying = to.count[job->rank];
    if ((int64_t)renumbering->given_rows + renumbering->own_rows - staying > INT32_MAX)
        return FAIL(&job->error, LAMINA_UNAVAILABLE,
                    "a rank would trade too many rows with the others; use more ranks");
    TRY(ALLOCATE(&job->error, plan->targets, job->ranks));
    TRY(ALLOCATE(&job->error, plan->sources, job->ranks));
    TRY(ALLOCATE(&job->error, plan->send_index, renumbering->given_rows - staying));
    plan->target_count = list_neighbours(job, to, plan->targets, &plan->sends);
    plan->source_count = list_neighbours(job, from, plan->sources, &plan->ghosts);
    for (int32_t k = 0; k < plan->sends; k++)
        plan->send_index[k] = renumbering->leaving[k < to.first[job->rank] ? k : k + staying];
    for (int32_t k = 0, arrived = renumbering->given_rows; k < renumbering->own_rows; k++) {
        const int32_t own = k - from.first[job->rank];
        move->source[renumbering->arriving[k]] =
            own >= 0 && own < staying ? renumbering->leaving[to.first[job->rank] + own] : arrived++;
    }
    return LAMINA_OK;
}

/* Takes the rows to the places that `arriving` gives. Their new numbers travel back as doubles, like x. */
static Status move_between_ranks(Renumbering *renumbering, const DistMatrix *given, int32_t rows, Move *move) {
    Job *job = renumbering->job;
    TRY(move_open(job, given, rows, move));
    for (int32_t k = 0; k < renumbering->own_rows; k++)
        renumbering->own_buffer[k] = (double)(move->first + renumbering->arriving[k]);
    send_back(renumbering);
    for (int32_t k = 0; k < renumbering->given_rows; k++)
        move->number[renumbering->leaving[k]] = (int64_t)renumbering->given_buffer[k];
    TRY(par_csr_share(&move->engine, &move->view, move->number, sizeof *move->number));
    HaloPlan plan = {0};
    Status status = job_agree(job, plan_moves(renumbering, move, &plan));
    if (status == LAMINA_OK)
        status = remote_rows_fetch(&move->engine, &move->view, &plan, move->number, &move->arrived);
    halo_plan_destroy(&plan);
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
    Move move;
    Status status = move_between_ranks(renumbering, given->matrix, matrix->rows.count, &move);
    if (status == LAMINA_OK)
        status = fill_moved(&move, matrix);
    move_close(&move);
    TRY(status);
    return bring_hints(renumbering, given->matrix);
}

Status renumbering_create(HostOperator *given, const int32_t *owner, Renumbering *renumbering) {
    TRY(plan_route(given, owner, renumbering));
    const int32_t rows = renumbering->own_rows;
    Move move;
    Status status = move_between_ranks(renumbering, given->matrix, rows, &move);
    if (status == LAMINA_OK)
        status = build_moved(&move, rows, given->matrix->node_rows, &renumbering->matrix);
    move_close(&move);
    TRY(status);
    TRY(bring_hints(renumbering, given->matrix));
    return host_operator_create(given->job, &renumbering->matrix, &renumbering->host);
}

static Status open_within_ranks(Job *job, const DistMatrix *old, const Permutation *permutation, Move *move) {
    const int32_t rows = old->rows.count, *place = permutation->place;
    TRY(move_open(job, old, permutation->rows, move));
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < rows; row++) {
        move->number[row] = move->first + place[row];
        move->source[place[row]] = row;
    }
    return par_csr_share(&move->engine, &move->view, move->number, sizeof *move->number);
}

static Status move_within_ranks(Job *job, const DistMatrix *old, const Permutation *permutation, Move *move,
                                DistMatrix *matrix) {
    TRY(open_within_ranks(job, old, permutation, move));
    TRY(build_moved(move, permutation->rows, permutation->node_rows, matrix));
    TRY(job_agree(job, dist_matrix_make_room_for_hints(&job->error, old, matrix)));
    for (int32_t hint = 0; hint < dist_matrix_hint_count(old); hint++)
        for (int32_t row = 0; row < permutation->rows; row++)
            dist_matrix_hint(matrix, hint)[row] =
                move->source[row] != PADDING_ROW ? dist_matrix_hint(old, hint)[move->source[row]] : 0;
    return LAMINA_OK;
}

Status renumbering_reorder(Renumbering *renumbering, const Permutation *permutation) {
    Move move;
    DistMatrix matrix = {0};
    const Status status = move_within_ranks(renumbering->job, &renumbering->matrix, permutation, &move, &matrix);
    move_close(&move);
    host_operator_destroy(&renumbering->host);
    renumbering->host = (HostOperator){0};
    dist_matrix_destroy(&renumbering->matrix);
    renumbering->matrix = matrix;
    TRY(status);
    for (int32_t k = 0; k < renumbering->own_rows; k++)
        renumbering->arriving[k] = permutation->place[renumbering->arriving[k]];
    return host_operator_create(renumbering->job, &renumbering->matrix, &renumbering->host);
}

static Status defer_moved(Move *move, const Permutation *permutation, Renumbering *renumbering) {
    Engine *engine = &move->engine;
    DistMatrix *matrix = &renumbering->matrix;
    Csr *csr = &matrix->local;
    TRY(lay_out(move, permutation->rows, permutation->node_rows, matrix));
    ColumnMap map = {0};
    place_columns(move, true, &map, matrix);
    column_map_destroy(&map);
    engine_note(engine, measure_rows(move, (Permuting){.from.own = move->view.rows, .source = move->source}, matrix));
    TRY(engine_agree(engine));
    matrix->nonzeros = job_sum(move->job, csr_nonzeros(csr));
    renumbering->derivation =
        (Derivation){&move->from->local, csr, move->source, move->place, .node_rows = matrix->node_rows};
    csr->derivation = &renumbering->derivation;
    move->source = move->place = NULL;
    return LAMINA_OK;
}

Status renumbering_create_in_place(HostOperator *given, const Permutation *permutation, Renumbering *renumbering) {
    *renumbering = (Renumbering){.job = given->job};
    Move move;
    Status status = open_within_ranks(given->job, given->matrix, permutation, &move);
    if (status == LAMINA_OK)
        status = defer_moved(&move, permutation, renumbering);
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
