/* Copies that are issued on a stream. They fail as handle.h describes. */
#ifndef LAMINA_DEVICE_COPY_H
#define LAMINA_DEVICE_COPY_H

#include "device/handle.h"

/* Follows each launch and copy: without async_execution it waits for it. */
void device_issued(Device *device, StreamId stream, int64_t bytes);

void device_upload(Device *device, StreamId stream, Buffer to, const void *from, int64_t bytes);
void device_download(Device *device, StreamId stream, void *to, Buffer from, int64_t bytes);

#endif
