#include "sparse/remote_rows.h"

#include "base/text.h"
#include "sparse/exchange.h"

void remote_rows_free(Engine *engine, RemoteRows *rows) {
    engine_free(engine, rows->begin);
    engine_free(engine, rows->column);
    engine_free(engine, rows->value);
    *rows = (RemoteRows){0};
}

static int64_t entries_of(Engine *engine, const RemoteRows *rows) {
    return engine_works(engine) && rows->count > 0 ? rows->begin[rows->count] : 0;
}

bool remote_rows_fit(Engine *engine, int64_t entries) {
    if (entries > MAX_LOCAL_SIZE)
        engine_note(engine, FAIL(&engine->job->error, LAMINA_UNAVAILABLE,
                                 "a rank would trade more than %s nonzeros with the others; use more ranks",
                                 text_count(MAX_LOCAL_SIZE).text));
    return engine_works(engine);
}

static Status trade_lengths(Engine *engine, const HaloPlan *plan, const RemoteRows *outgoing, RemoteRows *incoming) {
    int64_t *lengths = NEW_HOST_ARRAY(engine, lengths, plan->sends);
    NEW_HOST_ARRAY(engine, incoming->begin, (int64_t)plan->ghosts + 1);
    if (engine_works(engine))
        for (int32_t row = 0; row < plan->sends; row++)
            lengths[row] = outgoing->begin[row + 1] - outgoing->begin[row];
    TRY(exchange_items(engine, plan, lengths, incoming->begin, sizeof *lengths));
    engine_free(engine, lengths);
    int64_t total = 0;
    for (int32_t row = 0; row < plan->ghosts; row++) {
        const int64_t length = incoming->begin[row];
        incoming->begin[row] = total;
        total += length;
    }
    incoming->begin[plan->ghosts] = total;
    return LAMINA_OK;
}

/* The ranges of nonzeros that these ranges of rows hold. */
static Neighbour *entry_ranges(Engine *engine, const Neighbour *of_rows, int count, const RemoteRows *rows) {
    Neighbour *ranges = NEW_HOST_ARRAY(engine, ranges, count);
    if (!remote_rows_fit(engine, entries_of(engine, rows)))
        return NULL;
    for (int i = 0; i < count; i++) {
        const int64_t *begin = rows->begin + of_rows[i].first;
        ranges[i] = (Neighbour){of_rows[i].rank, (int32_t)*begin, (int32_t)(begin[of_rows[i].count] - *begin)};
    }
    return ranges;
}

Status remote_rows_trade(Engine *engine, const HaloPlan *plan, RemoteRows *outgoing, RemoteRows *incoming) {
    const size_t block_bytes = sizeof(double) * (size_t)(outgoing->height * outgoing->width);
    *incoming = (RemoteRows){.count = plan->ghosts, .height = outgoing->height, .width = outgoing->width};
    TRY(trade_lengths(engine, plan, outgoing, incoming));
    const HaloPlan of_entries = {.sources = entry_ranges(engine, plan->sources, plan->source_count, incoming),
                                 .source_count = plan->source_count,
                                 .targets = entry_ranges(engine, plan->targets, plan->target_count, outgoing),
                                 .target_count = plan->target_count};
    const int64_t entries = entries_of(engine, incoming);
    NEW_HOST_ARRAY(engine, incoming->column, entries);
    TRY(exchange_items(engine, &of_entries, outgoing->column, incoming->column, sizeof *incoming->column));
    engine_free(engine, outgoing->column);
    outgoing->column = NULL;
    incoming->value = engine_allocate(engine, &engine->host_arena, entries, block_bytes);
    TRY(exchange_items(engine, &of_entries, outgoing->value, incoming->value, block_bytes));
    engine_free(engine, of_entries.sources);
    engine_free(engine, of_entries.targets);
    remote_rows_free(engine, outgoing);
    return LAMINA_OK;
}

Status remote_rows_fetch(Engine *engine, const ParCsr *matrix, const HaloPlan *plan, RemoteRows *rows) {
    const RowChoice choice = {.from = matrix->rows,
                              .list = engine_upload(engine, plan->send_index, plan->sends, sizeof *plan->send_index)};
    const Rows wanted = rows_download_selected(engine, choice, plan->sends);
    RemoteRows outgoing = {wanted.begin, NULL, wanted.value, wanted.count, wanted.height, wanted.width};
    const int64_t entries = entries_of(engine, &outgoing);
    const Columns columns = par_csr_numbering(matrix);
    if (NEW_HOST_ARRAY(engine, outgoing.column, entries) != NULL)
        for (int64_t entry = 0; entry < entries; entry++)
            outgoing.column[entry] = columns_global(columns, wanted.column[entry]);
    engine_free(engine, choice.list);
    engine_free(engine, wanted.column);
    return remote_rows_trade(engine, plan, &outgoing, rows);
}

bool remote_rows_add_ghosts(Engine *engine, const RemoteRows *rows, Columns columns, ColumnMap *map, int64_t **ghost,
                            int32_t *ghosts) {
    Error *error = &engine->job->error;
    if (!engine_note(engine, column_map_create(error, columns.layout, map)))
        return false;
    for (int32_t i = 0; i < columns.ghosts; i++)
        column_map_add(map, columns.ghost[i]);
    for (int64_t entry = 0, end = entries_of(engine, rows); entry < end; entry++)
        column_map_add(map, rows->column[entry]);
    return engine_note(engine, column_map_list(error, map, ghost, ghosts));
}

Rows remote_rows_localize(Engine *engine, RemoteRows *rows, const ColumnMap *map) {
    const int64_t entries = entries_of(engine, rows);
    Rows local = {rows->begin, NULL, rows->value, rows->count, rows->height, rows->width};
    if (NEW_HOST_ARRAY(engine, local.column, entries) != NULL)
        for (int64_t entry = 0; entry < entries; entry++)
            local.column[entry] = column_map_local(map, rows->column[entry]);
    engine_free(engine, rows->column);
    *rows = (RemoteRows){0};
    const Rows uploaded = rows_upload(engine, local, entries);
    rows_free_duplicate(engine, &local);
    return uploaded;
}
