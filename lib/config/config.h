/* The settings in force. The table in settings.c gives each its key, its default, its range and its help. */
#ifndef LAMINA_CONFIG_CONFIG_H
#define LAMINA_CONFIG_CONFIG_H

#include "base/job.h"

#include "portable/kernel_table.h"

typedef enum Method {
    METHOD_AUTO,
    METHOD_CG,
    METHOD_PIPECG,
    METHOD_BLOCK_CG,
    METHOD_MINRES,
    METHOD_BICGSTAB,
    METHOD_GMRES,
    METHOD_LSQR,
    METHOD_DIRECT,
    METHOD_PETSC
} Method;

/* Through the PETSc module: on the host, and with a preconditioner of its own. */
static inline bool method_is_external(Method method) {
    return method == METHOD_DIRECT || method == METHOD_PETSC;
}
typedef enum PreconditionerKind {
    PC_AUTO,
    PC_NONE,
    PC_JACOBI,
    PC_BLOCK_JACOBI,
    PC_CHEBYSHEV,
    PC_ILU,
    PC_AMG
} PreconditionerKind;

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

enum { MAX_ORDINALS = 256, MAX_RESTART = 1000, MAX_STREAM_COUNT = 16, MAX_WORK_GROUPS = 1 << 20, BYTES_AUTO = -1 };

enum { PETSC_OPTIONS_SIZE = 4096, MAX_WEIGHTS = 256 };

/* Indexed by rank within the node; a single ordinal serves every rank. Empty when unset. */
typedef struct OrdinalList {
    int32_t count;
    int32_t ordinal[MAX_ORDINALS];
} OrdinalList;

typedef enum Partition { PARTITION_AUTO, PARTITION_ROWS, PARTITION_GRAPH } Partition;
typedef enum Reordering { REORDER_AUTO, REORDER_NEVER, REORDER_ALWAYS } Reordering;

/* Indexed by rank, and repeated as often as needed. Empty when unset. */
typedef struct WeightList {
    int64_t count;
    double weight[MAX_WEIGHTS];
} WeightList;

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
    Method method;
    PreconditionerKind pc;
    double rtol; /* or RTOL_AUTO */
    double atol;
    int64_t max_iterations;
    int64_t restart;
    double ilu_fill;
    int64_t chebyshev_degree;
    char petsc_options[PETSC_OPTIONS_SIZE];
    Partition partition;
    Reordering reorder;
    WeightList rank_weights;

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
    int64_t transfer_stream_count; /* 1 to MAX_STREAM_COUNT, as is the next */
    int64_t num_streams;
    bool async_execution;
    int64_t tile_size;
    TensorCores tensor_cores;
    KernelOptimizations kernel_optimizations;
    DispatchOverride dispatch[KERNEL_COUNT]; /* only at kernel_first_with_label() */
    bool enable_profiling;
} Config;

#define RTOL_AUTO LAMINA_RTOL_AUTO
#define DEFAULT_RTOL 1e-8

/* The relative residual to aim at. */
static inline double config_rtol(const Config *config) {
    return config->rtol == RTOL_AUTO ? DEFAULT_RTOL : config->rtol;
}

/* The words that users type. */
const char *method_name(Method method);
const char *preconditioner_name(PreconditionerKind kind);
const char *backend_name(BackendKind kind);
const char *device_selection_name(DeviceSelection selection);
const char *memory_strategy_name(MemoryStrategy strategy);
const char *halo_name(HaloKind kind);
const char *kernel_label(KernelId kernel);

/* Variants of one kernel stand together in the table, and share a label. */
KernelId kernel_first_with_label(KernelId kernel);

#endif
