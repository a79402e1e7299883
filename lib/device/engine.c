#include "device/engine.h"

#include "base/memory.h"
#include "device/profile.h"

enum { TALLIES = 64 };

/* The engine has its job, target and device. */
static void start(Engine *engine, const Config *config, int64_t entries) {
    enum { SLAB_BYTES_PER_ENTRY = 16, LEAST_SLAB = 1 << 20 };
    engine->arena.device = engine->device;
    engine->host_arena.device = &engine->host;
    engine_note(engine, device_open_host(engine->job, config, &engine->host));
    if (!engine_is_host(engine))
        engine->arena.slab_bytes =
            smaller(LEAST_SLAB + SLAB_BYTES_PER_ENTRY * entries, usage_left(&engine->device->memory) / 4 + 1);
    NEW_ARRAY(engine, engine->tallies, TALLIES);
}

void engine_open(Engine *engine, Job *job, Device *target, bool on_target, int64_t entries) {
    *engine = (Engine){.job = job, .target = target, .device = on_target ? target : &engine->host};
    start(engine, target->config, entries);
}

void engine_open_host(Engine *engine, Job *job) {
    *engine = (Engine){.job = job, .target = &engine->host, .device = &engine->host, .defaults = config_defaults()};
    start(engine, &engine->defaults, 0);
}

void engine_close(Engine *engine) {
    arena_destroy(&engine->arena);
    arena_destroy(&engine->host_arena);
    device_close(&engine->host);
}

Status engine_end(Engine *engine) {
    if (!engine_works(engine))
        engine->job->error = engine->failure;
    engine_close(engine);
    return engine->status;
}

bool engine_note(Engine *engine, Status status) {
    if (engine->status == LAMINA_OK) {
        engine->status = status != LAMINA_OK ? status : device_status(engine->device);
        if (engine->status != LAMINA_OK)
            engine->failure = engine->job->error;
    }
    return engine->status == LAMINA_OK;
}

Status engine_agree(Engine *engine) {
    if (!engine_works(engine))
        engine->job->error = engine->failure;
    const Status status = job_agree(engine->job, engine->status);
    engine_note(engine, status);
    return status;
}

void *engine_allocate(Engine *engine, Arena *arena, int64_t count, size_t item_bytes) {
    void *array = NULL;
    if (engine_works(engine))
        engine_note(engine, arena_allocate(arena, count * (int64_t)item_bytes, &array));
    return array;
}

void engine_free(Engine *engine, const void *array) {
    arena_free(&engine->arena, array);
    arena_free(&engine->host_arena, array);
}

void *engine_keep(Engine *engine, int64_t bytes, Kept *kept) {
    Device *device = engine->device;
    kept->bytes = bytes;
    if (!engine_works(engine))
        return NULL;
    if (engine_is_host(engine)) {
        kept->host = memory_allocate_pages(&engine->job->error, bytes);
        engine_note(engine, kept->host != NULL ? LAMINA_OK : LAMINA_UNAVAILABLE);
        return kept->host;
    }
    if (allocation_bytes(bytes) > usage_left(&device->memory))
        arena_trim(&engine->arena);
    if (!engine_note(engine, device_allocate(device, bytes, &kept->on_device)))
        return NULL;
    return device->backend->address(kept->on_device.buffer);
}

void engine_write(Engine *engine, void *to, const void *from, int64_t bytes) {
    if (bytes == 0 || !engine_works(engine))
        return;
    if (engine_is_host(engine))
        memory_copy(to, from, bytes, engine->job->threads);
    else
        device_send(engine->device, arena_buffer(&engine->arena, to), from, bytes);
}

void engine_read(Engine *engine, void *to, const void *from, int64_t bytes) {
    if (bytes == 0 || !engine_works(engine))
        return;
    if (engine_is_host(engine))
        memory_copy(to, from, bytes, engine->job->threads);
    else
        device_read(engine->device, to, arena_buffer(&engine->arena, from), bytes);
}

void *engine_upload(Engine *engine, const void *from, int64_t count, size_t item_bytes) {
    void *array = engine_allocate(engine, &engine->arena, count, item_bytes);
    engine_write(engine, array, from, count * (int64_t)item_bytes);
    return array;
}

void *engine_borrow(Engine *engine, const void *from, int64_t count, size_t item_bytes) {
    return engine_is_host(engine) ? (void *)from : engine_upload(engine, from, count, item_bytes);
}

void *engine_download(Engine *engine, const void *from, int64_t count, size_t item_bytes) {
    void *array = engine_allocate(engine, &engine->host_arena, count, item_bytes);
    engine_read(engine, array, from, count * (int64_t)item_bytes);
    return array;
}

static bool fits_local_memory(const SetupLaunch *launch) {
    return SETUP_GROUP_SIZE / launch->lanes * launch->scratch_bytes <= SETUP_LOCAL_BYTES;
}

