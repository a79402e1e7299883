/* Starting a GPU's driver on a thread of its own, while the matrix is still being read. */
#ifndef LAMINA_DEVICE_WAKING_H
#define LAMINA_DEVICE_WAKING_H

#include "config/config.h"

#include <pthread.h>

typedef struct Waking {
    const Config *config;
    int64_t rows;
    bool begun;
    pthread_t thread;
    const struct Backend *_Atomic woken; /* once its only device has started */
    struct EarlyUpload *early; /* what a reader has sent there, or NULL. The owner of the matrix destroys it. */
} Waking;

/* Local: does nothing unless a matrix of so many rows would go to a GPU, nor for NULL. A failure is left for the
 * selection of devices to meet again. */
void waking_begin(Waking *waking, int64_t rows);

/* Sets `early`, if a GPU is being woken on which the matrix may stay, and returns it. Accepts NULL. */
struct EarlyUpload *waking_begin_upload(Waking *waking, int32_t sharers, const int32_t *columns, const double *values,
                                        int64_t nonzeros);

void waking_finish(Waking *waking);

#endif
