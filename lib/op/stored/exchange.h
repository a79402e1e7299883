/* Filling the ghosts of a vector on the device from their owners. */
#ifndef LAMINA_OP_STORED_EXCHANGE_H
#define LAMINA_OP_STORED_EXCHANGE_H

#include "comm/halo/halo.h"

typedef struct Exchange {
    const HaloPlan *plan; /* borrowed */
    Allocation send_index;
    Halo halo;
} Exchange;

/* What it takes of the device. */
int64_t exchange_bytes(const Device *device, const Exchange *exchange, int32_t nrhs);

/* Local, for one that has its plan. The caller releases it, also after a failure, and does not move it. */
Status exchange_allocate(Exchange *exchange, Device *device, int32_t nrhs);
void exchange_release(Exchange *exchange);

/* Collective, where there are neighbours: sends from `x`, to `ghosts`. halo_await() and halo_end() follow. */
void exchange_start(Exchange *exchange, Buffer x, Buffer ghosts);

/* Collective: all three. */
void exchange_ghosts(Exchange *exchange, Buffer x, Buffer ghosts);

#endif
