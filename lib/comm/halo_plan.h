/* Which entries of x each rank needs from which other. */
#ifndef LAMINA_COMM_HALO_PLAN_H
#define LAMINA_COMM_HALO_PLAN_H

#include "comm/layout.h"

/* Entries [first, first + count) of the send buffer or of the ghosts. */
typedef struct Neighbour {
    int rank;
    int32_t first;
    int32_t count;
} Neighbour;

typedef struct HaloPlan {
    Neighbour *sources; /* in rank order, as are the targets */
    int source_count;
    Neighbour *targets;
    int target_count;
    int32_t ghosts;
    int32_t sends;
    int32_t *send_index; /* the owned column behind each entry of the send buffer */
} HaloPlan;

/* Collective, for an ascending list of global indices that other ranks own; only neighbours exchange messages. The
 * caller destroys `plan`, also after a failure. */
Status halo_plan_create(Job *job, const Layout *columns, const int64_t *ghost, int32_t ghosts, HaloPlan *plan);
/* Local: the plan in which each index stands for `width` consecutive ones. */
Status halo_plan_widen(Error *error, const HaloPlan *plan, int32_t width, HaloPlan *wide);
void halo_plan_destroy(HaloPlan *plan);

#endif
