#include "config/settings.h"

#include "base/text.h"
#include "config/schema.h"

#include <float.h>
#include <pthread.h>
#include <string.h>

#define PARTITIONS(WORD) WORD(PARTITION_AUTO, "auto") WORD(PARTITION_ROWS, "rows") WORD(PARTITION_GRAPH, "graph")
#define REORDERINGS(WORD) WORD(REORDER_AUTO, "auto") WORD(REORDER_NEVER, "never") WORD(REORDER_ALWAYS, "always")
#define TILE_USES(WORD) WORD(TILE_USE_AUTO, "auto") WORD(TILE_USE_NEVER, "never") WORD(TILE_USE_ALWAYS, "always")
#define BACKENDS(WORD)                                                                                                 \
    WORD(BACKEND_AUTO, "auto")                                                                                         \
    WORD(BACKEND_CUDA, "cuda")                                                                                         \
    WORD(BACKEND_ROCM, "rocm")                                                                                         \
    WORD(BACKEND_VULKAN, "vulkan")                                                                                     \
    WORD(BACKEND_OPENCL, "opencl")                                                                                     \
    WORD(BACKEND_METAL, "metal")                                                                                       \
    WORD(BACKEND_AVX512, "avx512")                                                                                     \
    WORD(BACKEND_AVX2, "avx2")                                                                                         \
    WORD(BACKEND_CPU, "cpu")
#define REUSES(WORD)                                                                                                   \
    WORD(REUSE_AUTO, "auto")                                                                                           \
    WORD(REUSE_PRECONDITIONER, "preconditioner") WORD(REUSE_STRUCTURE, "structure") WORD(REUSE_NOTHING, "none")
#define CHECKS(WORD) WORD(CHECK_ON_HOST, "host") WORD(CHECK_ON_DEVICE, "device")
#define SELECTIONS(WORD)                                                                                               \
    WORD(SELECT_AUTO, "auto")                                                                                          \
    WORD(SELECT_FIRST, "first")                                                                                        \
    WORD(SELECT_ROUND_ROBIN, "round-robin")                                                                            \
    WORD(SELECT_MOST_MEMORY, "most-memory")                                                                            \
    WORD(SELECT_HIGHEST_COMPUTE, "highest-compute")                                                                    \
    WORD(SELECT_ORDINAL, "ordinal")
#define STRATEGIES(WORD)                                                                                               \
    WORD(MEMORY_ADAPTIVE, "adaptive")                                                                                  \
    WORD(MEMORY_CONSERVATIVE, "conservative")                                                                          \
    WORD(MEMORY_AGGRESSIVE, "aggressive")                                                                              \
    WORD(MEMORY_STREAMING, "streaming")                                                                                \
    WORD(MEMORY_UNIFIED, "unified")                                                                                    \
    WORD(MEMORY_POOL, "pool")
#define PRECISIONS(WORD) WORD(PRECISION_AUTO, "auto") WORD(PRECISION_DOUBLE, "double") WORD(PRECISION_MIXED, "mixed")
#define HALOS(WORD)                                                                                                    \
    WORD(HALO_AUTO, "auto")                                                                                            \
    WORD(HALO_STAGED, "staged") WORD(HALO_IPC, "ipc") WORD(HALO_NCCL, "nccl") WORD(HALO_GPU_MPI, "gpu-mpi")
#define TENSOR_PRECISIONS(WORD)                                                                                        \
    WORD(TENSOR_AUTO, "auto")                                                                                          \
    WORD(TENSOR_FULL, "full")                                                                                          \
    WORD(TENSOR_TF32, "tf32")                                                                                          \
    WORD(TENSOR_HALF, "half")                                                                                          \
    WORD(TENSOR_BFLOAT16, "bfloat16")

/* Each list above becomes an array for the parser and "a|b|c" for the help. */
#define AS_ELEMENT(value, word) [value] = (word),
#define AS_ALTERNATIVE(value, word) "|" word

