/* The functions of a preconditioner of any kind. */
#ifndef LAMINA_PRECOND_DISPATCH_H
#define LAMINA_PRECOND_DISPATCH_H

#include "precond/preconditioner.h"

/* Collective. The caller destroys `pc`, also after a failure. */
Status preconditioner_create(const PreconditionerRequest *request, Preconditioner *pc);
/* After preconditioner_release(). */
void preconditioner_destroy(Preconditioner *pc);

/* What it takes of the device. */
int64_t preconditioner_bytes(const Preconditioner *pc, const Device *device, int32_t columns);

/* Local. The caller releases it, also after a failure. */
Status preconditioner_upload(Preconditioner *pc, Device *device, int32_t columns);
void preconditioner_release(Preconditioner *pc, Device *device);

/* Collective, for one that `is_pending`. */
Status preconditioner_finish(Preconditioner *pc, const DeviceMatrix *resident);

/* The next four are local, and concern the matrices of its own that it has on the devices, if any. */

/* Takes their part of the room, and leaves some for so many copies of the solver's matrix. It precedes the upload. */
Status preconditioner_share_room(Preconditioner *pc, const PackedMatrix *matrix, int32_t copies, Room *room);
/* Whether that part is too small for them to stay. */
bool preconditioner_streams(const Preconditioner *pc);
/* After preconditioner_release(): moves to the host what was made on the device. */
Status preconditioner_evict(Preconditioner *pc);
/* Returns their number, which is the same on every rank. */
int32_t preconditioner_list_halos(Preconditioner *pc, Halo *halos[MAX_PRECONDITIONER_HALOS]);

/* Collective: z = M r for any kind, unless the method has stopped. It may fill the ghosts of both. */
void preconditioner_apply(const Preconditioner *pc, Operator *a, Workspace *space, Buffer z, Buffer r);

#endif
