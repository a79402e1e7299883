/* A rank's matrix packed into slices and layers on the host. portable/tile_format.h describes the bytes. */
#ifndef LAMINA_SPARSE_TILES_PACKED_H
#define LAMINA_SPARSE_TILES_PACKED_H

#include "base/status.h"
#include "sparse/tiles/hubs.h"

#include "portable/tile_format.h"

typedef struct PackOptions {
    bool paired;      /* the order of items within a plane */
    bool single;      /* values become floats */
    int32_t exponent; /* and are multiplied by 2 to this power */
    bool index_compression;
    bool value_compression;
    int64_t layer_bytes; /* a layer ends at the first slice that takes it to this size */
    int threads;
} PackOptions;

/* A run of slices whose payload is one contiguous block: the unit in which a matrix moves to a device. */
typedef struct Layer {
    int32_t first_slice;
    int32_t slices;
    int64_t offset; /* bytes into the payload */
    int64_t bytes;
} Layer;

/* Interior slices, which read no ghost column even as padding, come first, and no layer mixes the two kinds. */
typedef struct PackedMatrix {
    int32_t rows;
    int32_t columns;
    int32_t owned_columns;
    SliceHeader *slices;
    int32_t slice_count;
    int32_t interior_slices;
    Layer *layers;
    int32_t layer_count;
    int32_t interior_layers;
    uint8_t *payload;
    int64_t payload_bytes;
    int32_t *patterns; /* column offsets, each list stored once and padded to a multiple of BYTE_COLUMNS */
    int32_t pattern_length;
    SplitRow *split_rows;
    int32_t split_row_count;
    int32_t piece_count;
    Hubs hubs;                           /* without their `number` */
    bool narrow;                         /* the values are floats, even where a real is a double; never with codes */
    int32_t code_count;                  /* 0 where values are stored as they are */
    double code_values[MAX_VALUE_CODES]; /* scaled, but not yet floats */
} PackedMatrix;

/* The result depends on the matrix and the options, and not on the number of threads. The caller destroys `packed`,
 * also after a failure. */
Status packed_create(Error *error, const Csr *csr, const PackOptions *options, PackedMatrix *packed);
void packed_destroy(PackedMatrix *packed);

/* Cuts the layers anew. The slices, and so the bits of a product, stay as they are. */
Status packed_cut_layers(Error *error, PackedMatrix *packed, int64_t layer_bytes);

/* Gives the payload's memory from byte `offset` on back to the system. */
void packed_discard_from(PackedMatrix *packed, int64_t offset);

/* Where a slice's payload starts; for slice_count, where the last one ends. */
static inline int64_t packed_offset(const PackedMatrix *packed, int32_t slice) {
    return slice < packed->slice_count ? (int64_t)packed->slices[slice].payload * PAYLOAD_UNIT : packed->payload_bytes;
}

/* How many partial sums a product leaves of each sum. */
static inline int32_t packed_parts(const PackedMatrix *packed) {
    return packed->slice_count + packed->split_row_count;
}

/* How long x must be: its own entries, the ghosts and the copies of the hubs. */
static inline int32_t packed_x_length(const PackedMatrix *packed) {
    return packed->columns + packed->hubs.count;
}

/* The bytes that a multiplication reads beside the payload. */
int64_t packed_directory_bytes(const PackedMatrix *packed);

#endif
