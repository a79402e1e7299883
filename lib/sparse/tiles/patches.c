/* Choosing patches for a symmetric matrix, and packing them. */
#include "base/memory.h"
#include "sparse/rows.h"
#include "sparse/tiles/cells.h"
#include "sparse/tiles/packer.h"

/* Smaller patches store too many pairs twice, and in shorter rows fetching x costs what the pairs save. */
enum { LEAST_PATCH_NODES = 512, LEAST_ROW_BLOCKS = 10 };
enum { LEAST_CRAMPED_NODES = 384 }; /* where local memory allows no more, as for a solid in 48 KiB */
static const double most_share_of_bytes = 0.85;

typedef struct Patcher {
    Packer *packer;
    Patching with;
    Cover cover;
    int32_t count;
    int64_t overfull;      /* of them, at the last try */
    PlannedPatch *patches; /* on the host */
} Patcher;

/* Slices need no index for a stencil, and read its x in order. */
static bool sample_suits(const Packer *packer, bool *is_stencil) {
    enum { SAMPLES = 256 };
    Engine *engine = packer->engine;
    MirrorSurvey with = {packer->with.from, NEW_ARRAY(engine, with.samples, SAMPLES)};
    RowSurvey samples[SAMPLES] = {{0}};
    engine_run(engine, SETUP(survey_mirrors, SAMPLES, with));
    engine_read(engine, samples, with.samples, sizeof samples);
    engine_free(engine, with.samples);
    int32_t couplings = 0;
    int32_t mirrored = 0;
    int32_t stencils = 0;
    for (int32_t i = 0; i < SAMPLES; i++) {
        couplings += samples[i].couplings;
        mirrored += samples[i].mirrored;
        stencils += samples[i].is_stencil;
    }
    *is_stencil = 2 * stencils > SAMPLES;
    return 10 * mirrored > 7 * couplings;
}

/* The kernel for single values and complex numbers has twice the groups on a compute unit. */
static int32_t room_for(const PackOptions *options, int32_t form) {
    const int32_t bytes =
        form <= FORM_COMPLEX ? (int32_t)smaller(options->patch_bytes, MOST_PATCH_BYTES / 2) : options->patch_bytes;
    return (int32_t)smaller(bytes / (FORM_SIZE(form) * (int32_t)(options->single ? sizeof(float) : sizeof(double))),
                            (1 << HALO_SLOT_BITS) / 2);
}

/* There are up to 2.5 times as many nodes around a patch as in it. A GPU wants a few waves of patches. */
static int32_t nodes_for(const Patcher *patcher) {
    const Patching *with = &patcher->with;
    const int64_t wanted =
        (int64_t)patcher->packer->with.options.least_patches * (with->form <= FORM_COMPLEX ? 7 : 3) / 2;
    const int64_t nodes = clamp(with->graph.count / larger(wanted, 1), LEAST_PATCH_NODES, MOST_PATCH_NODES);
    return (int32_t)smaller(nodes, 2 * with->room / 9);
}

/* Whether they all fit. The caller frees the arrays. */
static bool list_patches(Patcher *patcher, int32_t most_nodes, int32_t *patch) {
    Engine *engine = patcher->packer->engine;
    Patching *with = &patcher->with;
    patcher->count = cells_find_patches(engine, with->graph, FORM_SIZE(with->form), most_nodes, patch);
    if (patcher->count == 0)
        return false;
    ENGINE_FREE_ALL(engine, with->begin, with->member, with->halos, with->patches);
    Grouping members = {.leader = patch};
    rows_list_members(engine, with->graph.count, patcher->count, &members);
    engine_free(engine, members.voted);
    with->begin = members.begin;
    with->member = members.member;
    NEW_ARRAY(engine, with->halos, (int64_t)patcher->count * with->room);
    NEW_ARRAY(engine, with->patches, patcher->count);
    SetupLaunch list = in_groups(SETUP(list_patch, patcher->count, *with));
    list.scratch_bytes =
        (1 + with->room + SETUP_GROUP_SIZE) * (int64_t)sizeof(int64_t) + ((int64_t)sizeof(uint32_t) << HALO_SLOT_BITS);
    patcher->overfull = (int64_t)engine_tally(engine, visiting(patcher->packer, patcher->packer->nonzeros, list)).sum;
    return patcher->overfull == 0;
}

