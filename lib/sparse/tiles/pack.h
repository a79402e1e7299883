/* Packing rows into tiles. The bytes depend on the rows and the options, and not on the engine or its threads. */
#ifndef LAMINA_SPARSE_TILES_PACK_H
#define LAMINA_SPARSE_TILES_PACK_H

#include "device/engine.h"
#include "sparse/csr.h"
#include "sparse/tiles/packed.h"

/* Rows on an engine, with ascending columns. All counts are of single values, not of blocks. */
typedef struct PackSource {
    Rows rows;
    int64_t nonzeros;
    int32_t columns;
    int32_t owned_columns;
} PackSource;

/* With every compression that the device's settings allow. */
PackOptions pack_options_for(const Device *device, double scale);

/* The slicing that gives a matrix the fewest bytes. */
Slicing slicing_for(const PackSource *source);

/* Local. The payload stays on the engine, as `payload`, from which `packed` borrows it if that is the host. The caller
 * frees both, also after a failure. */
void packed_create_on(Engine *engine, const PackSource *source, Slicing slicing, const PackOptions *options,
                      PackedMatrix *packed, Kept *payload);

/* The same for the `rows` that the engine has of `csr`. */
void packed_create_from_csr(Engine *engine, const Csr *csr, Rows rows, const PackOptions *options, PackedMatrix *packed,
                            Kept *payload);

/* Local: packs on the host's threads. The caller destroys `packed`, which owns its payload, also after a failure. */
Status packed_create(Job *job, const Csr *csr, const PackOptions *options, PackedMatrix *packed);

#endif
