/* The levels in the device's memory tiers. */
#include "precond/amg/amg.h"

#include "base/clock.h"
#include "base/memory.h"
#include "device/reals.h"
#include "precond/amg/hierarchy.h"

#include <string.h>

/* All parts of all levels, of which some do not exist, from the finest down. */
static int32_t matrix_count(const Hierarchy *hierarchy) {
    return hierarchy->info.level_count * LEVEL_PARTS;
}

static LevelMatrix *matrix_at(const Hierarchy *hierarchy, int32_t index) {
    return (LevelMatrix *)&hierarchy->levels[index / LEVEL_PARTS].parts[index % LEVEL_PARTS];
}

/* Of a coarse level: room for the ghosts of every matrix that multiplies it. */
static int64_t vector_bytes(const Device *device, const Level *level) {
    const int32_t own =
        (int32_t)larger(level->parts[PART_MATRIX].packed.columns, level->parts[PART_RESTRICTION].packed.columns);
    return reals_bytes(device, larger(own, level[-1].parts[PART_CORRECTION].packed.columns));
}

int64_t amg_fixed_bytes(const Hierarchy *hierarchy, int32_t columns) {
    const Device *device = hierarchy->device;
    int64_t bytes = 0;
    for (int32_t index = 0; index < matrix_count(hierarchy); index++) {
        const LevelMatrix *matrix = matrix_at(hierarchy, index);
        if (level_matrix_exists(matrix))
            bytes += operator_fixed_bytes(device, &matrix->packed, &matrix->plan, columns);
    }
    for (int32_t index = 0; index < hierarchy->info.level_count; index++) {
        const Level *level = &hierarchy->levels[index];
        bytes += allocation_bytes(level->inverse_diagonal.bytes);
        bytes += index > 0 ? (int64_t)LEVEL_VECTORS * columns * allocation_bytes(vector_bytes(device, level)) : 0;
    }
    return bytes;
}

static int64_t promise_to(const PackedMatrix *packed, int64_t share) {
    return packed->payload_bytes <= share ? allocation_bytes(packed->payload_bytes)
                                          : larger(share, tiers_least_room(packed));
}

/* Each matrix is promised enough to stream through, and a coarser one takes what the promises leave. */
Status amg_share_room(Hierarchy *hierarchy, const PackedMatrix *finest, int32_t copies, Room *room) {
    const int64_t share = room->bytes / (4 * larger(matrix_count(hierarchy), 1));
    int64_t promised = copies * promise_to(finest, room->bytes / 4);
    for (int32_t index = 0; index < matrix_count(hierarchy); index++)
        promised += promise_to(&matrix_at(hierarchy, index)->packed, share);
    for (int32_t index = matrix_count(hierarchy) - 1; index >= 0; index--) {
        LevelMatrix *matrix = matrix_at(hierarchy, index);
        promised -= promise_to(&matrix->packed, share);
        TRY(tiers_plan(hierarchy->device, &matrix->packed, (Room){larger(room->bytes - promised, 0), room->hot_bytes},
                       &matrix->tiers));
        room->bytes -= tiers_device_bytes(&matrix->tiers);
        room->hot_bytes -= matrix->tiers.hot_bytes;
    }
    return LAMINA_OK;
}

int64_t amg_cold_bytes(const Hierarchy *hierarchy) {
    int64_t bytes = 0;
    for (int32_t index = 0; index < matrix_count(hierarchy); index++)
        bytes += matrix_at(hierarchy, index)->tiers.cold_bytes;
    return bytes;
}

int32_t amg_list_halos(Hierarchy *hierarchy, Halo *halos[MAX_PRECONDITIONER_HALOS]) {
    _Static_assert(LAMINA_MOST_LEVELS * LEVEL_PARTS <= MAX_PRECONDITIONER_HALOS, "room for every part");
    for (int32_t index = 0; index < matrix_count(hierarchy); index++)
        halos[index] = &matrix_at(hierarchy, index)->on_device.halo;
    return matrix_count(hierarchy);
}

static Status upload_level(Device *device, Level *level, bool is_finest, int32_t columns) {
    Kept *diagonal = &level->inverse_diagonal;
    if (diagonal->host != NULL)
        TRY(device_allocate_copy(device, diagonal->host, diagonal->bytes, &diagonal->on_device));
    for (int32_t vector = 0; vector < LEVEL_VECTORS && !is_finest; vector++)
        TRY(device_allocate_columns(device, vector_bytes(device, level), columns, &level->vectors[vector]));
    return LAMINA_OK;
}

Status amg_upload(Hierarchy *hierarchy, int32_t columns) {
    Device *device = hierarchy->device;
    const double start = clock_seconds();
    for (int32_t index = 0; index < hierarchy->info.level_count; index++)
        TRY(upload_level(device, &hierarchy->levels[index], index == 0, columns));
    for (int32_t index = 0; index < matrix_count(hierarchy); index++) {
        LevelMatrix *matrix = matrix_at(hierarchy, index);
        matrix->tiers.made = matrix->payload.on_device.buffer;
        if (level_matrix_exists(matrix))
            TRY(operator_create(device, &matrix->packed, &matrix->tiers, &matrix->plan, columns, &matrix->on_device));
    }
    hierarchy->info.setup_seconds += clock_seconds() - start;
    return LAMINA_OK;
}

void amg_release(Hierarchy *hierarchy) {
    for (Level *level = hierarchy->levels; level < hierarchy->levels + hierarchy->info.level_count; level++) {
        if (level->inverse_diagonal.host != NULL)
            device_release(hierarchy->device, &level->inverse_diagonal.on_device);
        for (int32_t vector = 0; vector < LEVEL_VECTORS; vector++)
            device_release(hierarchy->device, &level->vectors[vector]);
        for (LevelPart part = 0; part < LEVEL_PARTS; part++)
            operator_destroy(&level->parts[part].on_device);
    }
}

static Status evict(Device *device, Kept *kept) {
    if (kept->on_device.buffer.handle == NULL)
        return LAMINA_OK;
    kept->host = memory_allocate_pages(&device->job->error, kept->bytes);
    if (kept->host == NULL)
        return LAMINA_UNAVAILABLE;
    device_read(device, kept->host, kept->on_device.buffer, kept->bytes);
    device_release(device, &kept->on_device);
    return device_status(device);
}

Status amg_evict(Hierarchy *hierarchy) {
    for (int32_t index = 0; index < hierarchy->info.level_count; index++)
        TRY(evict(hierarchy->device, &hierarchy->levels[index].inverse_diagonal));
    for (int32_t index = 0; index < matrix_count(hierarchy); index++) {
        LevelMatrix *matrix = matrix_at(hierarchy, index);
        TRY(evict(hierarchy->device, &matrix->payload));
        matrix->packed.payload = matrix->payload.host;
    }
    return LAMINA_OK;
}

static void discard(Device *device, Kept *kept) {
    device_release(device, &kept->on_device);
    free(kept->host);
}

void hierarchy_clear(Hierarchy *hierarchy) {
    for (int32_t index = 0; index < hierarchy->info.level_count; index++)
        discard(hierarchy->device, &hierarchy->levels[index].inverse_diagonal);
    for (int32_t index = 0; index < matrix_count(hierarchy); index++) {
        LevelMatrix *matrix = matrix_at(hierarchy, index);
        discard(hierarchy->device, &matrix->payload);
        matrix->packed.payload = NULL;
        packed_destroy(&matrix->packed);
        halo_plan_destroy(&matrix->plan);
    }
    memset(hierarchy, 0, sizeof *hierarchy);
}