static bool divide_nodes(Patcher *patcher) {
    enum { FEWEST_NODES = 64, NEAR_MISS = 100 };
    Engine *engine = patcher->packer->engine;
    Patching *with = &patcher->with;
    const int32_t nodes = nodes_for(patcher);
    if (nodes < (patcher->packer->with.options.any_patches ? FEWEST_NODES : LEAST_CRAMPED_NODES))
        return false;
    int32_t *patch = NEW_ARRAY(engine, patch, with->graph.count);
    with->patch = patch;
    NEW_ARRAY(engine, with->local, with->graph.count);
    if (list_patches(patcher, nodes, patch))
        return true;
    if (NEAR_MISS * patcher->overfull < patcher->count && list_patches(patcher, 7 * nodes / 8, patch))
        return true;
    return patcher->count > 0 && list_patches(patcher, 2 * nodes / 3, patch);
}

static void plan_steps(Patcher *patcher) {
    const Packer *packer = patcher->packer;
    Engine *engine = packer->engine;
    Patching *with = &patcher->with;
    const int64_t nodes = with->graph.count, blocks = patcher->cover.blocks;
    NEW_ARRAY(engine, with->diagonal, with->rows.count);
    NEW_ARRAY(engine, with->role, blocks);
    NEW_ARRAY(engine, with->first_item, nodes + 1);
    engine_run(engine, SETUP(measure_diagonal, with->rows.count, *with));
    engine_run(engine, in_teams(SETUP(assign_roles, nodes, *with), blocks / nodes / 2));
    engine_run(engine, SETUP(count_items, nodes, *with));
    const int64_t items = engine_scan(engine, with->first_item, nodes);
    NEW_ARRAY(engine, with->items, items);
    engine_run(engine, SETUP(list_items, nodes, *with));
    ENGINE_FREE_ALL(engine, with->diagonal, with->role);
    SetupLaunch steps = SETUP(count_slots, patcher->count, *with);
    if (with->lanes > 1) {
        NEW_ARRAY(engine, with->step, items);
        NEW_ARRAY(engine, with->ends, (int64_t)patcher->count * PATCH_LANES);
        steps = visiting(packer, items, in_groups(SETUP(schedule_patch, patcher->count, *with)));
        steps.scratch_bytes = sizeof(StepScratch);
    }
    engine_run(engine, steps);
    patcher->patches = engine_download(engine, with->patches, patcher->count, sizeof *with->patches);
}

static int64_t patch_bytes(const Patching *with, SliceHeader header) {
    const int64_t slot_bytes = FORM_PLANES(with->form) * with->value_bytes + INDEX_STEP;
    return round_up(PATCH_SLOTS(header) * slot_bytes + (with->lanes > 1 ? 2 * with->lanes : 0) +
                        PATCH_NODES(header) * (int64_t)sizeof(int32_t),
                    PAYLOAD_UNIT);
}

/* Against slices at their best. */
static bool saves_bytes(const Patcher *patcher) {
    const Patching *with = &patcher->with;
    int64_t bytes = 0;
    for (int32_t i = 0; i < patcher->count; i++)
        bytes += patch_bytes(with, patcher->patches[i].header);
    const int64_t in_slices = patcher->cover.blocks * (FORM_PLANES(with->form) * with->value_bytes + INDEX_STEP);
    return bytes / PAYLOAD_UNIT <= UINT32_MAX &&
           (patcher->packer->with.options.any_patches || (double)bytes <= most_share_of_bytes * (double)in_slices);
}

