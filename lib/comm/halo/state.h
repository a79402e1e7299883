/* What one operator's exchange of ghosts holds. halo.h drives it, and the paths work on it. */
#ifndef LAMINA_COMM_HALO_STATE_H
#define LAMINA_COMM_HALO_STATE_H

#include "comm/halo_channel.h"
#include "device/allocation.h"

typedef struct HaloPath HaloPath;

/* The neighbours that one path serves. */
typedef struct Leg {
    const HaloPath *path;
    HaloPlan plan;       /* the whole one's, with fewer neighbours; it owns nothing */
    HaloChannel channel; /* of a staged leg */
} Leg;

typedef enum LegId { LEG_WHOLE, LEG_DIRECT, LEG_REST, LEG_COUNT } LegId;

typedef struct Halo {
    Device *device;
    const HaloPlan *plan;
    int32_t nrhs;
    Allocation gathered;
    Pin outgoing;
    Pin incoming;
    BackendEvent *x_ready;
    BackendEvent *outgoing_ready;
    BackendEvent *ghosts_ready;
    Leg legs[LEG_COUNT];
    Neighbour *sorted; /* behind the last two legs */
    bool is_split;     /* those legs exist */
    bool is_direct;    /* and take the place of the whole one */

    StreamId stream; /* this and the rest belong to the exchange under way */
    Buffer source;
    Buffer ghosts;
    bool sent;
    double start;
} Halo;

#endif
