/* The interface between the library and a back end: a table of plain functions, the same whether the back end is
 * built in or a module that exports `lamina_backend`. Raise BACKEND_VERSION with any change here or in portable/'s
 * tables and formats.
 *
 * Work on a stream runs in order, and may run long after the call has returned. One thread at a time makes the
 * calls on a context. A CUDA or HIP device may have two contexts, and one may copy from the other's memory. */
#ifndef LAMINA_KERNELS_BACKEND_H
#define LAMINA_KERNELS_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "portable/kernel_table.h"
#include "portable/patch_format.h"
#include "setup/table.h"

enum { BACKEND_VERSION = 14, BACKEND_TEXT_SIZE = 128, BACKEND_REASON_SIZE = 512 };

typedef enum BackendResult { BACKEND_OK, BACKEND_OUT_OF_MEMORY, BACKEND_FAILED } BackendResult;

typedef struct BackendContext BackendContext;
typedef struct BackendStream BackendStream;
typedef struct BackendEvent BackendEvent;
typedef struct BackendGraph BackendGraph;

/* A place in device memory. Only the back end knows what a handle is; an absent operand has none. */
typedef struct Buffer {
    void *handle;
    int64_t offset; /* bytes */
    int64_t pitch;  /* bytes to the same place for the next right-hand side; 0 where all share it. Not for back ends. */
} Buffer;

/* Names an allocation to the other processes of its host. */
typedef struct MemoryKey {
    char bytes[64];
} MemoryKey;

typedef struct DeviceProperties {
    char name[BACKEND_TEXT_SIZE];
    char identity[BACKEND_TEXT_SIZE]; /* the same in every process that sees this device: its PCI address, if any */
    uint64_t part;          /* within one back end, tells apart the slices of a card at one address; 0 if unknown */
    int64_t memory_bytes;   /* 0 where the device works in the host's memory */
    int64_t largest_buffer; /* that can be allocated and given to a kernel; 0 for no limit */
    bool has_double;
    bool has_single;
    bool has_matrix_units; /* for the kernels and in all the precisions that Launch names */
    bool is_integrated;    /* its memory is the host's */
    bool software;         /* a CPU behind a GPU's interface, which `auto` passes over */
    int32_t compute_units;
    int32_t megahertz;
    int32_t numa_node;   /* -1 if unknown */
    int32_t group_size;  /* the most threads in a group; 1 on a CPU, whose tiles are in the plain order */
    int32_t patch_bytes; /* of local memory that a patch may take, at most MOST_PATCH_BYTES; 0 declines them */
} DeviceProperties;

typedef struct Dispatch {
    int32_t work_groups;
    int32_t group_size;
    const char *label;
} Dispatch;

typedef enum MatrixUnits { UNITS_NONE, UNITS_FULL, UNITS_TF32, UNITS_HALF, UNITS_BFLOAT16 } MatrixUnits;

typedef struct Launch {
    KernelId kernel;
    bool single; /* every real is a float; only where the device `has_single` */
    /* Only in double precision: UNITS_FULL for block_gram and block_combine, and any for block_jacobi. */
    MatrixUnits units;
    Dispatch dispatch;
    Buffer buffers[MAX_BUFFERS];
    KernelParameters parameters;
    int32_t patch_bytes; /* of local memory that its patches need */
    int64_t bytes;       /* that it moves through memory, for profiles */
} Launch;

