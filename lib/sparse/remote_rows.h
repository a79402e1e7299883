/* Rows on their way between ranks. They travel through the host, with global columns. */
#ifndef LAMINA_SPARSE_REMOTE_ROWS_H
#define LAMINA_SPARSE_REMOTE_ROWS_H

#include "sparse/localize.h"
#include "sparse/par_csr.h"

/* As Rows, in the engine's host arrays. */
typedef struct RemoteRows {
    int64_t *begin;
    int64_t *column;
    double *value;
    int32_t count;
    int32_t height;
    int32_t width;
} RemoteRows;

void remote_rows_free(Engine *engine, RemoteRows *rows);

/* Local: whether so many nonzeros can be traded. If not, the engine fails. */
bool remote_rows_fit(Engine *engine, int64_t entries);

/* Collective: sends a row for each of the plan's sends, and receives one for each of its ghosts. Frees `outgoing`. */
Status remote_rows_trade(Engine *engine, const HaloPlan *plan, RemoteRows *outgoing, RemoteRows *incoming);

/* Collective: the rows of `matrix` that are the plan's ghosts, each in its owner's order. */
Status remote_rows_fetch(Engine *engine, const ParCsr *matrix, const HaloPlan *plan, RemoteRows *rows);

/* Local: lists the ghosts of `columns` and of `rows` together, for the caller to free. The caller also destroys `map`,
 * which numbers them. Returns whether the engine works. */
bool remote_rows_add_ghosts(Engine *engine, const RemoteRows *rows, Columns columns, ColumnMap *map, int64_t **ghost,
                            int32_t *ghosts);

/* Local: moves the rows to the engine, with the local columns of `map`. */
Rows remote_rows_localize(Engine *engine, RemoteRows *rows, const ColumnMap *map);

#endif