static void append_patches(const Patcher *patcher, bool boundary) {
    PackedMatrix *packed = patcher->packer->packed;
    for (PlannedPatch *patch = patcher->patches; patch < patcher->patches + patcher->count; patch++) {
        if (patch->boundary != boundary)
            continue;
        const int32_t reals = (PATCH_NODES(patch->header) + PATCH_OWN_NODES(patch->header)) * FORM_SIZE(packed->form);
        patch->header.payload = (uint32_t)(packed->payload_bytes / PAYLOAD_UNIT);
        packed->slices[packed->slice_count++] = patch->header;
        packed->payload_bytes += patch_bytes(&patcher->with, patch->header);
        packed->patch_reals = (int32_t)larger(packed->patch_reals, reals);
    }
}

static void write_patches(Patcher *patcher, Kept *payload) {
    const Packer *packer = patcher->packer;
    Engine *engine = packer->engine;
    Patching *with = &patcher->with;
    PackedMatrix *packed = packer->packed;
    if (!engine_note(engine, ALLOCATE(&engine->job->error, packed->slices, patcher->count)))
        return;
    packed->form = with->form;
    append_patches(patcher, false);
    packed->interior_slices = packed->slice_count;
    append_patches(patcher, true);
    engine_note(engine, packed_cut_layers(&engine->job->error, packed, INT64_MAX));
    engine_write(engine, with->patches, patcher->patches, patcher->count * (int64_t)sizeof *with->patches);
    with->payload = engine_keep(engine, packed->payload_bytes, payload);
    packed->payload = payload->host;
    engine_run(engine, visiting(packer, packer->nonzeros,
                                walking_rows(SETUP(write_lane, (int64_t)patcher->count * with->lanes, *with))));
}

static bool pack_cover(Packer *packer, Cover cover, Kept *payload) {
    Engine *engine = packer->engine;
    const PackOptions *options = &packer->with.options;
    Patcher patcher = {packer,
                       {.rows = packer->with.from,
                        .graph = cover.rows,
                        .form = cover.form,
                        .lanes = options->paired ? PATCH_LANES : 1,
                        .room = room_for(options, cover.form),
                        .value_bytes = packer->with.value_bytes,
                        .scale = options->scale},
                       .cover = cover};
    const Patching *with = &patcher.with;
    bool packs = cover.longest <= MAX_LONG_ROW && divide_nodes(&patcher);
    if (packs)
        plan_steps(&patcher);
    packs = packs && engine_works(engine) && saves_bytes(&patcher);
    if (packs)
        write_patches(&patcher, payload);
    ENGINE_FREE_ALL(engine, with->patch, with->begin, with->member, with->local, with->halos, with->first_item,
                    with->items, with->step, with->ends, with->patches, patcher.patches);
    return packs;
}

static bool is_large_enough(const Packer *packer, int32_t block_size) {
    const PackOptions *options = &packer->with.options;
    const int64_t nodes = packer->packed->rows / block_size;
    return options->any_patches || (nodes >= (int64_t)options->least_patches * LEAST_PATCH_NODES &&
                                    packer->nonzeros >= nodes * block_size * block_size * LEAST_ROW_BLOCKS);
}

bool packer_try_patches(Packer *packer, Kept *payload) {
    Engine *engine = packer->engine;
    const Tiling *with = &packer->with;
    bool is_stencil = false;
    if (with->options.patch_bytes == 0 || with->value_bytes == 1 || packer->nonzeros == 0 ||
        with->from.count != with->owned_columns || !is_large_enough(packer, 1) ||
        !(with->options.any_patches || sample_suits(packer, &is_stencil)))
        return false;
    const int32_t block_size = with->options.blocks ? (int32_t)larger(packer_choose_block_size(packer, true), 1) : 1;
    if (!is_large_enough(packer, block_size) || (block_size == 1 && is_stencil) ||
        (block_size < with->options.least_patch_block_size && !with->options.any_patches))
        return false;
    Cover cover =
        block_size > 1 ? packer_cover(packer, block_size, true) : (Cover){with->from, FORM_SCALAR, packer->nonzeros, 0};
    if (block_size == 1)
        cover.longest =
            (int64_t)engine_tally(engine, SETUP(find_longest_row, with->from.count, {.rows = with->from})).most;
    const bool packs = pack_cover(packer, cover, payload);
    if (block_size > 1)
        rows_free(engine, &cover.rows);
    return packs || !engine_works(engine);
}
