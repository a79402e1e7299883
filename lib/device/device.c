#include "device/device.h"

#include "base/text.h"
#include "device/profile.h"

void device_describe(Job *job, const Config *config, DeviceChoice choice, Device *device) {
    *device = (Device){.job = job,
                       .config = config,
                       .kind = choice.kind,
                       .ordinal = choice.ordinal,
                       .backend = choice.backend,
                       .memory.cap = INT64_MAX,
                       .pinned.cap = INT64_MAX};
    choice.backend->describe(choice.ordinal, &device->properties);
    device->single =
        device->properties.has_single && (config->precision == PRECISION_MIXED || !device->properties.has_double);
    text_format(device->title, sizeof device->title, "%s device %d (%s)", backend_name(choice.kind), choice.ordinal,
                device->properties.name);
}

Status device_open(Job *job, const Config *config, DeviceChoice choice, Device *device) {
    device_describe(job, config, choice, device);
    char reason[BACKEND_REASON_SIZE];
    device->context = choice.backend->open(choice.ordinal, job->threads, reason);
    if (device->context == NULL)
        return FAIL(&job->error, LAMINA_UNAVAILABLE, "%s does not start: %s", device->title, reason);
    return LAMINA_OK;
}

Status device_open_host(Job *job, const Config *config, Device *device) {
    return device_open(job, config, (DeviceChoice){BACKEND_CPU, registry_scalar_backend(), 0}, device);
}

void device_close(Device *device) {
    if (device->context == NULL)
        return;
    device_finish_all(device);
    transfer_release_ring(device);
    profile_destroy(device);
    for (int32_t stream = 0; stream < MAX_STREAMS; stream++)
        if (device->streams[stream] != NULL)
            device->backend->destroy_stream(device->context, device->streams[stream]);
    device->backend->close(device->context);
    *device = (Device){0};
}
