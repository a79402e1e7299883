/* The command line: its commands, its flags, and what a user asked for. */
#ifndef LAMINA_APP_SESSION_OPTIONS_H
#define LAMINA_APP_SESSION_OPTIONS_H

#include "terminal/terminal.h"

typedef enum FlagId {
    FLAG_RHS,
    FLAG_COLUMNS,
    FLAG_GUESS,
    FLAG_NEAR_NULLSPACE,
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

#define FLAG_BIT(id) (1U << (id))

typedef struct Session Session;

typedef struct Command {
    const char *name;
    const char *summary;
    const char *description;
    bool takes_matrix;
    bool takes_target; /* a file to write, after the matrix */
    bool takes_settings;
    unsigned own_flags; /* FLAG_BITs, beyond those that every command takes */
    lamina_status (*run)(Session *session);
} Command;

extern const Command solve_command;
extern const Command info_command;
extern const Command convert_command;
extern const Command bench_command;
extern const Command devices_command;
extern const Command config_command;

/* NULL past the last one. */
const Command *command_at(size_t index);
bool command_takes(const Command *command, FlagId id);

/* The flag of a settings key, without its two dashes. */
Line flag_of_setting(const char *key);

typedef struct GivenSetting {
    const char *key;
    const char *value;
} GivenSetting;

/* The texts point into argv, or at `passed_on`. */
typedef struct Options {
    const Command *command; /* NULL with --help or --version alone */
    const char *matrix;
    const char *target;
    const char *given[FLAG_COUNT]; /* each flag's value: NULL if absent, "" if it takes none */
    GivenSetting *settings;        /* in the order typed */
    size_t setting_count;
    char *passed_on; /* the words after "--", joined */
    Line complaint;  /* why parsing failed */
} Options;

/* Local. The caller destroys `options`, also after a failure, which still leaves --report and --html in `given`. */
lamina_status options_parse(Options *options, int argc, char **argv);
void options_destroy(Options *options);

Verbosity options_verbosity(const Options *options);
/* Whether an input is "-". Accepts NULL. */
bool names_standard_input(const char *name);
/* The value of -b if it names a file, else NULL. */
const char *options_rhs_file(const Options *options);
/* The value of --columns: 1 if it is absent, and 0 if it is not a number that a vector's columns can be. */
int32_t options_columns(const Options *options);
/* The value of a flag that takes seconds: 0 if it is absent, and NaN if it is not a positive number. */
double options_seconds(const Options *options, FlagId id);

/* For one command, or with NULL for the program. */
void help_print(const Command *command);

#endif