typedef struct Backend {
    int32_t version;

    /* Neither starts a device. Where there is none, `reason` gets the cause and its cure. */
    int32_t (*count_devices)(char reason[BACKEND_REASON_SIZE]);
    void (*describe)(int32_t ordinal, DeviceProperties *properties);
    /* Optional: the free memory of a device, also without starting it; 0 if unknown. */
    int64_t (*peek_free_memory)(int32_t ordinal);

    /* NULL, with the reason, on failure. `threads` is how many of the host's it may use. */
    BackendContext *(*open)(int32_t ordinal, int32_t threads, char reason[BACKEND_REASON_SIZE]);
    void (*close)(BackendContext *context);
    const char *(*last_error)(BackendContext *context);

    int64_t (*free_memory)(BackendContext *context);
    BackendResult (*allocate)(BackendContext *context, int64_t bytes, void **handle);
    void (*release)(BackendContext *context, void *handle);
    /* Page-locks the caller's memory where it lies. `handle` lets kernels read it there. */
    BackendResult (*pin)(BackendContext *context, void *memory, int64_t bytes, void **handle);
    void (*unpin)(BackendContext *context, void *memory, void *handle);

    /* An urgent stream's work overtakes that of the others. */
    BackendResult (*create_stream)(BackendContext *context, bool urgent, BackendStream **stream);
    void (*destroy_stream)(BackendContext *context, BackendStream *stream);
    BackendResult (*finish)(BackendContext *context, BackendStream *stream);

    /* The host's side of a copy must stay as it is until the stream has passed the copy. */
    BackendResult (*upload)(BackendContext *context, BackendStream *stream, Buffer to, const void *from, int64_t bytes);
    BackendResult (*download)(BackendContext *context, BackendStream *stream, void *to, Buffer from, int64_t bytes);
    BackendResult (*launch)(BackendContext *context, BackendStream *stream, const Launch *launch);

    /* Waiting is for the latest record before the call; an event never recorded counts as passed. */
    BackendResult (*create_event)(BackendContext *context, bool timed, BackendEvent **event);
    void (*destroy_event)(BackendContext *context, BackendEvent *event);
    BackendResult (*record)(BackendContext *context, BackendStream *stream, BackendEvent *event);
    BackendResult (*stream_wait)(BackendContext *context, BackendStream *stream, BackendEvent *event);
    BackendResult (*host_wait)(BackendContext *context, BackendEvent *event);
    bool (*has_passed)(BackendContext *context, BackendEvent *event);
    double (*seconds_between)(BackendContext *context, BackendEvent *earlier, BackendEvent *later);

    /* Optional: records one stream's launches instead of running them, to replay them at less cost. */
    BackendResult (*begin_graph)(BackendContext *context, BackendStream *stream);
    BackendResult (*end_graph)(BackendContext *context, BackendStream *stream, BackendGraph **graph);
    BackendResult (*replay)(BackendContext *context, BackendStream *stream, BackendGraph *graph);
    void (*destroy_graph)(BackendContext *context, BackendGraph *graph);

    /* Optional: the kernels of setup/, which take addresses. A launch's tally is zero before it. */
    char *(*address)(Buffer buffer);
    BackendResult (*launch_setup)(BackendContext *context, BackendStream *stream, const SetupLaunch *launch);
    /* With those, on a GPU: whether they can read and write at an address of the caller's. A stream of the caller's is
     * then one of this back end's too. */
    bool (*reaches)(BackendContext *context, const void *address);

    /* Optional: memory that other processes attach and copy from. All of them detach it before release(). */
    BackendResult (*allocate_shared)(BackendContext *context, int64_t bytes, void **handle, MemoryKey *key);
    BackendResult (*attach)(BackendContext *context, const MemoryKey *key, void **handle);
    void (*detach)(BackendContext *context, void *handle);
    BackendResult (*copy)(BackendContext *context, BackendStream *stream, Buffer to, Buffer from, int64_t bytes);

    /* Optional, and for any thread: readies it for a library such as NCCL, which then takes this back end's addresses
     * and streams as the vendor's own. */
    void (*make_current)(BackendContext *context);

    /* Optional: names a stretch of the calling thread's time for the vendor's profiler. */
    void (*push_range)(const char *label);
    void (*pop_range)(void);
} Backend;

static inline Buffer buffer_at(Buffer buffer, int64_t bytes) {
    buffer.offset += bytes;
    return buffer;
}

#endif
