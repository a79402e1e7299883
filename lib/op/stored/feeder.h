/* The way of the cold layers' bytes to the bus: by DMA from where they lie, as far as the cap lets them be pinned,
 * and otherwise through a ring of pinned pieces that the host's threads fill. */
#ifndef LAMINA_OP_STORED_FEEDER_H
#define LAMINA_OP_STORED_FEEDER_H

#include "device/staging.h"

typedef struct Feeder {
    Device *device;
    uint8_t *source;
    Pin in_place; /* the source's first bytes */
    Staging staging;
} Feeder;

/* Local. `source` starts on a page and is borrowed. The caller destroys `feeder`, also after a failure. */
Status feeder_create(Device *device, uint8_t *source, int64_t bytes, Feeder *feeder);
void feeder_destroy(Feeder *feeder);

/* Issues the upload of the source's bytes [offset, offset + bytes). Staging keeps the host busy meanwhile. */
void feeder_upload(Feeder *feeder, StreamId stream, Buffer to, int64_t offset, int64_t bytes);

#endif
