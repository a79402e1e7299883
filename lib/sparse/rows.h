/* One rank's block rows on an engine. Nothing here communicates. */
#ifndef LAMINA_SPARSE_ROWS_H
#define LAMINA_SPARSE_ROWS_H

#include "device/engine.h"
#include "sparse/csr.h"

/* Rows with room for their lengths. */
Rows rows_begin(Engine *engine, int32_t count, int32_t height, int32_t width);
/* Turns the lengths into beginnings, and makes room for the nonzeros, whose number it returns. */
int64_t rows_make_room(Engine *engine, Rows *rows);
void rows_free(Engine *engine, Rows *rows);

/* Copies the `count` rows that `choice` lists, and returns the number of nonzeros that it keeps. */
int64_t rows_select(Engine *engine, RowChoice choice, int32_t count, Rows *selected);
/* The same with the result on the host. */
Rows rows_download_selected(Engine *engine, RowChoice choice, int32_t count);

/* Of rows that lie anywhere on the engine's device, with their values times `scale`. */
Rows rows_copy(Engine *engine, Rows rows, int64_t entries, double scale);

/* Gives `with`, which has a leader for each of `count` items, the members of each of its `groups`, in no order. The
 * caller frees `begin`, `member` and `voted`. */
void rows_list_members(Engine *engine, int64_t count, int64_t groups, Grouping *with);

/* Fills `with.place` for `count` items: by their `group`, then by `with.tie`, which is not negative, and then as they
 * come. */
void rows_order_by_group(Engine *engine, int32_t count, int32_t groups, const int32_t *group, GroupOrder with);

/* The host's rows on the engine: a copy, or the very arrays where the engine is the host. */
Rows rows_upload(Engine *engine, Rows rows, int64_t entries);
/* The engine's rows on the host, likewise. */
Rows rows_download(Engine *engine, Rows rows, int64_t entries);
/* Frees either side of an upload or a download, unless the two are the same arrays. */
void rows_free_duplicate(Engine *engine, Rows *rows);

#endif