static const char *const partitions[] = {PARTITIONS(AS_ELEMENT) NULL};
static const char *const reorderings[] = {REORDERINGS(AS_ELEMENT) NULL};
static const char *const reuses[] = {REUSES(AS_ELEMENT) NULL};
static const char *const checks[] = {CHECKS(AS_ELEMENT) NULL};
static const char *const tile_uses[] = {TILE_USES(AS_ELEMENT) NULL};
static const char *const backends[] = {BACKENDS(AS_ELEMENT) NULL};
static const char *const selections[] = {SELECTIONS(AS_ELEMENT) NULL};
static const char *const strategies[] = {STRATEGIES(AS_ELEMENT) NULL};
static const char *const precisions[] = {PRECISIONS(AS_ELEMENT) NULL};
static const char *const halos[] = {HALOS(AS_ELEMENT) NULL};
static const char *const tensor_precisions[] = {TENSOR_PRECISIONS(AS_ELEMENT) NULL};

#define MEMBER(member) .offset = offsetof(Config, member), .size = sizeof(((Config *)0)->member)
#define KEY(member) .key = #member, MEMBER(member)
#define BASIC_KEY(member) KEY(member), .basic = true
#define SHARED_KEY(member) KEY(member), .shared = true
#define BOOLEAN .type = &boolean_type, .values = "true|false"
#define CHOICE(array, LIST) .type = &choice_type, .words = (array), .values = &LIST(AS_ALTERNATIVE)[1]
#define TEXT .type = &text_type, .values = "TEXT"
#define ORDINALS .type = &ordinals_type, .values = "N[,N...]"
#define BYTES .type = &bytes_type, .values = "BYTES", .high = LARGEST_COUNT
#define BYTES_OR_AUTO .type = &bytes_type, .values = "BYTES|auto", .low = BYTES_AUTO, .high = LARGEST_COUNT

/* Below 2^53, so that every reader of JSON holds each whole number exactly. */
#define LARGEST_COUNT 1e15

_Static_assert(sizeof(Partition) == sizeof(int), "a choice is stored as an int");

/* The registry fills these in. */
static char methods[2 * LAMINA_NAME_SIZE] = "auto", preconditioners[2 * LAMINA_NAME_SIZE] = "auto";
static char inner_methods[2 * LAMINA_NAME_SIZE] = "none", inner_preconditioners[2 * LAMINA_NAME_SIZE];

static const Setting inner_table[] = {
    {.key = "method", ONE_OF(inner_methods), .initial = "none", .help = "an inner iteration, around the child's pc"},
    {.key = "pc", ONE_OF(inner_preconditioners), .initial = "", .help = "the child's preconditioner"}};

static const Setting solver_table[] = {
    {.key = "method",
     ONE_OF(methods),
     .initial = "auto",
     .help = "auto looks at the matrix, and switches where that pays"},
    {.key = "pc", ONE_OF(preconditioners), .initial = "auto", .help = "the preconditioner"},
    {SHARED_KEY(rtol), REAL_OR_AUTO(0, 1), .help = "relative residual; auto is 1e-8, or as near as rounding allows"},
    {SHARED_KEY(atol), REAL(0, DBL_MAX), .initial = "0",
     .help = "a residual of this norm is small enough, whatever rtol asks"},
    {SHARED_KEY(max_iterations), INTEGER(0, LARGEST_COUNT), .initial = "100000",
     .help = "give up after this many iterations"},
};

