/* Tying each rank's clock to rank 0's. Hosts count from their own boot, and their clocks drift apart. */
#ifndef LAMINA_TOOLS_PROFILE_CLOCK_H
#define LAMINA_TOOLS_PROFILE_CLOCK_H

#include "base/job.h"

/* When this rank's clock showed `seconds`, rank 0's showed `seconds + offset`. */
typedef struct ClockTie {
    double seconds;
    double offset;
} ClockTie;

/* Collective. Wrong by at most one round trip to rank 0, and exact where the two read the same clock. */
ClockTie clock_tie(const Job *job, double (*read_clock)(void));

/* A time of this rank on rank 0's clock, for a constant drift between two ties. */
double clock_translate(ClockTie first, ClockTie last, double seconds);

#endif
