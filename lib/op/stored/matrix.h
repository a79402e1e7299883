/* A rank's packed matrix on its device: hot layers that stay there, and cold ones that stream. */
#ifndef LAMINA_OP_STORED_MATRIX_H
#define LAMINA_OP_STORED_MATRIX_H

#include "op/stored/ring.h"
#include "sparse/csr.h"

/* The parts beside the payload, which always stay on the device. */
typedef enum Directory {
    DIRECTORY_SLICES,
    DIRECTORY_PATTERNS,
    DIRECTORY_CODE_VALUES,
    DIRECTORY_SPLIT_ROWS,
    DIRECTORY_HUBS,

    DIRECTORY_PARTS
} Directory;

/* Slices [begin, end) of the hot tier, which is one block unless the device's buffers are too small for that. */
typedef struct HotBlock {
    int32_t begin;
    int32_t end;
    Allocation memory; /* none where the payload is read in place */
} HotBlock;

typedef struct DeviceMatrix {
    Device *device;
    const PackedMatrix *packed;
    Tiers tiers;
    Allocation directory[DIRECTORY_PARTS];
    HotBlock *hot;
    int32_t hot_blocks;
    Pin in_place;
    Ring ring;
} DeviceMatrix;

/* Local: packs 2^exponent `csr` as this device and its settings want it. */
Status device_matrix_pack(const Device *device, const Csr *csr, int32_t exponent, PackedMatrix *packed);

/* What the device holds beside the tiers. */
int64_t device_matrix_directory_bytes(const Device *device, const PackedMatrix *packed);

/* Local. `packed` is borrowed. The caller destroys `matrix`, also after a failure, once the device has finished. */
Status device_matrix_create(Device *device, const PackedMatrix *packed, const Tiers *tiers, DeviceMatrix *matrix);
void device_matrix_destroy(DeviceMatrix *matrix);

/* How many partial sums a product leaves of each sum. */
static inline int32_t device_matrix_parts(const DeviceMatrix *matrix) {
    return packed_parts(matrix->packed);
}

/* The bytes of the matrix that a product reads. */
static inline int64_t device_matrix_bytes(const DeviceMatrix *matrix) {
    return matrix->packed->payload_bytes + packed_directory_bytes(matrix->packed);
}

/* Those of them that cross the bus. */
static inline int64_t device_matrix_streamed_bytes(const DeviceMatrix *matrix) {
    const bool mapped = matrix->tiers.in_place && !device_is_host(matrix->device);
    return mapped ? matrix->packed->payload_bytes : matrix->tiers.cold_bytes;
}

#endif
