/* Sharing out a host's devices among its ranks. Every rank runs this on the same claims, and so agrees. */
#ifndef LAMINA_DEVICE_SHARE_H
#define LAMINA_DEVICE_SHARE_H

#include "device/registry.h"

enum { MAX_DEVICES = 64, UNDECIDED = -1 };

/* Ranks may see different devices, or the same ones in another order, so they are known by this. */
typedef struct DeviceId {
    uint64_t address;
    uint64_t part;
    BackendKind kind;
} DeviceId;

DeviceId share_identify(BackendKind kind, const DeviceProperties *properties);

/* Back ends name the parts of a card differently, so between two of them the address decides. */
static inline bool share_is_same(DeviceId one, DeviceId other) {
    return one.address == other.address && (one.kind != other.kind || one.part == other.part);
}

typedef struct DeviceOffer {
    DeviceId identity;
    int32_t ordinal;
    bool near;    /* on the rank's own NUMA node */
    double merit; /* memory or speed, where the claim goes by it */
} DeviceOffer;

typedef struct Claim {
    bool by_merit;
    bool starting;  /* the rank has yet to allocate */
    int32_t choice; /* among the candidates, or UNDECIDED */
    int32_t count;
    DeviceOffer candidates[MAX_DEVICES];
} Claim;

/* Decides each claim that has candidates. By merit, a rank takes the device with the most of it for each of its ranks.
 * Otherwise no device gets a further rank while another has fewer, and among equals the near ones come first. */
void share_devices(Claim *claims, int32_t ranks);

/* How many ranks have chosen this device. */
int32_t share_load(const Claim *claims, int32_t ranks, DeviceId identity, bool only_starting);

#endif
