#include "comm/halo/path.h"

bool peers_share_a_device(const Peer *one, const Peer *other) {
    return backend_is_gpu(one->kind) && one->host == other->host && share_is_same(one->identity, other->identity);
}

void transport_fail(Transport *transport, const char *action, const char *cause) {
    Device *device = transport->device;
    if (!transport->on_trial)
        device_fail(device, action, cause);
    else if (transport->trouble.message[0] == '\0')
        error_write(&transport->trouble, "rank %d failed to %s: %s", device->job->rank, action, cause);
}
