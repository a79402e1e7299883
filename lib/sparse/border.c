#include "sparse/border.h"

#include "base/memory.h"
#include "base/text.h"
#include "sparse/localize.h"

#include <string.h>

typedef struct Place {
    int64_t row;
    int64_t column;
} Place;

/* Entries on the host, in one range for each neighbour and by rows within it. */
typedef struct Parcel {
    Neighbour *parts;
    int part_count;
    int64_t count;
    Place *places;
    double *values;
    size_t block_bytes;
} Parcel;

static Parcel parcel_for(Engine *engine, const Neighbour *neighbours, int count, Rows like) {
    Parcel parcel = {.part_count = count, .block_bytes = sizeof(double) * (size_t)(like.height * like.width)};
    NEW_HOST_ARRAY(engine, parcel.parts, count);
    for (int i = 0; i < count && engine_works(engine); i++)
        parcel.parts[i] = (Neighbour){.rank = neighbours[i].rank};
    return parcel;
}

/* Lays the parts out by their counts. */
static bool make_room(Engine *engine, Parcel *parcel) {
    for (int i = 0; i < parcel->part_count && engine_works(engine); i++) {
        parcel->parts[i].first = (int32_t)parcel->count;
        parcel->count += parcel->parts[i].count;
        if (parcel->parts[i].count < 0 || parcel->count > MAX_LOCAL_SIZE)
            engine_note(engine, FAIL(&engine->job->error, LAMINA_UNAVAILABLE,
                                     "a rank would trade more than %s entries to set up multigrid; use more ranks",
                                     text_count(MAX_LOCAL_SIZE).text));
    }
    NEW_HOST_ARRAY(engine, parcel->places, parcel->count);
    parcel->values = engine_allocate(engine, &engine->host_arena, parcel->count, parcel->block_bytes);
    return engine_works(engine);
}

static void parcel_free(Engine *engine, const Parcel *parcel) {
    engine_free(engine, parcel->parts);
    engine_free(engine, parcel->places);
    engine_free(engine, parcel->values);
}

/* Frees `outgoing`. */
static Status deliver(Engine *engine, const Parcel *outgoing, Parcel *incoming) {
    const int to = outgoing->part_count, from = incoming->part_count;
    Neighbour *singles = NEW_HOST_ARRAY(engine, singles, to + from);
    int32_t *counts = NEW_HOST_ARRAY(engine, counts, to + from);
    TRY(engine_agree(engine));
    for (int i = 0; i < to + from; i++) {
        const Neighbour *part = i < to ? &outgoing->parts[i] : &incoming->parts[i - to];
        singles[i] = (Neighbour){part->rank, i, 1};
        counts[i] = part->count;
    }
    TRY(posts_trade(engine, (Post){singles, to, counts}, (Post){singles + to, from, counts}, sizeof *counts));
    for (int i = 0; i < from; i++)
        incoming->parts[i].count = counts[to + i];
    make_room(engine, incoming);
    TRY(posts_trade(engine, (Post){outgoing->parts, to, outgoing->places},
                    (Post){incoming->parts, from, incoming->places}, sizeof(Place)));
    TRY(posts_trade(engine, (Post){outgoing->parts, to, outgoing->values},
                    (Post){incoming->parts, from, incoming->values}, outgoing->block_bytes));
    engine_free(engine, singles);
    engine_free(engine, counts);
    parcel_free(engine, outgoing);
    return LAMINA_OK;
}

/* A copy on the host of the rows in a list on the engine. */
static Rows download_rows(Engine *engine, Rows from, int32_t *list, int32_t count) {
    RowChoice choice = {.from = from, .to = rows_begin(engine, count, from.height, from.width)};
    choice.list = list;
    engine_run(engine, SETUP(count_listed_rows, count, choice));
    const int64_t entries = rows_make_room(engine, &choice.to);
    engine_run(engine, SETUP(copy_listed_rows, count, choice));
    Rows copy = choice.to;
    copy.begin = engine_download(engine, copy.begin, (int64_t)count + 1, sizeof *copy.begin);
    copy.column = engine_download(engine, copy.column, entries, sizeof *copy.column);
    copy.value = engine_download(engine, copy.value, entries * from.height * from.width, sizeof *copy.value);
    rows_free(engine, &choice.to);
    return copy;
}

