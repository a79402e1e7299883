#include "sparse/tiles/pack.h"

#include "sparse/rows.h"
#include "sparse/tiles/packer.h"

PackOptions pack_options_for(const Device *device, double scale) {
    const KernelOptimizations *optimizations = &device->config->kernel_optimizations;
    return (PackOptions){.paired = device->properties.group_size > 1,
                         .single = device->single,
                         .index_compression = optimizations->index_compression,
                         .value_compression = optimizations->value_compression,
                         .hubs = true,
                         .scale = scale};
}

/* A slice takes as long as its longest row, so one far above the mean would finish long after the others. */
Slicing slicing_for(const PackSource *source) {
    enum { LONGEST_SHORT_ROW = 256 };
    const int64_t mean = source->nonzeros / larger((int64_t)source->rows.count * source->rows.height, 1);
    return (Slicing){.window = 16384,
                     .trial_window = 1024,
                     .length_classes = LONGEST_SHORT_ROW + 1,
                     .long_row = (int32_t)clamp(4 * mean, SLICE_ROWS, LONGEST_SHORT_ROW),
                     .piece_nonzeros = 32 * SLICE_ROWS};
}

/* A GPU's thread writes one position, and a CPU's a whole slice. */
static void write_payload(Packer *packer, Kept *payload) {
    Engine *engine = packer->engine;
    Tiling *with = &packer->with;
    engine_free(engine, with->slices);
    with->slices = engine_upload(engine, packer->slices, packer->slice_count, sizeof(PlannedSlice));
    engine_free(engine, packer->slices);
    with->positions = packer_on_cpu(packer) ? SLICE_ROWS : 1;
    with->payload = engine_keep(engine, packer->packed->payload_bytes, payload);
    packer->packed->payload = payload->host;
    const int64_t items = packer->slice_count * SLICE_ROWS / with->positions;
    engine_run(engine, visiting(packer, packer->nonzeros, SETUP(write_positions, items, *with)));
}

void packed_create_on(Engine *engine, const PackSource *source, Slicing slicing, const PackOptions *options,
                      PackedMatrix *packed, Kept *payload) {
    *packed = (PackedMatrix){.rows = source->rows.count * source->rows.height,
                             .columns = source->columns,
                             .owned_columns = source->owned_columns};
    Packer packer = {.engine = engine,
                     .nonzeros = source->nonzeros,
                     .with = {.from = source->rows,
                              .columns = source->columns,
                              .owned_columns = source->owned_columns,
                              .slicing = slicing,
                              .options = *options},
                     .packed = packed};
    packer_choose_values(&packer);
    packer_plan_slices(&packer);
    packer_place_slices(&packer);
    if (options->hubs)
        packer_find_hubs(&packer);
    write_payload(&packer, payload);
    engine_free(engine, packer.with.codes);
    engine_free(engine, packer.with.order);
    engine_free(engine, packer.with.patterns);
    engine_free(engine, packer.with.hub_number);
    engine_free(engine, packer.with.slices);
}

void packed_create_from_csr(Engine *engine, const Csr *csr, Rows rows, const PackOptions *options, PackedMatrix *packed,
                            Kept *payload) {
    const PackSource source = {
        .rows = rows, .nonzeros = csr_nonzeros(csr), .columns = csr->columns, .owned_columns = csr->owned_columns};
    packed_create_on(engine, &source, slicing_for(&source), options, packed, payload);
}

Status packed_create(Job *job, const Csr *csr, const PackOptions *options, PackedMatrix *packed) {
    Engine engine;
    Kept payload = {0};
    engine_open_host(&engine, job);
    packed_create_from_csr(&engine, csr, csr_as_rows(csr), options, packed, &payload);
    if (!engine_works(&engine))
        job->error = engine.failure;
    engine_close(&engine);
    return engine.status;
}
