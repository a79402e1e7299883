#include "device/copy.h"

#include "device/profile.h"

void device_issued(Device *device, StreamId stream, int64_t bytes) {
    profile_end(device, stream, bytes);
    if (!device->config->async_execution)
        device_finish(device, stream);
}

void device_upload(Device *device, StreamId stream, Buffer to, const void *from, int64_t bytes) {
    if (bytes == 0)
        return;
    BackendStream *queue = device_stream(device, stream);
    if (stream == STREAM_MAIN)
        device_watch_stream(device, stream);
    profile_begin(device, stream, stream >= STREAM_TRANSFER ? LABEL_LAYER_UPLOAD : LABEL_UPLOAD);
    DEVICE_CALL(device, "upload", upload, queue, to, from, bytes);
    device_issued(device, stream, bytes);
}

void device_download(Device *device, StreamId stream, void *to, Buffer from, int64_t bytes) {
    if (bytes == 0)
        return;
    BackendStream *queue = device_stream(device, stream);
    device_watch_stream(device, stream);
    profile_begin(device, stream, LABEL_DOWNLOAD);
    DEVICE_CALL(device, "download", download, queue, to, from, bytes);
    device_issued(device, stream, bytes);
}
