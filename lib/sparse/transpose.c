#include "sparse/transpose.h"

#include "base/memory.h"
#include "base/text.h"
#include "sparse/convert.h"
#include "sparse/exchange.h"
#include "sparse/remote_rows.h"

#include <string.h>

/* The rows that have a ghost column, and their numbers, on the host. */
static Rows download_boundary(Engine *engine, const ParCsr *matrix, int32_t **numbers) {
    const int32_t rows = matrix->ghosts > 0 ? matrix->rows.count : 0;
    RowChoice choice = {.from = matrix->rows, .owned_columns = matrix->columns->count};
    NEW_ARRAY(engine, choice.marks, (int64_t)rows + 1);
    engine_run(engine, SETUP(mark_boundary_rows, rows, choice));
    const int32_t count = (int32_t)engine_scan(engine, choice.marks, rows);
    NEW_ARRAY(engine, choice.list, count);
    engine_run(engine, SETUP(list_marked_rows, rows, choice));
    const Rows boundary = rows_download_selected(engine, choice, count);
    *numbers = engine_download(engine, choice.list, count, sizeof **numbers);
    engine_free(engine, choice.marks);
    engine_free(engine, choice.list);
    return boundary;
}

/* How far the pieces for one owner have come. */
typedef struct Cursor {
    int64_t piece;
    int64_t entry;
    int32_t row;
} Cursor;

/* A piece is the part of a row that lies in the columns of one other rank, its owner. */
typedef struct Pieces {
    const ParCsr *matrix;
    int64_t first_row;
    Rows boundary;
    int32_t *numbers; /* of the boundary's rows */
    int *owner;       /* of each ghost: one of the sources of the matrix's plan */
    Cursor *cursors;
    RemoteRows rows; /* owner by owner */
    int64_t *global; /* the row of each */
} Pieces;

/* Advances the cursors, and with `fills` writes where they point. */
static void walk_boundary(const Pieces *pieces, bool fills) {
    const Rows from = pieces->boundary;
    const Columns columns = par_csr_numbering(pieces->matrix);
    const int32_t owned = columns.layout->count, area = from.height * from.width;
    for (int32_t row = 0; row < from.count; row++) {
        for (int64_t entry = from.begin[row]; entry < from.begin[row + 1]; entry++) {
            if (from.column[entry] < owned)
                continue;
            Cursor *at = &pieces->cursors[pieces->owner[from.column[entry] - owned]];
            if (fills && at->row != row) {
                pieces->rows.begin[at->piece] = at->entry;
                pieces->global[at->piece] = pieces->first_row + pieces->numbers[row];
            }
            if (fills) {
                pieces->rows.column[at->entry] = columns_global(columns, from.column[entry]);
                memcpy(pieces->rows.value + at->entry * area, from.value + entry * area,
                       (size_t)area * sizeof *from.value);
            }
            *at = (Cursor){at->piece + (at->row != row), at->entry + 1, row};
        }
    }
}

/* Also gives `route` its targets. */
static void cut_pieces(Engine *engine, Pieces *pieces, HaloPlan *route) {
    const HaloPlan *plan = &pieces->matrix->plan;
    RemoteRows *rows = &pieces->rows;
    for (int i = 0; i < plan->source_count; i++) {
        pieces->cursors[i] = (Cursor){.row = -1};
        for (int32_t k = 0; k < plan->sources[i].count; k++)
            pieces->owner[plan->sources[i].first + k] = i;
    }
    walk_boundary(pieces, false);
    Cursor end = {.row = -1};
    for (int i = 0; i < plan->source_count; i++) {
        const Cursor own = pieces->cursors[i];
        route->targets[i] = (Neighbour){plan->sources[i].rank, (int32_t)end.piece, (int32_t)own.piece};
        pieces->cursors[i] = end;
        end.piece += own.piece;
        end.entry += own.entry;
    }
    if (!remote_rows_fit(engine, end.entry))
        return;
    route->sends = rows->count = (int32_t)end.piece;
    NEW_HOST_ARRAY(engine, pieces->global, end.piece);
    NEW_HOST_ARRAY(engine, rows->begin, end.piece + 1);
    NEW_HOST_ARRAY(engine, rows->column, end.entry);
    NEW_HOST_ARRAY(engine, rows->value, end.entry * rows->height * rows->width);
    if (!engine_works(engine))
        return;
    walk_boundary(pieces, true);
    rows->begin[end.piece] = end.entry;
}

