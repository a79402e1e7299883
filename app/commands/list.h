/* The commands, in the order of the help. */
#ifndef LAMINA_APP_COMMANDS_LIST_H
#define LAMINA_APP_COMMANDS_LIST_H

#include "session/command.h"

/* NULL past the last one. */
const Command *command_at(size_t index);

#endif
