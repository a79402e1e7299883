#include "sparse/rows.h"

Rows rows_begin(Engine *engine, int32_t count, int32_t height, int32_t width) {
    Rows rows = {.count = count, .height = height, .width = width};
    NEW_ARRAY(engine, rows.begin, (int64_t)count + 1);
    return rows;
}

int64_t rows_make_room(Engine *engine, Rows *rows) {
    const int64_t entries = engine_scan(engine, rows->begin, rows->count);
    NEW_ARRAY(engine, rows->value, entries * rows->height * rows->width);
    NEW_ARRAY(engine, rows->column, entries);
    return entries;
}

void rows_free(Engine *engine, Rows *rows) {
    engine_free(engine, rows->begin);
    engine_free(engine, rows->column);
    engine_free(engine, rows->value);
    *rows = (Rows){0};
}

int64_t rows_select(Engine *engine, RowChoice choice, int32_t count, Rows *selected) {
    choice.to = rows_begin(engine, count, choice.from.height, choice.from.width);
    engine_run(engine, SETUP(select_rows, count, choice));
    const int64_t entries = rows_make_room(engine, &choice.to);
    engine_run(engine, SETUP(select_rows, count, choice));
    *selected = choice.to;
    return entries;
}

Rows rows_copy(Engine *engine, Rows rows, int64_t entries, double scale) {
    const int64_t values = entries * rows.height * rows.width;
    Rows copy = rows_begin(engine, rows.count, rows.height, rows.width);
    engine_gather(engine, copy.begin, rows.begin, NULL, (int64_t)rows.count + 1, sizeof *rows.begin);
    NEW_ARRAY(engine, copy.value, values);
    engine_run(engine, SETUP(store_reals, values, {copy.value, rows.value, scale, false}));
    engine_gather(engine, NEW_ARRAY(engine, copy.column, entries), rows.column, NULL, entries, sizeof *rows.column);
    return copy;
}

void rows_list_members(Engine *engine, int64_t count, int64_t groups, Grouping *with) {
    NEW_ARRAY(engine, with->member, count);
    engine_clear(engine, NEW_ARRAY(engine, with->begin, groups + 1), groups * (int64_t)sizeof *with->begin);
    engine_clear(engine, NEW_ARRAY(engine, with->voted, groups), groups * (int64_t)sizeof *with->voted);
    engine_run(engine, SETUP(count_member, count, *with));
    engine_scan(engine, with->begin, groups);
    engine_run(engine, SETUP(deal_member, count, *with));
}

void rows_order_by_group(Engine *engine, int32_t count, int32_t groups, const int32_t *group, GroupOrder with) {
    Grouping members = {.leader = group};
    rows_list_members(engine, count, groups, &members);
    with.begin = members.begin;
    with.member = members.member;
    NEW_ARRAY(engine, with.keys, count);
    engine_run(engine, in_teams(SETUP(order_group, groups, with), count / larger(groups, 1)));
    ENGINE_FREE_ALL(engine, members.begin, members.member, members.voted, with.keys);
}

typedef void *Transfer(Engine *engine, const void *from, int64_t count, size_t item_bytes);

static Rows transfer_rows(Engine *engine, Transfer *transfer, Rows rows, int64_t entries) {
    if (engine_is_host(engine))
        return rows;
    rows.begin = transfer(engine, rows.begin, (int64_t)rows.count + 1, sizeof *rows.begin);
    rows.column = transfer(engine, rows.column, entries, sizeof *rows.column);
    rows.value = transfer(engine, rows.value, entries * rows.height * rows.width, sizeof *rows.value);
    return rows;
}

Rows rows_upload(Engine *engine, Rows rows, int64_t entries) {
    return transfer_rows(engine, engine_upload, rows, entries);
}

Rows rows_download(Engine *engine, Rows rows, int64_t entries) {
    return transfer_rows(engine, engine_download, rows, entries);
}

void rows_free_duplicate(Engine *engine, Rows *rows) {
    if (!engine_is_host(engine))
        rows_free(engine, rows);
}

Rows rows_download_selected(Engine *engine, RowChoice choice, int32_t count) {
    Rows selected;
    const int64_t entries = rows_select(engine, choice, count, &selected);
    const Rows on_host = rows_download(engine, selected, entries);
    rows_free_duplicate(engine, &selected);
    return on_host;
}
