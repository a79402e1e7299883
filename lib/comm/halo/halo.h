/* One operator's exchange of ghosts between devices. It is staged through the hosts, but for the neighbours that a
 * direct path serves once transport_connect() has seen it. */
#ifndef LAMINA_COMM_HALO_HALO_H
#define LAMINA_COMM_HALO_HALO_H

#include "comm/halo/state.h"

/* Local. `plan` is borrowed. The caller destroys `halo`, also after a failure, and does not move it. */
Status halo_create(Device *device, const HaloPlan *plan, int32_t columns, Halo *halo);
void halo_destroy(Halo *halo);

/* Local: divides the neighbours between the device's transport and staging. */
Status halo_split(Halo *halo);

static inline bool halo_has_neighbours(const Halo *halo) {
    return halo->plan != NULL && (halo->plan->ghosts > 0 || halo->plan->sends > 0);
}

/* An exchange is these calls in turn, by all neighbours. The first says where the caller is to put the values to send,
 * by work on halo->stream, which then follows all that is on the main stream. */
Buffer halo_begin(Halo *halo);
void halo_start(Halo *halo, Buffer ghosts);
/* Any number of times: keeps the messages moving. */
void halo_advance(void *halo);
/* Later work on the main stream finds the ghosts. */
void halo_await(Halo *halo);
void halo_end(Halo *halo);

#endif
