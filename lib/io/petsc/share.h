/* One rank's share of an object's entries, which its threads decode in batches that stay in the cache. */
#ifndef LAMINA_IO_PETSC_SHARE_H
#define LAMINA_IO_PETSC_SHARE_H

#include "comm/layout.h"
#include "io/petsc/survey.h"
#include "sparse/assembly/entries.h"

enum { BATCH_ENTRIES = 16384 };

typedef struct Share {
    Store *store;
    const PetscObject *object;
    Layout rows;        /* of a sparse object */
    int64_t *row_begin; /* of a sparse object; counts from `first` */
    int64_t first;      /* entry */
    int64_t count;
    Range columns;
    Range values;
} Share;

typedef struct ShareBatch {
    const Share *share;
    int thread;
    int64_t begin; /* counts from share->first */
    int64_t count;
    Status status;
    Error error;
    char raw[16 * BATCH_ENTRIES];
} ShareBatch;

/* Collective: whole rows, balanced by entries, or of a dense object an equal part. The caller destroys `share`, also
 * after a failure. */
Status share_create(Store *store, const PetscObject *object, Share *share);
void share_destroy(Share *share);

/* Collective: visits the share's entries, at `most` BATCH_ENTRIES at a time. Fails with the first batch in the file
 * that does. */
Status share_visit(const Share *share, int64_t most, Status (*visit)(ShareBatch *batch, void *context), void *context);

/* Each fills batch->raw. */
Status batch_read_columns(ShareBatch *batch);
Status batch_read_values(ShareBatch *batch);

/* The global row of an entry of the batch. */
int64_t batch_row(const ShareBatch *batch, int64_t index);

/* Each writes the message. */
Status batch_refuse_column(ShareBatch *batch, int64_t index, int64_t column);
Status batch_refuse_value(ShareBatch *batch, int64_t index);

#endif