static void make_pieces(Engine *engine, Pieces *pieces, HaloPlan *route) {
    const ParCsr *matrix = pieces->matrix;
    pieces->rows = (RemoteRows){.height = matrix->rows.height, .width = matrix->rows.width};
    pieces->boundary = download_boundary(engine, matrix, &pieces->numbers);
    NEW_HOST_ARRAY(engine, pieces->owner, matrix->ghosts);
    NEW_HOST_ARRAY(engine, pieces->cursors, route->target_count);
    NEW_HOST_ARRAY(engine, route->targets, route->target_count);
    if (engine_works(engine))
        cut_pieces(engine, pieces, route);
    rows_free(engine, &pieces->boundary);
    engine_free(engine, pieces->numbers);
    engine_free(engine, pieces->owner);
    engine_free(engine, pieces->cursors);
}

/* Tells each target of `route` how many pieces to expect. They come against the direction of `plan`. */
static Status find_sources(Engine *engine, const HaloPlan *plan, HaloPlan *route) {
    HaloPlan singles = {.source_count = route->source_count, .target_count = route->target_count};
    NEW_HOST_ARRAY(engine, singles.sources, singles.source_count);
    NEW_HOST_ARRAY(engine, singles.targets, singles.target_count);
    NEW_HOST_ARRAY(engine, route->sources, route->source_count);
    TRY(engine_agree(engine));
    for (int i = 0; i < singles.source_count; i++)
        singles.sources[i] = (Neighbour){plan->targets[i].rank, i, 1};
    for (int i = 0; i < singles.target_count; i++)
        singles.targets[i] = (Neighbour){plan->sources[i].rank, i, 1};
    TRY(exchange_items(engine, &singles, route->targets, route->sources, sizeof *route->sources));
    for (int i = 0; i < route->source_count; i++) {
        const int32_t count = route->sources[i].count;
        route->sources[i] = (Neighbour){plan->targets[i].rank, route->ghosts, count};
        route->ghosts += remote_rows_fit(engine, (int64_t)route->ghosts + count) ? count : 0;
    }
    engine_free(engine, singles.sources);
    engine_free(engine, singles.targets);
    return LAMINA_OK;
}

/* Sends each nonzero in a ghost column to that column's owner. `transposed` gets a ghost for each row that arrives. */
static Status return_ghost_columns(Engine *engine, ParCsr *matrix, ParCsr *transposed, Rows *received) {
    TRY(par_csr_plan(engine, matrix));
    HaloPlan route = {.source_count = matrix->plan.target_count, .target_count = matrix->plan.source_count};
    Pieces pieces = {.matrix = matrix, .first_row = transposed->columns->first};
    make_pieces(engine, &pieces, &route);
    TRY(find_sources(engine, &matrix->plan, &route));
    engine_note(engine, ALLOCATE(&engine->job->error, transposed->ghost, route.ghosts));
    TRY(exchange_items(engine, &route, pieces.global, transposed->ghost, sizeof *pieces.global));
    transposed->ghosts = route.ghosts;
    engine_free(engine, pieces.global);
    RemoteRows arrived;
    TRY(remote_rows_trade(engine, &route, &pieces.rows, &arrived));
    const ColumnMap owned = {.first = matrix->columns->first, .count = matrix->columns->count};
    *received = remote_rows_localize(engine, &arrived, &owned);
    engine_free(engine, route.sources);
    engine_free(engine, route.targets);
    return LAMINA_OK;
}