static void put_entry(const Parcel *parcel, int64_t index, int64_t row, const ParCsr *matrix, Rows rows,
                      int64_t entry) {
    const int32_t column = rows.column[entry], owned = matrix->columns->count;
    parcel->places[index] =
        (Place){row, column < owned ? matrix->columns->first + column : matrix->ghost[column - owned]};
    memcpy((char *)parcel->values + (size_t)index * parcel->block_bytes,
           (const char *)rows.value + (size_t)entry * parcel->block_bytes, parcel->block_bytes);
}

/* Frees `parcel`, whose rows are among the ascending `row_ids`. */
static Rows upload_rows(Engine *engine, const Parcel *parcel, const int64_t *row_ids, Rows rows, const ColumnMap *map) {
    int64_t *begin = NEW_HOST_ARRAY(engine, begin, (int64_t)rows.count + 1);
    int32_t *column = NEW_HOST_ARRAY(engine, column, parcel->count);
    if (!engine_works(engine))
        return (Rows){0};
    int64_t entry = 0;
    for (int32_t row = 0; row < rows.count; row++)
        for (begin[row] = entry; entry < parcel->count && parcel->places[entry].row == row_ids[row]; entry++)
            column[entry] = column_map_local(map, parcel->places[entry].column);
    begin[rows.count] = entry;
    rows.begin = engine_upload(engine, begin, (int64_t)rows.count + 1, sizeof *begin);
    rows.column = engine_upload(engine, column, parcel->count, sizeof *column);
    rows.value = engine_upload(engine, parcel->values, parcel->count, parcel->block_bytes);
    engine_free(engine, begin);
    engine_free(engine, column);
    parcel_free(engine, parcel);
    return rows;
}

static Parcel pack_wanted_rows(Engine *engine, const ParCsr *left, const ParCsr *right) {
    const HaloPlan *plan = &left->plan;
    Rows rows = download_rows(engine, right->rows, left->send_index, plan->sends);
    Parcel parcel = parcel_for(engine, plan->targets, plan->target_count, rows);
    for (int i = 0; i < plan->target_count && engine_works(engine); i++) {
        const int64_t *begin = rows.begin + plan->targets[i].first;
        parcel.parts[i].count = (int32_t)smaller(begin[plan->targets[i].count] - *begin, INT32_MAX);
    }
    if (make_room(engine, &parcel))
        for (int32_t row = 0; row < rows.count; row++)
            for (int64_t entry = rows.begin[row]; entry < rows.begin[row + 1]; entry++)
                put_entry(&parcel, entry, left->columns->first + plan->send_index[row], right, rows, entry);
    rows_free(engine, &rows);
    return parcel;
}

static int32_t *merge_ghosts(Engine *engine, const Parcel *incoming, const ParCsr *right, ColumnMap *map,
                             ParCsr *product) {
    Error *error = &engine->job->error;
    int32_t *column = NEW_HOST_ARRAY(engine, column, right->ghosts);
    if (!engine_note(engine, column_map_create(error, right->columns, map)))
        return NULL;
    for (int32_t ghost = 0; ghost < right->ghosts; ghost++)
        column_map_add(map, right->ghost[ghost]);
    for (int64_t entry = 0; entry < incoming->count; entry++)
        column_map_add(map, incoming->places[entry].column);
    if (!engine_note(engine, column_map_list(error, map, &product->ghost, &product->ghosts)))
        return NULL;
    for (int32_t ghost = 0; ghost < right->ghosts; ghost++)
        column[ghost] = column_map_local(map, right->ghost[ghost]);
    int32_t *uploaded = engine_upload(engine, column, right->ghosts, sizeof *column);
    engine_free(engine, column);
    return uploaded;
}

Status border_fetch_rows(Engine *engine, ParCsr *left, const ParCsr *right, ParCsr *product, Rows *received,
                         int32_t **ghost_column) {
    product->columns = right->columns;
    TRY(par_csr_plan(engine, left));
    const Parcel outgoing = pack_wanted_rows(engine, left, right);
    Parcel incoming = parcel_for(engine, left->plan.sources, left->plan.source_count, right->rows);
    TRY(deliver(engine, &outgoing, &incoming));
    ColumnMap map = {0};
    *ghost_column = merge_ghosts(engine, &incoming, right, &map, product);
    const Rows shape = {.count = left->ghosts, .height = right->rows.height, .width = right->rows.width};
    *received = upload_rows(engine, &incoming, left->ghost, shape, &map);
    column_map_destroy(&map);
    return LAMINA_OK;
}

