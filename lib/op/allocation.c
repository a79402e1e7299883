#include "op/allocation.h"

#include "base/memory.h"
#include "base/text.h"
#include "comm/halo/transport.h"
#include "device/profile.h"
#include "device/reals.h"

void kept_destroy(Device *device, Kept *array) {
    device_release(device, &array->on_device);
    free(array->host);
    *array = (Kept){0};
}

static void release(Device *device, const Resource *resource, bool keeps_layers) {
    switch (resource->kind) {
    case RESOURCE_VECTOR:
        device_release(device, &resource->vector->memory);
        break;
    case RESOURCE_FRAME:
        frame_release(resource->frame);
        break;
    case RESOURCE_BYTES:
    case RESOURCE_DOUBLES:
        if (resource->array->host != NULL)
            device_release(device, &resource->array->on_device);
        break;
    case RESOURCE_EXCHANGE:
        exchange_release(resource->exchange);
        break;
    case RESOURCE_MATRIX:
        stored_release(resource->matrix, keeps_layers && resource->matrix->source != NULL);
        if (resource->matrix->source != NULL && !stored_is_placed(resource->matrix))
            device_release(device, &resource->matrix->payload.on_device);
        break;
    }
}

void memory_plan_release(MemoryPlan *plan, bool keeps_layers) {
    device_finish_all(plan->device);
    keeps_layers = keeps_layers && plan->device->pool.handle == NULL;
    FOR_EACH_RESOURCE (resource, plan)
        release(plan->device, resource, keeps_layers);
    device_release(plan->device, &plan->panel);
    device_pool_destroy(plan->device);
}

static Status upload_doubles(Device *device, Kept *array) {
    const int64_t count = array->bytes / (int64_t)sizeof(double);
    TRY(device_allocate(device, reals_bytes(device, count), &array->on_device));
    reals_write(device, array->on_device.buffer, array->host, count);
    return LAMINA_OK;
}

static Status allocate(const MemoryPlan *plan, const Resource *resource, int32_t nrhs) {
    Device *device = plan->device;
    switch (resource->kind) {
    case RESOURCE_VECTOR:
        return device_allocate_columns(device, reals_bytes(device, resource->vector->space->length), nrhs,
                                       &resource->vector->memory);
    case RESOURCE_FRAME:
        TRY(frame_allocate(resource->frame, device, nrhs));
        resource->frame->streams = memory_plan_cold_bytes(plan) > 0;
        return LAMINA_OK;
    case RESOURCE_BYTES:
        return resource->array->host == NULL
                   ? LAMINA_OK
                   : device_allocate_copy(device, resource->array->host, resource->array->bytes,
                                          &resource->array->on_device);
    case RESOURCE_DOUBLES:
        return upload_doubles(device, resource->array);
    case RESOURCE_EXCHANGE:
        return exchange_allocate(resource->exchange, device, nrhs);
    case RESOURCE_MATRIX:
        if (plan->panel.buffer.handle != NULL)
            resource->matrix->panel = panel_in(plan->panel.buffer, device, &resource->matrix->packed, nrhs);
        return stored_allocate(resource->matrix, device, nrhs);
    }
    return LAMINA_OK;
}

/* The layers come last, since they alone can do with less. */
static Status allocate_all(MemoryPlan *plan, AllocationRequest request) {
    const int64_t panel = request.only_matrices ? 0 : memory_plan_panel_bytes(plan, request.nrhs);
    if (panel > 0)
        TRY(device_allocate(plan->device, panel, &plan->panel));
    FOR_EACH_RESOURCE (resource, plan)
        if (resource->kind != RESOURCE_MATRIX && !request.only_matrices)
            TRY(allocate(plan, resource, request.nrhs));
    FOR_EACH_RESOURCE (resource, plan)
        if (resource->kind == RESOURCE_MATRIX)
            TRY(allocate(plan, resource, request.nrhs));
    FOR_EACH_RESOURCE (resource, plan)
        if (resource->kind == RESOURCE_MATRIX && resource->matrix->source != NULL &&
            resource->matrix->packed.payload != NULL && !resource->matrix->tiers.in_place)
            packed_discard_from(&resource->matrix->packed, resource->matrix->tiers.cold_bytes);
    return device_status(plan->device);
}

