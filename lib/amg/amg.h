/* Algebraic multigrid. Its levels are made once the matrix is on the devices, and then share their memory with it. */
#ifndef LAMINA_PRECOND_AMG_AMG_H
#define LAMINA_PRECOND_AMG_AMG_H

#include "precond/preconditioner.h"

/* Collective: on each rank's device where that can, and else on its host. */
Status amg_build(Preconditioner *pc, const DeviceMatrix *resident);
void amg_destroy(Hierarchy *hierarchy);

/* Collective, once it is on the devices. */
lamina_multigrid_info amg_describe(const Hierarchy *hierarchy);

/* The rest is local. */

/* What the device holds beside the layers. */
int64_t amg_fixed_bytes(const Hierarchy *hierarchy, int32_t columns);

/* Gives the levels their part of the room, from the coarsest up, and leaves some for so many of the finest. */
Status amg_share_room(Hierarchy *hierarchy, const PackedMatrix *finest, int32_t copies, Room *room);
/* The bytes of the levels' layers that stream. */
int64_t amg_cold_bytes(const Hierarchy *hierarchy);

/* After amg_share_room(). The caller releases it, also after a failure. */
Status amg_upload(Hierarchy *hierarchy, int32_t columns);
/* What was made on the device stays there until it is evicted to the host. */
void amg_release(Hierarchy *hierarchy);
Status amg_evict(Hierarchy *hierarchy);

int32_t amg_list_halos(Hierarchy *hierarchy, Halo *halos[MAX_PRECONDITIONER_HALOS]);

#endif
