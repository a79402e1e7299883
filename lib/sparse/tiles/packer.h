/* The steps of packing, in their order. Kernels do all work on rows, and only the slices' headers visit the host. */
#ifndef LAMINA_SPARSE_TILES_PACKER_H
#define LAMINA_SPARSE_TILES_PACKER_H

#include "device/engine.h"
#include "sparse/csr.h"
#include "sparse/tiles/packed.h"

typedef struct Packer {
    Engine *engine;
    int64_t nonzeros;
    int64_t slots; /* in a block form, the nonzeros and the zeros that fill its blocks */
    Tiling with;
    PlannedSlice *slices; /* on the host, by windows */
    int64_t slice_count;
    int64_t pattern_room; /* the length of with.patterns */
    PackedMatrix *packed;
} Packer;

/* The blocks of each node. */
typedef struct Cover {
    Rows rows;
    int32_t form;
    int64_t blocks;
    int64_t longest;
} Cover;

/* Chooses between codes, floats and doubles. */
void packer_choose_values(Packer *packer);
/* 0 unless blocks are likely to save bytes, at least against the widest index. */
int32_t packer_choose_block_size(const Packer *packer, bool aligned);
/* The caller frees its rows, which have no values. They are cut short if the longest is past MAX_LONG_ROW. */
Cover packer_cover(const Packer *packer, int32_t block_size, bool aligned);
/* Whether it has packed the matrix in patches, or failed. The steps that follow are then left out. */
bool packer_try_patches(Packer *packer, Kept *payload);
/* Whether a block form may save bytes. `of_blocks` then becomes a packer for it, which owns its with.from. */
bool packer_find_blocks(const Packer *packer, Packer *of_blocks);
/* Groups the rows into slices, and measures those. */
void packer_plan_slices(Packer *packer);
/* Makes the directory, and gives each slice its place in the payload. */
void packer_place_slices(Packer *packer);
/* Finds none unless the matrix is scattered, and a sample of its nonzeros shows that copies would pay. */
void packer_find_hubs(Packer *packer);

static inline int64_t slice_bytes(const Packer *packer, SliceHeader header) {
    return SLICE_LIST_BYTES(header) +
           PLANE_BYTES(header.length * FORM_PLANES(packer->with.form), packer->with.value_bytes) +
           PLANE_BYTES(header.length, SLICE_INDEX_WIDTH(header));
}

static inline int64_t packer_payload_bytes(const Packer *packer) {
    int64_t bytes = 0;
    for (int64_t i = 0; i < packer->slice_count && packer->slices != NULL; i++)
        bytes += slice_bytes(packer, packer->slices[i].header);
    return bytes;
}

/* The rows that it slices: in a block form, the nodes. */
static inline int64_t packer_rows(const Packer *packer) {
    return (int64_t)packer->with.from.count * packer->with.from.height;
}

static inline bool packer_on_cpu(const Packer *packer) {
    return packer->engine->device->properties.group_size == 1;
}

/* For a launch whose items together visit about this many nonzeros. A CPU takes the lanes that an item wishes for as a
 * measure of its work, and so shares even a few long items among its threads. */
static inline SetupLaunch visiting(const Packer *packer, int64_t entries, SetupLaunch launch) {
    if (packer_on_cpu(packer))
        launch.lanes = (int32_t)smaller(entries / SLICE_ROWS / larger(launch.items, 1), INT32_MAX);
    return launch;
}

#endif