/* The rows that have a ghost column, and on the host their numbers. */
static Rows download_boundary(Engine *engine, const ParCsr *matrix, int32_t **numbers) {
    const int32_t rows = matrix->ghosts > 0 ? matrix->rows.count : 0;
    RowChoice choice = {.from = matrix->rows, .owned_columns = matrix->columns->count};
    NEW_ARRAY(engine, choice.marks, (int64_t)rows + 1);
    engine_run(engine, SETUP(mark_boundary_rows, rows, choice));
    const int32_t count = (int32_t)engine_scan(engine, choice.marks, rows);
    NEW_ARRAY(engine, choice.list, count);
    engine_run(engine, SETUP(list_marked_rows, rows, choice));
    const Rows boundary = download_rows(engine, matrix->rows, choice.list, count);
    *numbers = engine_download(engine, choice.list, count, sizeof **numbers);
    engine_free(engine, choice.marks);
    engine_free(engine, choice.list);
    return boundary;
}

static Parcel pack_ghost_columns(Engine *engine, const ParCsr *matrix, int64_t first_row) {
    const HaloPlan *plan = &matrix->plan;
    const int32_t owned = matrix->columns->count;
    int32_t *numbers = NULL;
    Rows rows = download_boundary(engine, matrix, &numbers);
    Parcel parcel = parcel_for(engine, plan->sources, plan->source_count, rows);
    int *part_of = NEW_HOST_ARRAY(engine, part_of, plan->ghosts);
    if (!engine_works(engine))
        return parcel;
    for (int i = 0; i < plan->source_count; i++)
        for (int32_t k = 0; k < plan->sources[i].count; k++)
            part_of[plan->sources[i].first + k] = i;
    for (int64_t entry = 0; entry < rows.begin[rows.count]; entry++)
        if (rows.column[entry] >= owned && parcel.parts[part_of[rows.column[entry] - owned]].count < INT32_MAX)
            parcel.parts[part_of[rows.column[entry] - owned]].count++;
    if (!make_room(engine, &parcel))
        return parcel;
    for (int i = 0; i < plan->source_count; i++)
        parcel.parts[i].count = 0;
    for (int32_t row = 0; row < rows.count; row++) {
        for (int64_t entry = rows.begin[row]; entry < rows.begin[row + 1]; entry++) {
            if (rows.column[entry] < owned)
                continue;
            Neighbour *part = &parcel.parts[part_of[rows.column[entry] - owned]];
            put_entry(&parcel, part->first + part->count++, first_row + numbers[row], matrix, rows, entry);
        }
    }
    engine_free(engine, part_of);
    engine_free(engine, numbers);
    rows_free(engine, &rows);
    return parcel;
}

Status border_return_columns(Engine *engine, ParCsr *matrix, ParCsr *transposed, Rows *received) {
    TRY(par_csr_plan(engine, matrix));
    const Parcel outgoing = pack_ghost_columns(engine, matrix, transposed->columns->first);
    Parcel incoming = parcel_for(engine, matrix->plan.targets, matrix->plan.target_count, matrix->rows);
    TRY(deliver(engine, &outgoing, &incoming));
    if (!engine_note(engine, ALLOCATE(&engine->job->error, transposed->ghost, incoming.count)))
        return LAMINA_OK;
    for (int64_t entry = 0; entry < incoming.count; entry++)
        if (entry == 0 || incoming.places[entry].row != incoming.places[entry - 1].row)
            transposed->ghost[transposed->ghosts++] = incoming.places[entry].row;
    const ColumnMap owned = {.first = matrix->columns->first, .count = matrix->columns->count};
    const Rows shape = {.count = transposed->ghosts, .height = matrix->rows.height, .width = matrix->rows.width};
    *received = upload_rows(engine, &incoming, transposed->ghost, shape, &owned);
    return LAMINA_OK;
}