/* Leaves the length of each row of the transpose in with->to, and gives `transposed` its columns. */
static Status count_rows(Engine *engine, ParCsr *matrix, const Layout *rows, Transposition *with, ParCsr *transposed) {
    with->from.own = matrix->rows;
    transposed->columns = rows;
    TRY(return_ghost_columns(engine, matrix, transposed, &with->from.received));
    with->to = rows_begin(engine, matrix->columns->count, matrix->rows.width, matrix->rows.height);
    engine_clear(engine, with->to.begin, with->to.count * (int64_t)sizeof *with->to.begin);
    engine_run(engine, SETUP(count_columns, (int64_t)matrix->rows.count + with->from.received.count, *with));
    return LAMINA_OK;
}

static Status fill_rows(Engine *engine, Transposition with, int64_t entries) {
    const int32_t count = with.to.count;
    NEW_ARRAY(engine, with.source, entries);
    engine_clear(engine, NEW_ARRAY(engine, with.dealt, count), count * (int64_t)sizeof *with.dealt);
    engine_run(engine, SETUP(deal_entries, (int64_t)with.from.own.count + with.from.received.count, with));
    engine_run(engine, in_teams(SETUP(fill_transpose, count, with), divide_up(entries, larger(count, 1)) / 2));
    engine_free(engine, with.source);
    engine_free(engine, with.dealt);
    rows_free(engine, &with.from.received);
    return engine_agree(engine);
}

Status par_csr_transpose(Engine *engine, ParCsr *matrix, const Layout *rows, ParCsr *transposed) {
    Transposition with = {0};
    TRY(count_rows(engine, matrix, rows, &with, transposed));
    transposed->nonzeros = rows_make_room(engine, &with.to);
    transposed->rows = with.to;
    return fill_rows(engine, with, transposed->nonzeros);
}

/* The kernels fill the DistMatrix's own arrays, so that the transpose is never held twice. */
static Status transpose_into(Engine *engine, ParCsr *view, DistMatrix *transposed) {
    Csr *csr = &transposed->local;
    Transposition with = {0};
    ParCsr frame = {0};
    const Status status = count_rows(engine, view, &transposed->columns, &with, &frame);
    transposed->ghost = frame.ghost;
    TRY(status);
    const int32_t rows = with.to.count, owned = transposed->columns.count;
    if ((int64_t)owned + frame.ghosts > MAX_LOCAL_SIZE)
        engine_note(engine, FAIL(&engine->job->error, LAMINA_BAD_INPUT,
                                 "a rank's rows of the transpose reach more than %s columns; use more ranks",
                                 text_count(MAX_LOCAL_SIZE).text));
    TRY(engine_agree(engine));
    const int64_t entries = engine_scan(engine, with.to.begin, rows);
    engine_note(engine, csr_create(&engine->job->error, rows, owned + frame.ghosts, entries, csr));
    csr->owned_columns = owned;
    engine_read(engine, csr->row_begin, with.to.begin, ((int64_t)rows + 1) * (int64_t)sizeof *csr->row_begin);
    rows_free(engine, &with.to);
    with.to = (Rows){csr->row_begin, csr->column, csr->value, rows, 1, 1};
    return fill_rows(engine, with, entries);
}

Status dist_matrix_transpose(Job *job, const DistMatrix *matrix, DistMatrix *transposed) {
    *transposed = (DistMatrix){.nonzeros = matrix->nonzeros, .is_complex = matrix->is_complex};
    TRY(layout_create(job, matrix->columns.count, &transposed->rows));
    TRY(layout_create(job, matrix->rows.count, &transposed->columns));
    Engine engine;
    engine_open_host(&engine, job);
    ParCsr view = par_csr_view(&engine, matrix);
    const Status status = transpose_into(&engine, &view, transposed);
    par_csr_destroy(&engine, &view);
    engine_close(&engine);
    return status;
}
