/* lamina solve */
#ifndef LAMINA_APP_COMMANDS_SOLVE_H
#define LAMINA_APP_COMMANDS_SOLVE_H

#include "session/command.h"

extern const Command solve_command;

#endif
