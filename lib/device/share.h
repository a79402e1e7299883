/* Sharing out a host's devices among its ranks. Every rank runs this on the same claims, and so agrees. */
#ifndef LAMINA_DEVICE_SHARE_H
#define LAMINA_DEVICE_SHARE_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_DEVICES = 64, UNDECIDED = -1 };

/* Ranks may see different devices, or the same ones in another order, so they are known by `identity`. */
typedef struct DeviceOffer {
    uint64_t identity;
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
int32_t share_load(const Claim *claims, int32_t ranks, uint64_t identity, bool only_starting);

#endif
