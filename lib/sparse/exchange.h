/* The one kind of message in the set-up: items between neighbouring ranks, through the host. */
#ifndef LAMINA_SPARSE_EXCHANGE_H
#define LAMINA_SPARSE_EXCHANGE_H

#include "comm/halo_plan.h"
#include "device/engine.h"

/* Collective: each of the plan's targets gets its range of `outgoing`, and each source fills its range of `incoming`.
 * It first agrees on the engine's status, so either may be NULL after a failure. */
Status exchange_items(Engine *engine, const HaloPlan *plan, const void *outgoing, void *incoming, size_t item_bytes);

#endif
