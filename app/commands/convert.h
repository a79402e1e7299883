/* lamina convert */
#ifndef LAMINA_APP_COMMANDS_CONVERT_H
#define LAMINA_APP_COMMANDS_CONVERT_H

#include "session/command.h"

extern const Command convert_command;

#endif
