/* What a user asked for on the command line. */
#ifndef LAMINA_APP_SESSION_OPTIONS_H
#define LAMINA_APP_SESSION_OPTIONS_H

#include "session/command.h"
#include "terminal/terminal.h"

typedef struct GivenSetting {
    char key[LAMINA_NAME_SIZE];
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

void options_destroy(Options *options);

Verbosity options_verbosity(const Options *options);
/* Whether an input is "-". Accepts NULL. */
bool names_standard_input(const char *name);
/* The value of -b if it names a file, else NULL. */
const char *options_rhs_file(const Options *options);
/* The value of a flag that takes a count: 1 if it is absent, and 0 if it is not a whole number from 1 to `most`. */
int32_t options_count(const Options *options, FlagId id, int32_t most);
/* The value of --columns: 1 if it is absent, and 0 if it is not a possible number of right-hand sides. */
int32_t options_nrhs(const Options *options);
/* The value of a flag that takes seconds: 0 if it is absent, and NaN if it is not a positive number. */
double options_seconds(const Options *options, FlagId id);

#endif
