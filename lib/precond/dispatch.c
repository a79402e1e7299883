#include "precond/dispatch.h"

#include "device/reals.h"
#include "precond/amg/amg.h"

#include <stdlib.h>

Status preconditioner_create(const PreconditionerRequest *request, Preconditioner *pc) {
    *pc = (Preconditioner){.request = *request};
    switch (request->kind) {
    case PC_JACOBI:
        return jacobi_create(pc);
    case PC_BLOCK_JACOBI:
        return block_jacobi_create(pc);
    case PC_CHEBYSHEV:
        return chebyshev_create(pc);
    case PC_ILU:
        return ilu_create(pc);
    case PC_AMG:
        return amg_create(pc);
    default:
        return LAMINA_OK;
    }
}

void preconditioner_destroy(Preconditioner *pc) {
    for (int32_t i = 0; i < MAX_MIRRORED_ARRAYS; i++) {
        free(pc->arrays[i].reals);
        free(pc->arrays[i].indices);
    }
    amg_destroy(pc->hierarchy);
    *pc = (Preconditioner){0};
}

static int64_t array_bytes(const MirroredArray *array, const Device *device) {
    return array->reals != NULL ? reals_bytes(device, array->count) : array->count * (int64_t)sizeof *array->indices;
}

static bool is_used(const MirroredArray *array) {
    return array->reals != NULL || array->indices != NULL;
}

int64_t preconditioner_bytes(const Preconditioner *pc, const Device *device, int32_t columns) {
    int64_t bytes = pc->work_length > 0 ? columns * allocation_bytes(reals_bytes(device, pc->work_length)) : 0;
    for (const MirroredArray *array = pc->arrays; array < pc->arrays + MAX_MIRRORED_ARRAYS; array++)
        bytes += is_used(array) ? allocation_bytes(array_bytes(array, device)) : 0;
    return bytes + (pc->hierarchy != NULL ? amg_fixed_bytes(pc->hierarchy, columns) : 0);
}

Status preconditioner_upload(Preconditioner *pc, Device *device, int32_t columns) {
    for (MirroredArray *array = pc->arrays; array < pc->arrays + MAX_MIRRORED_ARRAYS; array++) {
        if (is_used(array))
            TRY(device_allocate(device, array_bytes(array, device), &array->on_device));
        if (array->reals != NULL)
            reals_write(device, array->on_device.buffer, array->reals, array->count);
        else if (array->indices != NULL)
            device_write(device, array->on_device.buffer, array->indices, array_bytes(array, device));
    }
    if (pc->work_length > 0)
        TRY(device_allocate_columns(device, reals_bytes(device, pc->work_length), columns, &pc->work));
    if (pc->hierarchy != NULL)
        TRY(amg_upload(pc->hierarchy, columns));
    return device_status(device);
}

void preconditioner_release(Preconditioner *pc, Device *device) {
    if (pc->hierarchy != NULL)
        amg_release(pc->hierarchy);
    device_release(device, &pc->work);
    for (int32_t i = 0; i < MAX_MIRRORED_ARRAYS; i++)
        device_release(device, &pc->arrays[i].on_device);
}

Status preconditioner_finish(Preconditioner *pc, const DeviceMatrix *resident) {
    return amg_build(pc, resident);
}

Status preconditioner_share_room(Preconditioner *pc, const PackedMatrix *matrix, int32_t copies, Room *room) {
    return pc->hierarchy != NULL ? amg_share_room(pc->hierarchy, matrix, copies, room) : LAMINA_OK;
}

bool preconditioner_streams(const Preconditioner *pc) {
    return pc->hierarchy != NULL && amg_cold_bytes(pc->hierarchy) > 0;
}

Status preconditioner_evict(Preconditioner *pc) {
    return pc->hierarchy != NULL ? amg_evict(pc->hierarchy) : LAMINA_OK;
}

int32_t preconditioner_list_halos(Preconditioner *pc, Halo *halos[MAX_PRECONDITIONER_HALOS]) {
    return pc->hierarchy != NULL ? amg_list_halos(pc->hierarchy, halos) : 0;
}

void preconditioner_apply(const Preconditioner *pc, Operator *a, Workspace *space, Buffer z, Buffer r) {
    const Buffer diagonal = preconditioner_diagonal(pc);
    if (pc->apply != NULL)
        pc->apply(pc, a, space, z, r);
    else
        LAUNCH_OVER(space, space->shape.unknowns, diagonal.handle != NULL ? KERNEL_JACOBI : KERNEL_COPY, until_stop(),
                    z, r, diagonal);
}
