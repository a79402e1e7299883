/* --help, from the tables of commands, flags and settings. */
#ifndef LAMINA_APP_HELP_H
#define LAMINA_APP_HELP_H

#include "session/command.h"

/* For one command, or with NULL for the program. Without `all`, only the usual options. */
void help_print(const Command *command, bool all);

#endif
