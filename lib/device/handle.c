#include "device/handle.h"

#include <sched.h>

Status device_status(const Device *device) {
    if (!device->failed)
        return LAMINA_OK;
    device->job->error = device->failure;
    return LAMINA_UNAVAILABLE;
}

void device_fail(Device *device, const char *action, const char *cause) {
    if (device->failed)
        return;
    device->failed = true;
    error_write(&device->failure, "%s of rank %d failed to %s: %s", device->title, device->job->rank, action, cause);
    if (device->watch != NULL)
        device->watch(device);
}

bool device_check(Device *device, BackendResult result, const char *action) {
    if (result != BACKEND_OK)
        device_fail(device, action, device->backend->last_error(device->context));
    return !device->failed;
}

void device_set_watch(Device *device, void (*watch)(Device *device)) {
    device_event_destroy(device, device->watched);
    device->watch = watch;
    device->watched = NULL;
    if (watch != NULL)
        device->watched = device_event_create(device);
}

static void watch_event(Device *device, BackendEvent *event) {
    while (device->watch != NULL && !device_has_passed(device, event)) {
        device->watch(device);
        sched_yield();
    }
}

void device_watch_stream(Device *device, StreamId stream) {
    if (device->watch == NULL)
        return;
    device_record(device, stream, device->watched);
    watch_event(device, device->watched);
}

BackendStream *device_stream(Device *device, StreamId stream) {
    if (device->streams[stream] == NULL)
        DEVICE_CALL(device, "make a stream", create_stream, stream != STREAM_MAIN, &device->streams[stream]);
    return device->streams[stream];
}

/* Waits even on a failed device: memory is about to be freed, and its other work may still be running. */
void device_finish(Device *device, StreamId stream) {
    if (device->streams[stream] == NULL)
        return;
    device_watch_stream(device, stream);
    device_check(device, device->backend->finish(device->context, device->streams[stream]), "finish its work");
}

void device_finish_all(Device *device) {
    for (int32_t stream = 0; stream < MAX_STREAMS; stream++)
        device_finish(device, (StreamId)stream);
}

BackendEvent *device_event_create(Device *device) {
    BackendEvent *event = NULL;
    DEVICE_CALL(device, "make an event", create_event, false, &event);
    return event;
}

void device_event_destroy(Device *device, BackendEvent *event) {
    if (event != NULL)
        device->backend->destroy_event(device->context, event);
}

void device_record(Device *device, StreamId stream, BackendEvent *event) {
    BackendStream *queue = device_stream(device, stream);
    DEVICE_CALL(device, "record an event", record, queue, event);
}

void device_stream_wait(Device *device, StreamId stream, BackendEvent *event) {
    BackendStream *queue = device_stream(device, stream);
    DEVICE_CALL(device, "order its streams", stream_wait, queue, event);
}

void device_host_wait(Device *device, BackendEvent *event) {
    watch_event(device, event);
    DEVICE_CALL(device, "finish its work", host_wait, event);
}

bool device_has_passed(Device *device, BackendEvent *event) {
    return device->failed || device->backend->has_passed(device->context, event);
}

bool device_begin_graph(Device *device) {
    BackendStream *queue = device_stream(device, STREAM_MAIN);
    return device->backend->begin_graph != NULL && device->config->kernel_optimizations.graphs &&
           device->config->async_execution && device->profile == NULL && device->watch == NULL &&
           DEVICE_CALL(device, "record a graph", begin_graph, queue);
}

BackendGraph *device_end_graph(Device *device) {
    BackendGraph *graph = NULL;
    device_check(device, device->backend->end_graph(device->context, device->streams[STREAM_MAIN], &graph),
                 "record a graph");
    return graph;
}

void device_replay(Device *device, BackendGraph *graph) {
    DEVICE_CALL(device, "run a graph", replay, device->streams[STREAM_MAIN], graph);
}

void device_graph_destroy(Device *device, BackendGraph *graph) {
    if (graph != NULL)
        device->backend->destroy_graph(device->context, graph);
}
