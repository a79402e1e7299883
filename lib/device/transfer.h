/* Copies between a device and ordinary host memory, on the main stream. A large one goes through the device's ring of
 * pinned pieces, or else pins the memory while it lasts. Either is several times as fast as leaving it to the driver.
 */
#ifndef LAMINA_DEVICE_TRANSFER_H
#define LAMINA_DEVICE_TRANSFER_H

#include "device/allocation.h"

/* Finished on return. */
void device_write(Device *device, Buffer to, const void *from, int64_t bytes);
void device_read(Device *device, void *to, Buffer from, int64_t bytes);

/* `from` is free on return, but only later work on the main stream is sure to see the bytes. */
void device_send(Device *device, Buffer to, const void *from, int64_t bytes);

/* Local: device_allocate() and device_write(). */
Status device_allocate_copy(Device *device, const void *from, int64_t bytes, Allocation *allocation);

/* Makes the ring ahead of copies of so many bytes in all, if they repay it. */
void transfer_expect(Device *device, int64_t bytes);
/* The device's work must have finished. */
void transfer_release_ring(Device *device);

#endif
