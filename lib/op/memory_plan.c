#include "op/memory_plan.h"

#include "base/clock.h"
#include "base/memory.h"
#include "device/reals.h"
#include "op/stored/setup.h"

static void lengthen_vectors(const Resource *resource) {
    VecSpace *space = resource->x_space;
    space->length = (int32_t)larger(space->length, packed_x_length(&resource->matrix->packed));
}

void memory_plan_declare(MemoryPlan *plan, Resource resource) {
    for (int64_t i = 0; resource.kind == RESOURCE_MATRIX && i < plan->count; i++)
        if (plan->resources[i].kind == RESOURCE_MATRIX && plan->resources[i].matrix == resource.matrix)
            return;
    Resource *resources =
        memory_make_room(&plan->device->job->error, plan->resources, plan->count, &plan->capacity, sizeof resource);
    if (resources == NULL) {
        plan->status = LAMINA_UNAVAILABLE;
        return;
    }
    plan->resources = resources;
    resources[plan->count++] = resource;
    if (resource.kind == RESOURCE_MATRIX)
        lengthen_vectors(&resource);
}

void memory_plan_clear(MemoryPlan *plan) {
    free(plan->resources);
    *plan = (MemoryPlan){.device = plan->device, .panel = plan->panel};
}

static bool is_unplaced(const Resource *resource) {
    return resource->kind == RESOURCE_MATRIX && !stored_is_placed(resource->matrix);
}

/* Patches cannot give the rows back, and slices take long to. So they stay for a set-up, where there is ample room. */
static bool keeps_upload(const MemoryPlan *plan, const Upload *upload) {
    enum { AMPLE_BYTES_PER_NONZERO = 96 };
    const StoredMatrix *matrix = plan->resources[0].matrix;
    return upload_is_on_gpu(upload) && upload->source == matrix->source &&
           usage_left(&plan->device->memory) > AMPLE_BYTES_PER_NONZERO * csr_nonzeros(upload->source);
}

Status memory_plan_pack(MemoryPlan *plan, Upload *upload, int32_t nrhs, bool is_last) {
    Status status = LAMINA_OK;
    FOR_EACH_RESOURCE (resource, plan) {
        if (status != LAMINA_OK || !is_unplaced(resource) || resource->matrix->source == NULL)
            continue;
        StoredMatrix *matrix = resource->matrix;
        const double start = clock_seconds();
        Upload *from = matrix->own_upload != NULL ? matrix->own_upload : upload;
        status = stored_pack_source(matrix, plan->device, from,
                                    usage_left(&plan->device->memory) - memory_plan_fixed_bytes(plan, nrhs), nrhs);
        if (is_last || !keeps_upload(plan, upload))
            upload_close(upload);
        matrix->upload = from;
        matrix->pack_seconds = clock_seconds() - start;
        lengthen_vectors(resource);
    }
    if (is_last)
        upload_close(upload);
    return status;
}

bool memory_plan_must_repack(const MemoryPlan *plan, int32_t nrhs) {
    FOR_EACH_RESOURCE (resource, plan)
        if (resource->kind == RESOURCE_MATRIX && resource->matrix->source != NULL &&
            resource->matrix->packed.patch_reals > 0 && !stored_patches_suit(plan->device, nrhs))
            return true;
    return false;
}

static int64_t vector_bytes(const Device *device, const Vec *vector, int32_t nrhs) {
    return nrhs * allocation_bytes(reals_bytes(device, vector->space->length));
}

static int64_t resource_bytes(const Device *device, const Resource *resource, int32_t nrhs) {
    switch (resource->kind) {
    case RESOURCE_VECTOR:
        return vector_bytes(device, resource->vector, nrhs);
    case RESOURCE_FRAME:
        return frame_bytes(device, resource->frame->shape, nrhs);
    case RESOURCE_BYTES:
        return allocation_bytes(resource->array->bytes);
    case RESOURCE_DOUBLES:
        return allocation_bytes(reals_bytes(device, resource->array->bytes / (int64_t)sizeof(double)));
    case RESOURCE_EXCHANGE:
        return exchange_bytes(device, resource->exchange, nrhs);
    case RESOURCE_MATRIX:
        return stored_fixed_bytes(device, resource->matrix, nrhs);
    }
    return 0;
}

