/* The table of flags, from which the parser and the help are made. */
#ifndef LAMINA_APP_SESSION_FLAGS_H
#define LAMINA_APP_SESSION_FLAGS_H

#include "common/format.h"

typedef enum FlagId {
    FLAG_RHS,
    FLAG_COLUMNS,
    FLAG_GUESS,
    FLAG_NEAR_NULLSPACE,
    FLAG_COORDINATES,
    FLAG_FIELDS,
    FLAG_GRADIENT,
    FLAG_BLOCK_SIZE,
    FLAG_SYMMETRY,
    FLAG_OUTPUT,
    FLAG_RHS_OUTPUT,
    FLAG_INDEX_BITS,
    FLAG_CHECKPOINT,
    FLAG_CHECKPOINT_EVERY,
    FLAG_TIME_LIMIT,
    FLAG_RANKS,
    FLAG_CPU,
    FLAG_DEVICE_MEMORY, /* up to FLAG_DEVICE_LATENCY, each is a key of lamina_machine_set() */
    FLAG_MEMORY_RATE,
    FLAG_BUS_RATE,
    FLAG_NETWORK_RATE,
    FLAG_LATENCY,
    FLAG_DEVICE_LATENCY,
    FLAG_BASIC,
    FLAG_PRESET,
    FLAG_CONFIG,
    FLAG_TRACE,
    FLAG_REPORT,
    FLAG_HTML,
    FLAG_QUIET,
    FLAG_VERBOSE,
    FLAG_HELP,
    FLAG_HELP_ALL,
    FLAG_VERSION,
    FLAG_COUNT
} FlagId;

/* The program's own flags. The others come from the library's settings table. */
typedef struct Flag {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* a placeholder, or NULL where the flag takes none */
    const char *help;
} Flag;

extern const Flag flags[FLAG_COUNT];

#define FLAG_BIT(id) (UINT64_C(1) << (id))

/* The flag of a settings key, without its two dashes. */
Line flag_of_setting(const char *key);

#endif
