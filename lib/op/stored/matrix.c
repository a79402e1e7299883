#include "op/stored/matrix.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/reals.h"
#include "sparse/tiles/pack.h"

#include <math.h>

typedef struct HostPart {
    const void *memory; /* NULL unless it is copied as it is */
    int64_t bytes;
} HostPart;

static HostPart directory_part(const Device *device, const PackedMatrix *packed, Directory part) {
    const HostPart parts[DIRECTORY_PARTS] = {
        [DIRECTORY_SLICES] = {packed->slices, packed->slice_count * (int64_t)sizeof(SliceHeader)},
        [DIRECTORY_PATTERNS] = {packed->patterns, packed->pattern_length * (int64_t)sizeof(int32_t)},
        [DIRECTORY_CODE_VALUES] = {NULL, reals_bytes(device, MAX_VALUE_CODES)},
        [DIRECTORY_SPLIT_ROWS] = {packed->split_rows, packed->split_row_count * (int64_t)sizeof(SplitRow)},
        [DIRECTORY_HUBS] = {packed->hubs.column, packed->hubs.count * (int64_t)sizeof(int32_t)}};
    return parts[part];
}

Status device_matrix_pack(const Device *device, const Csr *csr, int32_t exponent, PackedMatrix *packed) {
    const PackOptions options = pack_options_for(device, ldexp(1, exponent));
    return packed_create(device->job, csr, &options, packed);
}

/* Two blocks in a row hold more than the largest buffer. */
static int64_t most_hot_blocks(const Device *device, const PackedMatrix *packed) {
    return 1 + 2 * packed->payload_bytes / device_largest_buffer(device);
}

int64_t device_matrix_directory_bytes(const Device *device, const PackedMatrix *packed) {
    int64_t bytes = most_hot_blocks(device, packed) * allocation_bytes(0); /* their rounding */
    for (Directory part = 0; part < DIRECTORY_PARTS; part++)
        bytes += allocation_bytes(directory_part(device, packed, part).bytes);
    return bytes;
}

static Status map_payload(DeviceMatrix *matrix) {
    Device *device = matrix->device;
    const int64_t bytes = round_up(matrix->packed->payload_bytes, PAGE_BYTES);
    const bool too_large = bytes > device_largest_buffer(device);
    if (bytes > 0 && (too_large || !device_pin(device, matrix->packed->payload, bytes, &matrix->in_place)))
        return FAIL(&device->job->error, LAMINA_UNAVAILABLE,
                    "memory_strategy: unified needs rank %d's matrix pinned, %s, and %s; use another strategy",
                    device->job->rank, text_bytes(bytes).text,
                    too_large                             ? "the device's largest buffer is smaller"
                    : bytes > usage_left(&device->pinned) ? "pinned_host_bytes leaves less"
                                                          : "the system refuses");
    matrix->hot[matrix->hot_blocks++] = (HotBlock){.end = matrix->packed->slice_count};
    return LAMINA_OK;
}

static Status upload_hot_blocks(DeviceMatrix *matrix) {
    const PackedMatrix *packed = matrix->packed;
    const int64_t largest = device_largest_buffer(matrix->device);
    const int32_t cold = matrix->tiers.cold_layers;
    int32_t slice = cold > 0 ? packed->layers[cold - 1].first_slice + packed->layers[cold - 1].slices : 0;
    while (slice < packed->slice_count) {
        HotBlock *block = &matrix->hot[matrix->hot_blocks++];
        const int64_t offset = packed_offset(packed, slice);
        *block = (HotBlock){.begin = slice++};
        while (slice < packed->slice_count && packed_offset(packed, slice + 1) - offset <= largest)
            slice++;
        block->end = slice;
        TRY(device_allocate_copy(matrix->device, packed->payload + offset, packed_offset(packed, slice) - offset,
                                 &block->memory));
    }
    return LAMINA_OK;
}

Status device_matrix_create(Device *device, const PackedMatrix *packed, const Tiers *tiers, DeviceMatrix *matrix) {
    *matrix = (DeviceMatrix){.device = device, .packed = packed, .tiers = *tiers};
    for (Directory part = 0; part < DIRECTORY_PARTS; part++) {
        const HostPart host = directory_part(device, packed, part);
        TRY(device_allocate(device, host.bytes, &matrix->directory[part]));
        if (host.memory != NULL)
            device_send(device, matrix->directory[part].buffer, host.memory, host.bytes);
    }
    double codes[MAX_VALUE_CODES];
    reals_from_doubles(device, codes, packed->code_values, MAX_VALUE_CODES);
    device_send(device, matrix->directory[DIRECTORY_CODE_VALUES].buffer, codes, reals_bytes(device, MAX_VALUE_CODES));
    TRY(ALLOCATE(&device->job->error, matrix->hot, most_hot_blocks(device, packed)));
    if (tiers->in_place)
        return map_payload(matrix);
    if (tiers->made.handle != NULL) {
        matrix->hot[matrix->hot_blocks++] = (HotBlock){0, packed->slice_count, {.buffer = tiers->made, .pooled = true}};
        return LAMINA_OK;
    }
    TRY(upload_hot_blocks(matrix));
    return tiers->cold_layers > 0 ? ring_create(device, packed, tiers, &matrix->ring) : LAMINA_OK;
}

void device_matrix_destroy(DeviceMatrix *matrix) {
    ring_destroy(&matrix->ring);
    device_unpin(matrix->device, &matrix->in_place);
    for (int32_t block = 0; block < matrix->hot_blocks; block++)
        device_release(matrix->device, &matrix->hot[block].memory);
    free(matrix->hot);
    for (Directory part = 0; part < DIRECTORY_PARTS; part++)
        device_release(matrix->device, &matrix->directory[part]);
    *matrix = (DeviceMatrix){0};
}
