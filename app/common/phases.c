#include "common/phases.h"

const char *const phase_names[PHASE_COUNT] = {"start", "read", "partition", "setup", "solve", "write"};

double phases_total(const double seconds[PHASE_COUNT]) {
    double total = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        total += seconds[phase];
    return total;
}
