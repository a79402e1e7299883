/* A rank's rows as they are, on its GPU, where they are examined and then packed. */
#ifndef LAMINA_SPARSE_UPLOAD_H
#define LAMINA_SPARSE_UPLOAD_H

#include "sparse/csr.h"
#include "sparse/rows.h"

/* Zeroed while it is closed. It is never moved. */
typedef struct Upload {
    const Csr *source;
    Engine engine;
    Rows rows;
} Upload;

/* Everything is local. */

/* Whether the matrix is large enough to repay loading a GPU's kernels, against the rank's threads. */
bool upload_pays(const Job *job, const Csr *csr);

/* Leaves `upload` closed unless it pays, and the device runs set-up kernels and has `room` for the rows and their
 * tiles. */
void upload_open(Upload *upload, Device *device, const Csr *csr, int64_t room);
void upload_close(Upload *upload);

#endif