/* Moves to the host what was made on the device. */
static Status evict(Device *device, Kept *array) {
    if (array->on_device.buffer.handle == NULL)
        return LAMINA_OK;
    array->host = memory_allocate_pages(&device->job->error, array->bytes);
    if (array->host == NULL)
        return LAMINA_UNAVAILABLE;
    device_read(device, array->host, array->on_device.buffer, array->bytes);
    device_release(device, &array->on_device);
    return device_status(device);
}

static Status evict_layers(Device *device, StoredMatrix *matrix) {
    if (matrix->payload.on_device.buffer.handle == NULL)
        return LAMINA_OK;
    const Status status = evict(device, &matrix->payload);
    matrix->packed.payload = matrix->payload.host;
    if (matrix->source != NULL) /* the tiles then own it */
        matrix->payload.host = NULL;
    return status;
}

static Status evict_all(MemoryPlan *plan) {
    device_finish_all(plan->device);
    FOR_EACH_RESOURCE (resource, plan) {
        if (resource->kind == RESOURCE_BYTES && resource->array->host == NULL)
            TRY(evict(plan->device, resource->array));
        if (resource->kind == RESOURCE_MATRIX)
            TRY(evict_layers(plan->device, resource->matrix));
    }
    return LAMINA_OK;
}

static void describe_tiers(const MemoryPlan *plan, bool shrunk, AllocationOutcome *outcome) {
    const Config *config = plan->device->config;
    const StoredMatrix *matrix = plan->resources[0].matrix;
    const Tiers *tiers = &matrix->tiers;
    int64_t hot_bytes = 0;
    FOR_EACH_RESOURCE (resource, plan)
        hot_bytes += resource->kind == RESOURCE_MATRIX ? resource->matrix->tiers.hot_bytes : 0;
    if (shrunk)
        text_format(outcome->warning, sizeof outcome->warning,
                    "%s gave less memory than it had promised, so the hot tier shrinks to %s", plan->device->title,
                    text_bytes(tiers->hot_bytes).text);
    if (tiers->cold_layers == 0)
        return;
    const bool capped = config->hot_tier_bytes != BYTES_AUTO && hot_bytes + tiers->slot_bytes > config->hot_tier_bytes;
    text_format(outcome->note, sizeof outcome->note,
                "%s of the matrix's %s on a rank cross the bus in every SpMV, which sets its speed: %s",
                text_bytes(tiers->cold_bytes).text, text_bytes(matrix->packed.payload_bytes).text,
                config->memory_strategy == MEMORY_STREAMING ? "memory_strategy is streaming"
                : capped                                    ? "hot_tier_bytes allows no more on the device"
                                                            : "the device has no room for them; more devices would");
}

/* The device's word on its free memory may be stale, so each failed allocation leaves the layers less room. */
static Status allocate_afresh(MemoryPlan *plan, AllocationRequest request, AllocationOutcome *outcome) {
    Device *device = plan->device;
    const Config *config = device->config;
    const int64_t fixed = memory_plan_fixed_bytes(plan, request.nrhs);
    for (int64_t whole = device->memory.cap - fixed, attempt = 0;; attempt++) {
        Room room = tiers_room(device, whole);
        Status status = memory_plan_share(plan, &room);
        outcome->is_refused = status != LAMINA_OK && !config->layer_streaming;
        TRY(status);
        const int64_t layers = whole - room.bytes;
        if (memory_plan_cold_bytes(plan) > 0)
            TRY(evict_all(plan));
        if (config->memory_strategy == MEMORY_POOL && !device_is_host(device))
            status = device_pool_create(device, fixed + layers);
        if (status == LAMINA_OK)
            status = allocate_all(plan, request);
        if (status == LAMINA_OK) {
            describe_tiers(plan, attempt > 0, outcome);
            return LAMINA_OK;
        }
        const Status evicted = evict_all(plan);
        memory_plan_release(plan, false);
        outcome->is_refused = config->memory_strategy == MEMORY_UNIFIED && config->pinned_host_bytes != BYTES_AUTO;
        if (evicted != LAMINA_OK || device->failed || layers == 0)
            return status;
        whole = layers / 4 * 3;
    }
}

