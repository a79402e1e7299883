/* A set of global columns whose memory depends only on how many it holds: a hash table of the words of their bitmap. */
#ifndef LAMINA_SPARSE_GHOST_TABLE_H
#define LAMINA_SPARSE_GHOST_TABLE_H

#include "base/status.h"

typedef struct GhostTable GhostTable;

Status ghost_table_create(Error *error, GhostTable **table);
/* Accepts NULL. */
void ghost_table_destroy(GhostTable *table);

/* Threads may call it at the same time. Returns whether there was memory for it. */
bool ghost_table_add(GhostTable *table, int64_t column);

int64_t ghost_table_count(const GhostTable *table);

/* Ends the adding: lists the columns in ascending order, and numbers them so from `first_local` on. */
void ghost_table_list(GhostTable *table, int32_t first_local, int64_t *ghost);

/* Of a column that was added. */
int32_t ghost_table_local(const GhostTable *table, int64_t column);

#endif
