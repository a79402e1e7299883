/* Opening and closing one rank's device. */
#ifndef LAMINA_DEVICE_DEVICE_H
#define LAMINA_DEVICE_DEVICE_H

#include "device/transfer.h"

/* A back end's device, not yet started. */
typedef struct DeviceChoice {
    BackendKind kind;
    const Backend *backend;
    int32_t ordinal;
} DeviceChoice;

/* Local. */
Status device_open(Job *job, const Config *config, DeviceChoice choice, Device *device);
/* Its first step alone, which starts nothing. */
void device_describe(Job *job, const Config *config, DeviceChoice choice, Device *device);
/* The host's processor, on the back end that every one can run. */
Status device_open_host(Job *job, const Config *config, Device *device);
void device_close(Device *device);

#endif
