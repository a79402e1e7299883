/* A direct path against the staged one. Both functions are collective, and fail with the first rank's trouble. */
#ifndef LAMINA_COMM_HALO_TRIAL_H
#define LAMINA_COMM_HALO_TRIAL_H

#include "comm/halo/halo.h"
#include "comm/halo/path.h"

/* Of one exchange on the slowest rank. */
typedef struct HaloTimes {
    double staged_seconds;
    double direct_seconds;
} HaloTimes;

/* Both must deliver the same bits. Unless `times` is NULL, they are timed too. */
Status trial_of_halo(Transport *transport, Halo *halo, HaloTimes *times);

Status trial_of_sums(Transport *transport);

#endif