static const Setting table[] = {
    {SHARED_KEY(petsc_options), TEXT, .initial = "unset", .help = "for --method petsc; also the words after --"},
    {SHARED_KEY(partition), CHOICE(partitions, PARTITIONS), .initial = "auto",
     .help = "rows: in the file's order; graph: by PT-Scotch, for less halo"},
    {SHARED_KEY(reorder), CHOICE(reorderings, REORDERINGS), .initial = "auto",
     .help = "renumber each rank's rows so that neighbours lie close"},
    {SHARED_KEY(eliminate_constraints), BOOLEAN, .initial = "true",
     .help = "take identity, penalty and multiplier rows out before iterating"},
    {SHARED_KEY(rank_weights), .type = &weights_type, .values = "X[,X...]", .low = 1e-3, .high = 1e6,
     .initial = "unset", .help = "each rank's share of the nonzeros; bench suggests them"},
    {SHARED_KEY(reuse), CHOICE(reuses, REUSES), .initial = "auto",
     .help = "library: what new values keep of the preconditioner"},
    {SHARED_KEY(check), CHOICE(checks, CHECKS), .initial = "host",
     .help = "library: where an x in device memory is checked"},

    {BASIC_KEY(enabled), BOOLEAN, .initial = "true", .help = "false: touch no GPU"},
    {BASIC_KEY(backend), CHOICE(backends, BACKENDS), .initial = "auto",
     .help = "auto takes the first usable one; a named one is required"},
    {KEY(device_selection), CHOICE(selections, SELECTIONS), .initial = "auto", .help = "how each rank picks its GPU"},
    {BASIC_KEY(device_ordinal), ORDINALS, .initial = "unset", .help = "the GPU to use, or one for each rank of a node"},
    {BASIC_KEY(auto_fallback), BOOLEAN, .initial = "true",
     .help = "under auto, take the next choice when a device fails"},
    {KEY(allow_cpu_fallback), BOOLEAN, .initial = "true", .help = "false: fail instead of running on the CPU"},
    {KEY(min_problem_size), INTEGER(0, LARGEST_COUNT), .initial = "160000",
     .help = "under auto, fewer rows than this stay on the CPU"},
    {KEY(precision), CHOICE(precisions, PRECISIONS), .initial = "auto",
     .help = "mixed: a GPU iterates in single precision, to the same test"},
    {SHARED_KEY(halo), CHOICE(halos, HALOS), .initial = "auto",
     .help = "how halos travel between GPUs; a named path is required"},

    {BASIC_KEY(memory_strategy), CHOICE(strategies, STRATEGIES), .initial = "adaptive",
     .help = "how device memory is used"},
    {KEY(hot_tier_bytes), BYTES_OR_AUTO, .initial = "auto", .help = "cap per rank on layers that stay on the device"},
    {KEY(layer_streaming), BOOLEAN, .initial = "true", .help = "false: a matrix that does not fit is an error"},
    {KEY(pinned_host_bytes), BYTES_OR_AUTO, .initial = "auto", .help = "cap per rank on page-locked memory"},
    {KEY(prefer_direct_host_dma), BOOLEAN, .initial = "true", .help = "pin streamed layers where they lie"},
    {KEY(pinned_staging_threshold_bytes), BYTES, .initial = "2MiB",
     .help = "unpinned copies from this size use the pinned ring"},
    {KEY(transfer_stream_count), INTEGER(1, MAX_STREAM_COUNT), .initial = "4", .help = "copy streams"},
    {KEY(num_streams), INTEGER(1, MAX_STREAM_COUNT), .initial = "4", .help = "compute streams"},
    {KEY(async_execution), BOOLEAN, .initial = "true", .help = "false: wait after every operation"},

    {KEY(tile_size), MULTIPLE(64, 64, 2048), .initial = "256", .help = "rows in a tile, the work of one group"},
    {KEY(block_tiles), CHOICE(tile_uses, TILE_USES), .initial = "auto",
     .help = "one index for a node's block or a complex number, where that saves bytes"},
    {KEY(symmetric_tiles), CHOICE(tile_uses, TILE_USES), .initial = "auto",
     .help = "store a symmetric pair once, where that is faster"},
    {KEY(tensor_cores.enabled), BOOLEAN, .initial = "true", .help = "matrix units, for several right-hand sides"},
    {KEY(tensor_cores.precision), CHOICE(tensor_precisions, TENSOR_PRECISIONS), .initial = "auto",
     .help = "less than full only inside block-jacobi"},
    {KEY(kernel_optimizations.vectorized_loads), BOOLEAN, .initial = "true", .help = "load several values at once"},
    {KEY(kernel_optimizations.loop_unrolling), BOOLEAN, .initial = "true", .help = "unroll the loop over a row"},
    {KEY(kernel_optimizations.shared_memory_tiling), BOOLEAN, .initial = "true",
     .help = "keep tables in a group's shared memory"},
    {KEY(kernel_optimizations.index_compression), BOOLEAN, .initial = "true",
     .help = "store column indices in fewer bytes"},
    {KEY(kernel_optimizations.value_compression), BOOLEAN, .initial = "true",
     .help = "store values in fewer bytes where no bit is lost, and multigrid's as floats"},
    {KEY(kernel_optimizations.fusion), BOOLEAN, .initial = "true",
     .help = "form dot products and smoothing steps inside the SpMV"},
    {KEY(kernel_optimizations.graphs), BOOLEAN, .initial = "true", .help = "replay GPU launches from a recorded graph"},
    {KEY(dispatch), .type = &dispatch_type, .values = "JSON", .initial = "{}",
     .help = "launch sizes; also --dispatch.LABEL.work-groups N and .group-size N"},
    {KEY(enable_profiling), BOOLEAN, .initial = "false", .help = "print time and bytes per kernel, copy and exchange"},
};

