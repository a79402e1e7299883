/* lamina config */
#ifndef LAMINA_APP_COMMANDS_CONFIG_H
#define LAMINA_APP_COMMANDS_CONFIG_H

#include "session/command.h"

extern const Command config_command;

#endif
