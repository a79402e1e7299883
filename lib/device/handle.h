/* One rank's open device: its state, streams, events and graphs.
 *
 * Asynchronous work cannot report a failure where it is issued, so these calls return nothing. The first failure
 * sticks, later calls do nothing, and device_status() tells of it where the ranks next agree. */
#ifndef LAMINA_DEVICE_HANDLE_H
#define LAMINA_DEVICE_HANDLE_H

#include "base/job.h"
#include "device/registry.h"

/* Bytes held now, the most that ever were, and the most that may be. */
typedef struct Usage {
    int64_t bytes;
    int64_t peak;
    int64_t cap;
} Usage;

static inline int64_t usage_left(const Usage *usage) {
    return usage->cap - usage->bytes;
}

typedef struct Pool {
    void *handle;
    int64_t bytes;
    int64_t used;
} Pool;

typedef enum StreamId {
    STREAM_MAIN,
    STREAM_HALO,
    STREAM_COMPUTE,                                      /* the first of those that multiply streamed layers */
    STREAM_TRANSFER = STREAM_COMPUTE + MAX_STREAM_COUNT, /* the first of those that upload them */
    MAX_STREAMS = STREAM_TRANSFER + MAX_STREAM_COUNT
} StreamId;

typedef struct EarlyUpload EarlyUpload;
typedef struct Profile Profile;
typedef struct Staging Staging;
typedef struct Transport Transport;

typedef struct Device {
    Job *job;
    const Config *config;
    BackendKind kind;
    int32_t ordinal;
    const Backend *backend;
    BackendContext *context; /* NULL unless open */
    DeviceProperties properties;
    bool single;                         /* its reals are floats */
    char title[2 * BACKEND_TEXT_SIZE];   /* for messages */
    BackendStream *streams[MAX_STREAMS]; /* made on first use */
    Usage memory;
    Usage pinned;
    Pool pool;
    Staging *ring;            /* NULL until a large copy repays it */
    const EarlyUpload *early; /* only while the matrix of a file is uploaded */
    Profile *profile;         /* NULL unless profiling */
    Transport *transport;     /* NULL until the ranks have chosen how their halos travel */
    void (*watch)(struct Device *device);
    BackendEvent *watched;
    bool failed;
    Error failure;
} Device;

/* Local: LAMINA_OK, or the first failure, whose message becomes the job's. */
Status device_status(const Device *device);

/* Notes a back end's result; `action` completes "failed to". Returns whether the device still works. */
bool device_check(Device *device, BackendResult result, const char *action);
void device_fail(Device *device, const char *action, const char *cause);

/* Calls the back end unless the device has failed, also in making an argument. */
#define DEVICE_CALL(device, action, function, ...)                                                                     \
    ((device)->failed ? false                                                                                          \
                      : device_check(device, (device)->backend->function((device)->context, __VA_ARGS__), action))

/* While its work may wait for other ranks' devices: `watch` is called at the first failure, and over and over whenever
 * the host waits. It must end that work if it cannot complete. NULL ends the watch. */
void device_set_watch(Device *device, void (*watch)(Device *device));
/* Comes before each call in which the driver may block, as it does in a copy with pageable memory. */
void device_watch_stream(Device *device, StreamId stream);

/* Whether the device works in the host's memory, so that nothing is gained by copying to it or by running ahead. */
static inline bool device_is_host(const Device *device) {
    return device->properties.memory_bytes == 0;
}

static inline int64_t device_largest_buffer(const Device *device) {
    return device->properties.largest_buffer > 0 ? device->properties.largest_buffer & -256 : INT64_MAX;
}

static inline Buffer buffer_column(Buffer buffer, int32_t column) {
    return buffer_at(buffer, column * buffer.pitch);
}

/* For what travels between ranks while the main stream works. */
static inline StreamId device_side_stream(const Device *device) {
    return device->config->num_streams > 1 ? STREAM_HALO : STREAM_MAIN;
}

BackendStream *device_stream(Device *device, StreamId stream);
void device_finish(Device *device, StreamId stream);
void device_finish_all(Device *device);

/* NULL on a failed device. */
BackendEvent *device_event_create(Device *device);
void device_event_destroy(Device *device, BackendEvent *event);
void device_record(Device *device, StreamId stream, BackendEvent *event);
void device_stream_wait(Device *device, StreamId stream, BackendEvent *event);
void device_host_wait(Device *device, BackendEvent *event);
bool device_has_passed(Device *device, BackendEvent *event);

/* Launches on the main stream between these two are kept for device_replay() and not run. False
 * where the back end or the settings rule that out. */
bool device_begin_graph(Device *device);
BackendGraph *device_end_graph(Device *device);
void device_replay(Device *device, BackendGraph *graph);
void device_graph_destroy(Device *device, BackendGraph *graph);

#endif
