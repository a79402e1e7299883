/* Sending entries to the ranks that own their rows. */
#ifndef LAMINA_SPARSE_ASSEMBLY_ROUTE_H
#define LAMINA_SPARSE_ASSEMBLY_ROUTE_H

#include "comm/layout.h"
#include "sparse/assembly/entries.h"

/* Takes entries that have arrived. Images come as entries of their own. The block lasts until the call returns. */
typedef void EntryReceiver(void *context, const EntryBlock *arrived);

/* Collective: shows each rank the entries of its rows that other ranks hold, a few megabytes at a time. `set` stays as
 * it is, and its blocks that lie within their own rank's rows are not read. */
Status route_entries(Job *job, const EntrySet *set, const Layout *rows, EntryReceiver *receive, void *context);

#endif
