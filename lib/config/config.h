/* The settings in force. The table in settings.c gives each its key, its default, its range and its help. */
#ifndef LAMINA_CONFIG_CONFIG_H
#define LAMINA_CONFIG_CONFIG_H

#include "base/job.h"
#include "config/setting.h"

#include "portable/kernel_table.h"

/* After BACKEND_AUTO, in the order that it tries them. */
typedef enum BackendKind {
    BACKEND_AUTO,
    BACKEND_CUDA,
    BACKEND_ROCM,
    BACKEND_VULKAN,
    BACKEND_OPENCL,
    BACKEND_METAL,
    BACKEND_AVX512,
    BACKEND_AVX2,
    BACKEND_CPU,
    BACKEND_COUNT
} BackendKind;

enum { MAX_STREAM_COUNT = 16, MAX_WORK_GROUPS = 1 << 20, PETSC_OPTIONS_SIZE = 4096 };

typedef enum Partition { PARTITION_AUTO, PARTITION_ROWS, PARTITION_GRAPH } Partition;
typedef enum Reordering { REORDER_AUTO, REORDER_NEVER, REORDER_ALWAYS } Reordering;
typedef enum ReuseKind { REUSE_AUTO, REUSE_PRECONDITIONER, REUSE_STRUCTURE, REUSE_NOTHING } ReuseKind;
typedef enum CheckPlace { CHECK_ON_HOST, CHECK_ON_DEVICE } CheckPlace;
typedef enum TileUse { TILE_USE_AUTO, TILE_USE_NEVER, TILE_USE_ALWAYS } TileUse;

typedef enum DeviceSelection {
    SELECT_AUTO,
    SELECT_FIRST,
    SELECT_ROUND_ROBIN,
    SELECT_MOST_MEMORY,
    SELECT_HIGHEST_COMPUTE,
    SELECT_ORDINAL
} DeviceSelection;

typedef enum MemoryStrategy {
    MEMORY_ADAPTIVE,
    MEMORY_CONSERVATIVE,
    MEMORY_AGGRESSIVE,
    MEMORY_STREAMING,
    MEMORY_UNIFIED,
    MEMORY_POOL
} MemoryStrategy;

typedef enum Precision { PRECISION_AUTO, PRECISION_DOUBLE, PRECISION_MIXED } Precision;

typedef enum HaloKind { HALO_AUTO, HALO_STAGED, HALO_IPC, HALO_NCCL, HALO_GPU_MPI } HaloKind;

typedef enum TensorPrecision { TENSOR_AUTO, TENSOR_FULL, TENSOR_TF32, TENSOR_HALF, TENSOR_BFLOAT16 } TensorPrecision;

typedef struct TensorCores {
    bool enabled;
    TensorPrecision precision;
} TensorCores;

typedef struct KernelOptimizations {
    bool vectorized_loads;
    bool loop_unrolling;
    bool shared_memory_tiling;
    bool index_compression;
    bool value_compression;
    bool fusion;
    bool graphs;
} KernelOptimizations;

/* 0 keeps the kernel's own choice. */
typedef struct DispatchOverride {
    int64_t work_groups; /* up to MAX_WORK_GROUPS */
    int64_t group_size;  /* a multiple of 32, up to MAX_GROUP_SIZE */
} DispatchOverride;

/* Plain data: assignment copies it. */
typedef struct lamina_config {
    OpSpec tree; /* without `method` or `pc` where `auto` is to choose it */
    double rtol; /* or RTOL_AUTO */
    double atol;
    int64_t max_iterations;
    char petsc_options[PETSC_OPTIONS_SIZE];
    Partition partition;
    Reordering reorder;
    bool eliminate_constraints;
    WeightList rank_weights;
    ReuseKind reuse;
    CheckPlace check;

    bool enabled;
    BackendKind backend;
    DeviceSelection device_selection;
    OrdinalList device_ordinal;
    bool auto_fallback;
    bool allow_cpu_fallback;
    int64_t min_problem_size;
    Precision precision;
    HaloKind halo;
    MemoryStrategy memory_strategy;
    int64_t hot_tier_bytes; /* or BYTES_AUTO */
    bool layer_streaming;
    int64_t pinned_host_bytes; /* or BYTES_AUTO */
    bool prefer_direct_host_dma;
    int64_t pinned_staging_threshold_bytes;
    int64_t transfer_stream_count; /* 1 to MAX_STREAM_COUNT */
    int64_t num_streams;           /* 1 to MAX_STREAM_COUNT */
    bool async_execution;
    int64_t tile_size;
    TileUse block_tiles;
    TileUse symmetric_tiles;
    TensorCores tensor_cores;
    KernelOptimizations kernel_optimizations;
    DispatchOverride dispatch[KERNEL_COUNT]; /* only at kernel_first_with_label() */
    bool enable_profiling;
} Config;

#define RTOL_AUTO NUMBER_AUTO
#define DEFAULT_RTOL 1e-8

/* Whether the settings let so many bytes of a matrix stay on a GPU. */
static inline bool config_lets_matrix_reside(const Config *config, int64_t bytes) {
    return config->memory_strategy != MEMORY_UNIFIED && config->memory_strategy != MEMORY_STREAMING &&
           (config->hot_tier_bytes == BYTES_AUTO || bytes <= config->hot_tier_bytes);
}

/* The relative residual to aim at. */
static inline double config_rtol(const Config *config) {
    return config->rtol == RTOL_AUTO ? DEFAULT_RTOL : config->rtol;
}

Config config_defaults(void);
bool config_equal(const Config *one, const Config *other);

/* Replaces all the settings with one of LAMINA_PRESETS. */
Status config_preset(Config *config, const char *name, Error *error);

/* Sets one key from text as a user would type it. On failure the settings are unchanged. */
Status config_set(Config *config, const char *key, const char *text, Error *error);

/* Applies the LAMINA_* variables, all or none. */
Status config_read_environment(Config *config, Error *error);

/* Refuses settings that contradict one another. */
Status config_check(const Config *config, Error *error);

/* Collective: config_check() on every rank, and a refusal where ranks differ in a setting of the solver, which would
 * leave them waiting for one another. Each may choose its own device. */
Status config_agree(Job *job, const Config *config);

/* A JSON object of all the settings or the basic ones, which the caller frees, or NULL without memory. */
char *config_to_json(const Config *config, bool basic);

/* Applies a JSON object, all or none. A message begins with `source`. */
Status config_from_json(Config *config, const char *source, const char *text, size_t length, Error *error);

/* Collective: config_from_json() on a file, or nothing where `path` is NULL. Rank 0 reads for all that name its file,
 * which may therefore be a pipe, or lie on its host alone. */
Status config_load(Job *job, Config *config, const char *path);

/* The words that users type. */
const char *backend_name(BackendKind kind);
const char *device_selection_name(DeviceSelection selection);
const char *halo_name(HaloKind kind);
const char *kernel_label(KernelId kernel);

/* Variants of one kernel stand together in the table, and share a label. */
KernelId kernel_first_with_label(KernelId kernel);

#endif
