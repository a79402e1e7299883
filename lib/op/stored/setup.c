#include "op/stored/setup.h"

#include "base/memory.h"
#include "sparse/derivation.h"
#include "sparse/tiles/narrow.h"
#include "sparse/tiles/pack.h"

#include <math.h>

/* A GPU needs thousands of slices, so a matrix of few rows deals them round a slice each sooner. */
static int32_t long_row_of(const Engine *engine, const ParCsr *matrix) {
    enum { FEW_ROWS = 1 << 17, SOONER = 96 };
    const Rows *rows = &matrix->rows;
    if (engine->target->properties.group_size > 1 && (int64_t)rows->count * rows->height < FEW_ROWS)
        return SOONER;
    return (int32_t)clamp(4 * par_csr_mean_row(matrix) * rows->width, SLICE_ROWS, MAX_LONG_ROW);
}

/* In small windows that are all sorted, which a GPU does in one pass. */
void stored_pack(StoredMatrix *matrix, Engine *engine, const ParCsr *from, double scale, bool narrow) {
    const int32_t width = from->rows.width;
    const PackSource source = {.rows = from->rows,
                               .nonzeros = from->nonzeros * from->rows.height * width,
                               .columns = par_csr_columns(from) * width,
                               .owned_columns = from->columns->count * width};
    const Slicing slicing = {.window = 256,
                             .length_classes = 128,
                             .long_row = long_row_of(engine, from),
                             .piece_nonzeros = UINT16_MAX * SLICE_ROWS};
    PackOptions options = pack_options_for(engine->target, scale);
    options.narrow = narrow;
    options.blocks = options.blocks && from->rows.height * width > 1;
    options.patch_bytes = 0;
    options.value_compression = options.hubs = false;
    packed_create_on(engine, &source, slicing, &options, &matrix->packed, &matrix->payload);
}

static void drop_tiles(StoredMatrix *matrix, Device *device) {
    packed_destroy(&matrix->packed);
    device_release(device, &matrix->payload.on_device);
}

Status stored_pack_source(StoredMatrix *matrix, Device *device, Upload *upload, int64_t room, int32_t nrhs) {
    PackOptions options = pack_options_for(device, ldexp(1, matrix->exponent));
    options.patch_bytes = stored_patches_suit(device, nrhs) ? options.patch_bytes : 0;
    drop_tiles(matrix, device);
    if (!upload_is_on_gpu(upload) || !csr_follows_from(matrix->source, upload->source)) {
        if (upload_is_on_gpu(upload))
            upload_close(upload);
        upload_open(upload, device, matrix->source, room);
    }
    if (!upload_is_on_gpu(upload) && csr_is_complex(matrix->source)) {
        upload_close(upload);
        return packed_create(device->job, matrix->source, &options, &matrix->packed);
    }
    upload_hold(upload, device->job, matrix->source);
    packed_create_from_csr(&upload->engine, upload->source, upload->rows, &options, &matrix->packed, &matrix->payload);
    matrix->payload.host = NULL; /* the tiles own it */
    const bool is_packed = engine_works(&upload->engine);
    if (is_packed || device->failed)
        return device_status(device);
    upload_close(upload);
    drop_tiles(matrix, device);
    return packed_create(device->job, matrix->source, &options, &matrix->packed);
}

/* Multigrid's levels take about as much as the matrix, and for each SpMV with that a cycle has four with the copy. */
bool stored_has_room_for_floats(const StoredMatrix *wide) {
    enum { VECTORS = 24, SPMVS_WITH_COPY = 4 };
    const Device *device = wide->local.device;
    const int64_t copy = narrow_payload_bytes(&wide->packed, device->single);
    const int64_t layers = 2 * wide->packed.payload_bytes + copy;
    const Room room = device_is_host(device) ? (Room){memory_share(device->job->node_ranks), INT64_MAX}
                                             : tiers_room(device, device->memory.cap);
    return SPMVS_WITH_COPY * device_matrix_streamed_bytes(&wide->local) > copy ||
           (layers <= room.hot_bytes && layers + VECTORS * (int64_t)sizeof(double) * wide->packed.rows <= room.bytes);
}

static void narrow_hot_block(const Narrower *narrower, Device *device, const HotBlock *block) {
    Engine *engine = narrower->engine;
    if (!engine_is_host(engine)) {
        narrow_slices(narrower, (const uint8_t *)device->backend->address(block->memory.buffer), block->begin,
                      block->end);
        return;
    }
    const int64_t bytes = packed_offset(narrower->wide, block->end) - packed_offset(narrower->wide, block->begin);
    uint8_t *payload = NEW_HOST_ARRAY(engine, payload, bytes);
    if (engine_works(engine) && bytes > 0)
        device_read(device, payload, block->memory.buffer, bytes);
    engine_note(engine, device_status(device));
    narrow_slices(narrower, payload, block->begin, block->end);
    engine_free(engine, payload);
}

void stored_narrow(StoredMatrix *matrix, Engine *engine, const StoredMatrix *wide) {
    const DeviceMatrix *placed = &wide->local;
    const Narrower narrower = narrow_begin(engine, &wide->packed, &matrix->packed, &matrix->payload);
    const int32_t hot_blocks = placed->tiers.in_place ? 0 : placed->hot_blocks;
    narrow_slices(&narrower, wide->packed.payload, 0, hot_blocks > 0 ? placed->hot[0].begin : wide->packed.slice_count);
    for (int32_t block = 0; block < hot_blocks; block++)
        narrow_hot_block(&narrower, placed->device, &placed->hot[block]);
    matrix->exchange.plan = wide->exchange.plan;
}

bool stored_can_unpack(const StoredMatrix *matrix, const Engine *engine) {
    const PackedMatrix *packed = &matrix->packed;
    if (matrix->source == NULL || engine_is_host(engine) || engine->device->single || matrix->local.hot_blocks != 1 ||
        matrix->tiers.hot_bytes < packed->payload_bytes || packed->hubs.count > 0)
        return false;
    for (int32_t slice = 0; slice < packed->slice_count; slice++)
        if (SLICE_ROW_KIND(packed->slices[slice]) >= ROWS_PIECE)
            return false;
    return true;
}

int64_t stored_unpack(const StoredMatrix *matrix, Engine *engine, Rows *rows) {
    const PackedMatrix *packed = &matrix->packed;
    char *(*address)(Buffer) = engine->device->backend->address;
    const Allocation *directory = matrix->local.directory;
    Unpacking with = {
        .slices = (const SliceHeader *)address(directory[DIRECTORY_SLICES].buffer),
        .patterns = (const int32_t *)address(directory[DIRECTORY_PATTERNS].buffer),
        .code_values = packed->code_count > 0 ? (const double *)address(directory[DIRECTORY_CODE_VALUES].buffer) : NULL,
        .payload = (const uint8_t *)address(matrix->local.hot[0].memory.buffer),
        .form = packed->form,
        .paired = engine->device->properties.group_size > 1,
        .narrow = packed->narrow,
        .to = rows_begin(engine, packed->rows, 1, 1)};
    const int64_t positions = (int64_t)packed->slice_count * SLICE_ROWS * FORM_SIZE(packed->form);
    engine_run(engine, SETUP(unpack_rows, positions, with));
    const int64_t entries = rows_make_room(engine, &with.to);
    engine_run(engine, SETUP(unpack_rows, positions, with));
    *rows = with.to;
    return entries;
}
