/* A packed matrix after packing, which pack.c does. */
#include "sparse/tiles/packed.h"

#include "base/integer.h"
#include "base/memory.h"

#include <sys/mman.h>

Status packed_cut_layers(Error *error, PackedMatrix *packed, int64_t layer_bytes) {
    free(packed->layers);
    packed->layer_count = packed->interior_layers = 0;
    TRY(ALLOCATE(error, packed->layers, packed->payload_bytes / layer_bytes + 2));
    Layer *layer = NULL;
    for (int32_t slice = 0; slice < packed->slice_count; slice++) {
        if (layer == NULL || layer->bytes >= layer_bytes || slice == packed->interior_slices) {
            layer = &packed->layers[packed->layer_count++];
            *layer = (Layer){.first_slice = slice, .offset = packed_offset(packed, slice)};
            packed->interior_layers += slice < packed->interior_slices;
        }
        layer->bytes = packed_offset(packed, slice + 1) - layer->offset;
        layer->slices++;
    }
    return LAMINA_OK;
}

void packed_discard_from(PackedMatrix *packed, int64_t offset) {
    const int64_t begin = round_up(offset, PAGE_BYTES);
    const int64_t end = packed->payload_bytes & -PAGE_BYTES;
    if (begin < end)
        (void)madvise(packed->payload + begin, (size_t)(end - begin), MADV_DONTNEED);
}

void packed_destroy(PackedMatrix *packed) {
    free(packed->slices);
    free(packed->layers);
    free(packed->payload);
    free(packed->patterns);
    free(packed->split_rows);
    free(packed->hubs.column);
    *packed = (PackedMatrix){0};
}

int64_t packed_directory_bytes(const PackedMatrix *packed) {
    return packed->hubs.count * (int64_t)sizeof(int32_t) + packed->slice_count * (int64_t)sizeof(SliceHeader) +
           packed->pattern_length * (int64_t)sizeof(int32_t) + packed->split_row_count * (int64_t)sizeof(SplitRow) +
           packed->code_count * (int64_t)sizeof(double);
}