/* Only where nothing new would have to stream. */
static bool allocate_beside(MemoryPlan *plan, AllocationRequest request) {
    Room room = tiers_room(plan->device, INT64_MAX);
    int64_t cold_bytes = 0;
    FOR_EACH_RESOURCE (resource, plan) {
        if (resource->kind == RESOURCE_MATRIX && stored_is_placed(resource->matrix)) {
            room.hot_bytes -= resource->matrix->tiers.hot_bytes;
            cold_bytes += resource->matrix->tiers.cold_bytes;
        }
    }
    return memory_plan_pack(plan, request.upload, request.nrhs, !request.only_matrices) == LAMINA_OK &&
           memory_plan_share(plan, &room) == LAMINA_OK && memory_plan_cold_bytes(plan) == cold_bytes &&
           allocate_all(plan, request) == LAMINA_OK;
}

static Status check_room(const MemoryPlan *plan, AllocationRequest request) {
    const Device *device = plan->device;
    const int64_t fixed = memory_plan_fixed_bytes(plan, request.nrhs);
    int64_t arrays = 0;
    TRY(device_fits_a_buffer(device, memory_plan_vector_bytes(plan, request.nrhs)));
    if (fixed <= device->memory.cap)
        return LAMINA_OK;
    FOR_EACH_RESOURCE (resource, plan)
        arrays += resource->kind == RESOURCE_BYTES || resource->kind == RESOURCE_DOUBLES ? resource->array->bytes : 0;
    const bool blames_arrays = 3 * arrays > fixed;
    const double whole_device = (double)larger(device->memory.cap, 1) * request.sharers;
    return FAIL(
        &device->job->error, LAMINA_UNAVAILABLE,
        "%s is out of memory: the %s need %s and this rank may use %s; %sthe job needs at least %.0f such devices",
        device->title, blames_arrays ? "preconditioner and vectors" : "vectors alone", text_bytes(fixed).text,
        text_bytes(device->memory.cap).text, blames_arrays ? "take a smaller preconditioner, or " : "",
        0.5 + 1.1 * (double)fixed * device->job->ranks / whole_device);
}

Status memory_plan_allocate(MemoryPlan *plan, AllocationRequest request, AllocationOutcome *outcome) {
    TRY(plan->status);
    if (stored_is_placed(plan->resources[0].matrix)) {
        TRY(check_room(plan, request)); /* before the matrix is given up */
        if (!memory_plan_must_repack(plan, request.nrhs) && allocate_beside(plan, request))
            return LAMINA_OK;
    }
    memory_plan_release(plan, false);
    TRY(evict_all(plan));
    TRY(memory_plan_pack(plan, request.upload, request.nrhs, !request.only_matrices));
    TRY(check_room(plan, request));
    TRY(allocate_afresh(plan, request, outcome));
    return plan->device->config->enable_profiling ? profile_start(plan->device, false) : LAMINA_OK;
}

Status memory_plan_connect(MemoryPlan *plan) {
    Job *job = plan->device->job;
    if (job->ranks == 1)
        return LAMINA_OK;
    Halo **halos = NULL;
    int32_t count = 0;
    Status status = job_agree(job, (halos = memory_allocate(&job->error, plan->count, sizeof(Halo *))) != NULL
                                       ? LAMINA_OK
                                       : LAMINA_UNAVAILABLE);
    FOR_EACH_RESOURCE (resource, plan)
        if (status == LAMINA_OK && resource->is_distributed)
            halos[count++] =
                resource->kind == RESOURCE_MATRIX ? &resource->matrix->exchange.halo : &resource->exchange->halo;
    if (status == LAMINA_OK)
        status = transport_connect(plan->device, halos, count);
    free(halos);
    return status;
}