#define DISPATCH_KEY(kernel, label, member)                                                                            \
    .key = "dispatch." label "." #member, MEMBER(dispatch[kernel].member), .detail = true, .initial = "0"
#define DISPATCH_ROWS(kernel, function, label)                                                                         \
    {{DISPATCH_KEY(kernel, label, work_groups), INTEGER(0, MAX_WORK_GROUPS), .help = "groups in a launch"},            \
     {DISPATCH_KEY(kernel, label, group_size), MULTIPLE(32, 0, MAX_GROUP_SIZE), .help = "threads in a group"}},

enum { ROWS_PER_LABEL = 2 };
static const Setting dispatch_rows[KERNEL_COUNT][ROWS_PER_LABEL] = {KERNEL_TABLE(DISPATCH_ROWS)};

enum { MOST_ROWS = 256 };

typedef struct SettingList {
    const Setting *at[MOST_ROWS];
    size_t count;
} SettingList;

static SettingList top_rows, nested_rows;

static void add_rows(SettingList *rows, const Setting *first, size_t count) {
    for (const Setting *row = first; row < first + count; row++) {
        bool is_new = true; /* types may share one */
        for (size_t i = 0; i < rows->count; i++)
            is_new = is_new && rows->at[i] != row;
        if (is_new && rows->count < MOST_ROWS)
            rows->at[rows->count++] = row;
    }
}

static void list_rows(void) {
    schema_list_names(ROLE_METHOD, methods, sizeof methods);
    schema_list_names(ROLE_METHOD, inner_methods, sizeof inner_methods);
    schema_list_names(ROLE_PC, preconditioners, sizeof preconditioners);
    schema_list_names(ROLE_PC | ROLE_COARSE, inner_preconditioners, sizeof inner_preconditioners);
    add_rows(&top_rows, solver_table, COUNT_OF(solver_table));
    add_rows(&nested_rows, inner_table, COUNT_OF(inner_table));
    for (size_t i = 0; registry_schema(i) != NULL; i++) {
        for (const Setting *const *row = registry_schema(i)->settings; row != NULL && *row != NULL; row++) {
            add_rows(&top_rows, *row, !(*row)->only_nested);
            add_rows(&nested_rows, *row, 1);
        }
    }
    add_rows(&top_rows, table, COUNT_OF(table));
    for (KernelId kernel = 0; kernel < KERNEL_COUNT; kernel++)
        add_rows(&top_rows, dispatch_rows[kernel], kernel_first_with_label(kernel) == kernel ? ROWS_PER_LABEL : 0);
}

static const Setting *row_at(const SettingList *rows, size_t index) {
    static pthread_once_t listed = PTHREAD_ONCE_INIT;
    (void)pthread_once(&listed, list_rows);
    return index < rows->count ? rows->at[index] : NULL;
}

const Setting *setting_at(size_t index) {
    return row_at(&top_rows, index);
}

const Setting *nested_setting_at(size_t index) {
    return row_at(&nested_rows, index);
}

const char *backend_name(BackendKind kind) {
    return backends[kind];
}

const char *device_selection_name(DeviceSelection selection) {
    return selections[selection];
}

const char *halo_name(HaloKind kind) {
    return halos[kind];
}
