#include "sparse/tiles/pack.h"

#include "sparse/derivation.h"
#include "sparse/tiles/packer.h"

/* Their kernels have no variants, and their launches one shape. */
static bool allows_patches(const Config *config) {
    const KernelOptimizations *on = &config->kernel_optimizations;
    const DispatchOverride *shape = &config->dispatch[KERNEL_SPMV];
    return config->symmetric_tiles != TILE_USE_NEVER && on->index_compression && on->vectorized_loads &&
           on->loop_unrolling && on->shared_memory_tiling && shape->group_size == 0 && shape->work_groups == 0;
}

PackOptions pack_options_for(const Device *device, double scale) {
    const KernelOptimizations *optimizations = &device->config->kernel_optimizations;
    enum { LEAST_GPU_PATCHES = 400, LEAST_CPU_PATCHES = 32 };
    const TileUse blocks = device->config->block_tiles;
    return (PackOptions){.paired = device->properties.group_size > 1,
                         .single = device->single,
                         .index_compression = optimizations->index_compression,
                         .value_compression = optimizations->value_compression,
                         .hubs = true,
                         .blocks = blocks != TILE_USE_NEVER && optimizations->index_compression,
                         .blocks_fill_gpu = blocks == TILE_USE_AUTO && !device_is_host(device),
                         .any_patches = device->config->symmetric_tiles == TILE_USE_ALWAYS,
                         .patch_bytes = allows_patches(device->config) ? device->properties.patch_bytes : 0,
                         .least_patch_block_size = device_is_host(device) ? MAX_FORM_SIZE : 1,
                         .least_patches = device_is_host(device) ? LEAST_CPU_PATCHES : LEAST_GPU_PATCHES,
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
    packer->slices = NULL;
    with->positions = packer_on_cpu(packer) ? SLICE_ROWS : 1;
    with->payload = engine_keep(engine, packer->packed->payload_bytes, payload);
    packer->packed->payload = payload->host;
    const int64_t items = packer->slice_count * SLICE_ROWS / with->positions;
    const SetupLaunch launch =
        with->form == FORM_SCALAR ? SETUP(write_positions, items, *with) : SETUP(write_nodes, items, *with);
    engine_run(engine, visiting(packer, packer->nonzeros, launch));
}

static void free_plan(const Packer *packer) {
    Engine *engine = packer->engine;
    const Tiling *with = &packer->with;
    engine_free(engine, packer->slices);
    engine_free(engine, with->order);
    engine_free(engine, with->patterns);
    engine_free(engine, with->slices);
    if (with->form != FORM_SCALAR) {
        engine_free(engine, with->from.begin);
        engine_free(engine, with->from.column);
    }
}

/* Rows that have full blocks need a byte of index for a nonzero, or as many extra diagonals. */
static bool blocks_surely_win(const Packer *of_blocks) {
    const int64_t nonzeros = of_blocks->nonzeros;
    return of_blocks->slots <= nonzeros + nonzeros / 50 &&
           packer_payload_bytes(of_blocks) <= nonzeros * (of_blocks->with.value_bytes + INDEX_NEAR);
}

/* Leaves the plan with the fewest bytes. */
static void plan_best_form(Packer *packer) {
    Packer of_blocks;
    if (!packer_find_blocks(packer, &of_blocks)) {
        packer_plan_slices(packer);
        return;
    }
    packer_plan_slices(&of_blocks);
    const bool is_sure = blocks_surely_win(&of_blocks);
    if (!is_sure)
        packer_plan_slices(packer);
    const bool wins = is_sure || packer_payload_bytes(&of_blocks) < packer_payload_bytes(packer);
    free_plan(wins ? packer : &of_blocks);
    if (wins)
        *packer = of_blocks;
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
    if (packer_try_patches(&packer, payload)) {
        engine_free(engine, packer.with.codes);
        return;
    }
    plan_best_form(&packer);
    packed->form = packer.with.form;
    packer_place_slices(&packer);
    if (options->hubs && packed->form == FORM_SCALAR)
        packer_find_hubs(&packer);
    write_payload(&packer, payload);
    engine_free(engine, packer.with.codes);
    engine_free(engine, packer.with.hub_number);
    free_plan(&packer);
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
    /* Patches are cut from the real equivalent, so a complex matrix is expanded only where they could be taken. */
    PackOptions own = *options;
    if (csr_is_complex(csr) && own.least_patch_block_size > 2 && !own.any_patches)
        own.patch_bytes = 0;
    const Rows rows = csr_is_complex(csr) && own.patch_bytes == 0 ? csr_as_rows(csr) : rows_of_csr(&engine, csr);
    packed_create_from_csr(&engine, csr, rows, &own, packed, &payload);
    return engine_end(&engine);
}
