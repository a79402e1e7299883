/* Where a rank's set-up kernels run: its own device if that has them, or else the host's threads.
 *
 * The first local failure sticks. Arrays are then NULL, kernels and copies do nothing, and engine_agree() tells every
 * rank before the next message. So the steps in between need no checks, except round the host's own work on an array.
 * Closing the engine frees every array that is left. */
#ifndef LAMINA_DEVICE_ENGINE_H
#define LAMINA_DEVICE_ENGINE_H

#include "device/arena.h"
#include "device/device.h"

typedef struct Engine {
    Job *job;
    Device *target; /* the solver's, or `host` where there is none */
    Device *device; /* the target, or `host` */
    Device host;
    Config defaults; /* for `host`, where there is no solver */
    Arena arena;
    Arena host_arena;
    Tally *tallies;        /* which are cleared together */
    int32_t clear_tallies; /* the first so many are */
    Status status;
    Error failure;
} Engine;

/* Bytes that outlast the engine: on the target where that is the engine's GPU, and else on the host. */
typedef struct Kept {
    void *host;
    Allocation on_device;
    int64_t bytes;
} Kept;

/* Local. `entries` are this rank's, from which it sizes its allocations. */
void engine_open(Engine *engine, Job *job, Device *target, bool on_target, int64_t entries);
/* Local: on the host's threads, with no solver. */
void engine_open_host(Engine *engine, Job *job);
void engine_close(Engine *engine);
/* Local: closes it, and returns its first failure, with that message. */
Status engine_end(Engine *engine);

/* Whether set-up kernels can run on this GPU, and keep their results there. A pool is its only allocation. */
static inline bool engine_runs_on_gpu(const Device *device) {
    return !device_is_host(device) && device->backend->launch_setup != NULL && device->properties.has_double &&
           device->config->memory_strategy != MEMORY_POOL;
}

static inline bool engine_is_host(const Engine *engine) {
    return device_is_host(engine->device);
}

/* Notes a local step's status. Returns whether all has gone well so far. */
bool engine_note(Engine *engine, Status status);

static inline bool engine_works(Engine *engine) {
    return engine_note(engine, LAMINA_OK);
}

/* Collective. */
Status engine_agree(Engine *engine);

void *engine_allocate(Engine *engine, Arena *arena, int64_t count, size_t item_bytes);
/* An array of either kind. Any other address is left alone. */
void engine_free(Engine *engine, const void *array);
/* Returns its address. */
void *engine_keep(Engine *engine, int64_t bytes, Kept *kept);

#define ENGINE_FREE_ALL(engine, ...)                                                                                   \
    do {                                                                                                               \
        const void *const arrays_[] = {__VA_ARGS__};                                                                   \
        for (size_t i_ = 0; i_ < sizeof arrays_ / sizeof *arrays_; i_++)                                               \
            engine_free(engine, arrays_[i_]);                                                                          \
    } while (0)
#define NEW_ARRAY(engine, array, count) ((array) = engine_allocate(engine, &(engine)->arena, count, sizeof *(array)))
#define NEW_HOST_ARRAY(engine, array, count)                                                                           \
    ((array) = engine_allocate(engine, &(engine)->host_arena, count, sizeof *(array)))

void engine_write(Engine *engine, void *to, const void *from, int64_t bytes);
void engine_read(Engine *engine, void *to, const void *from, int64_t bytes);
/* A new array with the host's `count` items, and the reverse. */
void *engine_upload(Engine *engine, const void *from, int64_t count, size_t item_bytes);
void *engine_download(Engine *engine, const void *from, int64_t count, size_t item_bytes);
/* An upload that is only read: on the host, the very array. */
void *engine_borrow(Engine *engine, const void *from, int64_t count, size_t item_bytes);

/* Completes the launch's shape and runs it. `lanes` is a wish, and 0 stands for 1. */
void engine_run(Engine *engine, SetupLaunch launch);
/* The same, waiting for its tally. */
Tally engine_tally(Engine *engine, SetupLaunch launch);

#define SETUP(function, count, ...)                                                                                    \
    ((SetupLaunch){.kernel = SETUP_##function, .items = (count), .arguments.function = __VA_ARGS__})

static inline SetupLaunch in_teams(SetupLaunch launch, int64_t tasks) {
    for (launch.lanes = 1; launch.lanes < smaller(tasks, MAX_LANES);)
        launch.lanes *= 2;
    return launch;
}

static inline SetupLaunch walking_rows(SetupLaunch launch) {
    launch.walks_several_rows = true;
    return launch;
}

/* For a few long items. The whole of a GPU's local memory may then be one team's scratch. */
static inline SetupLaunch in_groups(SetupLaunch launch) {
    launch.lanes = SETUP_GROUP_SIZE;
    return launch;
}

/* `bytes` is a multiple of four. */
void engine_clear(Engine *engine, void *array, int64_t bytes);

/* to[i] = from[index[i]], or from[i] without an index, for items of whole words. */
void engine_gather(Engine *engine, void *to, const void *from, const int32_t *index, int64_t count, size_t item_bytes);

/* Replaces `count` numbers by the sums of those before them, and returns the total, which it stores after them. */
int64_t engine_scan(Engine *engine, int64_t *items, int64_t count);

#endif
