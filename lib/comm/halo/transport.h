/* The direct path that a job's devices take, if any: choosing it, and holding it to what staging delivers. */
#ifndef LAMINA_COMM_HALO_TRANSPORT_H
#define LAMINA_COMM_HALO_TRANSPORT_H

#include "comm/halo/halo.h"

/* Collective, after any rank has made a halo and before the next exchange. `halos` is all that exist, the matrix's
 * first; where a rank has no part in one, it has a zeroed one. It fails if a named path is unavailable. */
Status transport_connect(Device *device, Halo *const *halos, int32_t count);

/* Collective, before the device closes. */
void transport_close(Device *device);

/* The path between this rank and any of its neighbours in `halo`, or else HALO_STAGED. */
HaloKind transport_kind(const Halo *halo);

/* The same on all ranks: whether the devices add up their sums themselves, with transport_add_up(). */
bool transport_adds_sums(const Device *device);
void transport_add_up(Device *device, StreamId stream, Buffer sums, int32_t count, int32_t columns);

#endif
