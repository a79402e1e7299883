/* What a command says of itself. */
#ifndef LAMINA_APP_SESSION_COMMAND_H
#define LAMINA_APP_SESSION_COMMAND_H

#include "session/flags.h"

typedef struct Session Session;

typedef struct Command {
    const char *name;
    const char *summary;
    const char *description;
    bool takes_matrix;
    bool takes_target; /* a file to write, after the matrix */
    bool takes_settings;
    bool runs_on_devices; /* so a GPU is started while the matrix loads */
    uint64_t own_flags;   /* FLAG_BITs, beyond those that every command takes */
    uint64_t usual_flags; /* those that --help lists, with `usual_settings`; 0 for all flags and no setting */
    const char *const *usual_settings; /* keys, and then NULL */
    lamina_status (*run)(Session *session);
} Command;

bool command_takes(const Command *command, FlagId id);

#endif