/* Threads that each walk a row of their own come in one sparse wave, which sweeps the items in order and keeps those
 * rows in the nearest cache. Teams come in several waves, which evens out their work, unless each has its scratch in
 * global memory. */
static int64_t threads_a_unit(const SetupLaunch *launch) {
    enum { IN_ONE_WAVE = 2048, WAVES = 8, WITH_A_ROW = 768, WITH_SEVERAL_ROWS = 512 };
    if (launch->lanes == 1 && launch->scratch_bytes == 0)
        return launch->walks_several_rows ? WITH_SEVERAL_ROWS : WITH_A_ROW;
    return launch->lanes > 1 && fits_local_memory(launch) ? WAVES * IN_ONE_WAVE : IN_ONE_WAVE;
}

static void choose_teams(const Engine *engine, SetupLaunch *launch) {
    enum { LEAST_SHARED_WORK = 2048, MOST_SCRATCH = 256 << 20, TWO_CACHE_LINES = 128 };
    const DeviceProperties *properties = &engine->device->properties;
    const int64_t most = larger(MOST_SCRATCH / larger(launch->scratch_bytes, 1), 1);
    launch->lanes = (int32_t)larger(launch->lanes, 1);
    if (properties->group_size == 1) {
        launch->teams =
            launch->items * launch->lanes < LEAST_SHARED_WORK ? 1 : (int32_t)smaller(engine->job->threads, most);
        launch->lanes = 1;
        launch->scratch_bytes = round_up(launch->scratch_bytes, TWO_CACHE_LINES);
        return;
    }
    const int64_t wanted = properties->compute_units * threads_a_unit(launch) / launch->lanes;
    launch->teams = (int32_t)round_up(smaller(smaller(launch->items, wanted), most), SETUP_GROUP_SIZE / launch->lanes);
}

void engine_run(Engine *engine, SetupLaunch launch) {
    Device *device = engine->device;
    if (launch.items == 0)
        return;
    choose_teams(engine, &launch);
    const bool is_local = device->properties.group_size > 1 && fits_local_memory(&launch);
    if (launch.scratch_bytes > 0 && !is_local)
        NEW_ARRAY(engine, launch.scratch, launch.teams * launch.scratch_bytes);
    BackendStream *stream = device_stream(device, STREAM_MAIN);
    if (!engine_works(engine))
        return;
    profile_begin(device, STREAM_MAIN, LABEL_MULTIGRID_SETUP);
    device_check(device, device->backend->launch_setup(device->context, stream, &launch), "launch a kernel");
    device_issued(device, STREAM_MAIN, 0);
    if (launch.scratch != NULL)
        engine_free(engine, launch.scratch);
}

Tally engine_tally(Engine *engine, SetupLaunch launch) {
    Tally tally = {0, 0};
    if (!engine_works(engine))
        return tally;
    if (engine->clear_tallies == 0) {
        engine_clear(engine, engine->tallies, TALLIES * (int64_t)sizeof tally);
        engine->clear_tallies = TALLIES;
    }
    launch.tally = engine->tallies + --engine->clear_tallies;
    engine_run(engine, launch);
    engine_read(engine, &tally, launch.tally, sizeof tally);
    return engine_works(engine) ? tally : (Tally){0, 0};
}

void engine_clear(Engine *engine, void *array, int64_t bytes) {
    engine_run(engine, SETUP(clear_words, bytes / (int64_t)sizeof(uint32_t), {.to = array}));
}

void engine_gather(Engine *engine, void *to, const void *from, const int32_t *index, int64_t count, size_t item_bytes) {
    engine_run(engine, SETUP(gather_words, count, {to, from, index, (int32_t)(item_bytes / sizeof(uint32_t))}));
}

/* The sums of the chunks are scanned likewise, tier upon tier, until one chunk holds them all. */
int64_t engine_scan(Engine *engine, int64_t *items, int64_t count) {
    enum { MOST_TIERS = 8 };
    Scan tiers[MOST_TIERS] = {{.count = count}};
    tiers[0].items = items;
    int32_t top = 0;
    for (; tiers[top].count > SCAN_CHUNK; top++) {
        const int64_t chunks = divide_up(tiers[top].count, SCAN_CHUNK);
        tiers[top + 1] = (Scan){.items = NEW_ARRAY(engine, tiers[top].chunks, chunks + 1), .count = chunks};
        engine_run(engine, SETUP(sum_chunks, chunks, tiers[top]));
    }
    for (; top >= 0; top--) {
        engine_run(engine, SETUP(scan_chunks, larger(divide_up(tiers[top].count, SCAN_CHUNK), 1), tiers[top]));
        engine_free(engine, tiers[top].chunks);
    }
    int64_t total = 0;
    if (engine_works(engine))
        engine_read(engine, &total, items + count, sizeof total);
    return engine_works(engine) ? total : 0;
}