int64_t memory_plan_panel_bytes(const MemoryPlan *plan, int32_t nrhs) {
    int64_t bytes = 0;
    FOR_EACH_RESOURCE (resource, plan)
        if (resource->kind == RESOURCE_MATRIX)
            bytes = larger(bytes, panel_bytes(plan->device, &resource->matrix->packed, nrhs));
    return bytes;
}

int64_t memory_plan_fixed_bytes(const MemoryPlan *plan, int32_t nrhs) {
    int64_t bytes = memory_plan_panel_bytes(plan, nrhs);
    FOR_EACH_RESOURCE (resource, plan)
        bytes += resource_bytes(plan->device, resource, nrhs);
    return bytes;
}

int64_t memory_plan_vector_bytes(const MemoryPlan *plan, int32_t nrhs) {
    int64_t bytes = 0;
    FOR_EACH_RESOURCE (resource, plan)
        if (resource->kind == RESOURCE_VECTOR)
            bytes = larger(bytes, vector_bytes(plan->device, resource->vector, nrhs));
    return bytes;
}

bool memory_plan_fits(const MemoryPlan *plan, int32_t nrhs, int64_t more_bytes) {
    const Device *device = plan->device;
    if (device->context == NULL)
        return true;
    const int64_t cap = device_is_host(device) ? memory_share(device->job->node_ranks) : device->memory.cap;
    const int64_t largest = smaller(device_largest_buffer(device), reals_bytes(device, INT32_MAX));
    return memory_plan_fixed_bytes(plan, nrhs) + more_bytes <= cap - cap / 8 &&
           memory_plan_vector_bytes(plan, nrhs) <= largest;
}

/* Enough to stay if that is within its share, and else to stream through. The solver's matrix has a quarter, and the
 * others together about as much. */
static int64_t promise_to(const MemoryPlan *plan, const Resource *resource, int64_t room, int64_t matrices) {
    const PackedMatrix *packed = &resource->matrix->packed;
    const int64_t share = room / (resource == plan->resources ? 4 : 4 * matrices);
    return packed->payload_bytes <= share ? allocation_bytes(packed->payload_bytes)
                                          : larger(share, tiers_least_room(packed));
}

/* From the last declared, which are the smallest, each takes what the promises to the others leave. */
Status memory_plan_share(MemoryPlan *plan, Room *room) {
    const int64_t whole = room->bytes;
    int64_t matrices = 0;
    int64_t promised = 0;
    FOR_EACH_RESOURCE (resource, plan)
        matrices += is_unplaced(resource);
    if (matrices == 0)
        return LAMINA_OK;
    FOR_EACH_RESOURCE (resource, plan)
        promised += is_unplaced(resource) ? promise_to(plan, resource, whole, matrices) : 0;
    for (int64_t index = plan->count - 1; index >= 0; index--) {
        const Resource *resource = &plan->resources[index];
        if (!is_unplaced(resource))
            continue;
        StoredMatrix *matrix = resource->matrix;
        promised -= promise_to(plan, resource, whole, matrices);
        TRY(tiers_plan(plan->device, &matrix->packed, (Room){larger(room->bytes - promised, 0), room->hot_bytes},
                       &matrix->tiers));
        room->bytes -= tiers_device_bytes(&matrix->tiers);
        room->hot_bytes -= matrix->tiers.hot_bytes;
    }
    return LAMINA_OK;
}

int64_t memory_plan_cold_bytes(const MemoryPlan *plan) {
    int64_t bytes = 0;
    FOR_EACH_RESOURCE (resource, plan)
        bytes += resource->kind == RESOURCE_MATRIX ? resource->matrix->tiers.cold_bytes : 0;
    return bytes;
}
