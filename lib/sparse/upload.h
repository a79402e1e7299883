/* A rank's rows on its GPU, where they are examined, permuted, scaled and then packed; or else on its host. */
#ifndef LAMINA_SPARSE_UPLOAD_H
#define LAMINA_SPARSE_UPLOAD_H

#include "sparse/matrix.h"
#include "sparse/par_csr.h"

/* Zeroed while it is closed. It is never moved, and is closed before its source changes or goes. */
typedef struct Upload {
    const Csr *source;
    Engine engine;
    Rows rows;
} Upload;

/* Everything is local, unless it says otherwise. */

/* Whether the matrix is large enough to repay loading a GPU's kernels, against the rank's threads. */
bool upload_pays(const Job *job, int64_t nonzeros);

/* Whether a GPU's settings and its `room` allow for the rows and their tiles. */
bool upload_has_room(const Device *device, const Csr *csr, int64_t room);

static inline bool upload_is_on_gpu(const Upload *upload) {
    return upload->source != NULL && !engine_is_host(&upload->engine);
}

/* Sends the rows if that pays, and the device runs set-up kernels and has `room` for them and their tiles. */
void upload_open(Upload *upload, Device *device, const Csr *csr, int64_t room);

/* The same from `scale` times rows that are on an engine's GPU already, whatever their number. */
void upload_open_from(Upload *upload, const Engine *engine, const Csr *csr, Rows rows, double scale);

/* Makes `csr` the source: on the GPU if it follows from the rows that are there, and else on the host, whose failure
 * stays in the engine. */
void upload_hold(Upload *upload, Job *job, const Csr *csr);

/* The same, giving the rows as a matrix, which upload_end_view() ends. */
ParCsr upload_view(Upload *upload, Job *job, const DistMatrix *matrix);
void upload_end_view(Upload *upload, ParCsr *view);

/* Collective: takes a step, and again on the hosts if it fails on a GPU, perhaps only for want of memory there. */
Status upload_attempt(Upload *upload, const Job *job, Status (*step)(void *user), void *user);

void upload_close(Upload *upload);

#endif
