#include "device/reals.h"

#include <string.h>

void reals_from_doubles(const Device *device, void *to, const double *from, int64_t count) {
    if (!device->single && to != from)
        memcpy(to, from, (size_t)count * sizeof *from);
    for (int64_t i = 0; device->single && i < count; i++)
        memcpy((float *)to + i, &(float){(float)from[i]}, sizeof(float));
}

void reals_to_doubles(const Device *device, double *to, const void *from, int64_t count) {
    if (!device->single && to != from)
        memcpy(to, from, (size_t)count * sizeof *to);
    for (int64_t i = count - 1; device->single && i >= 0; i--) {
        float value = 0;
        memcpy(&value, (const float *)from + i, sizeof value);
        to[i] = value;
    }
}

void reals_write(Device *device, Buffer to, const double *from, int64_t count) {
    if (!device->single) {
        device_write(device, to, from, reals_bytes(device, count));
        return;
    }
    enum { PIECE = 1 << 16 };
    float piece[PIECE];
    for (int64_t done = 0; done < count; done += PIECE) {
        const int64_t length = smaller(count - done, PIECE);
        reals_from_doubles(device, piece, from + done, length);
        device_write(device, reals_at(device, to, done), piece, reals_bytes(device, length));
    }
}

void reals_read(Device *device, double *to, Buffer from, int64_t count) {
    device_read(device, to, from, reals_bytes(device, count));
    reals_to_doubles(device, to, to, count);
}
