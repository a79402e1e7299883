/* The phases into which the time of a run is divided. */
#ifndef LAMINA_APP_COMMON_PHASES_H
#define LAMINA_APP_COMMON_PHASES_H

typedef enum Phase {
    PHASE_START,
    PHASE_READ,
    PHASE_PARTITION,
    PHASE_SETUP,
    PHASE_SOLVE,
    PHASE_WRITE,
    PHASE_COUNT
} Phase;

extern const char *const phase_names[PHASE_COUNT];

double phases_total(const double seconds[PHASE_COUNT]);

#endif
