/* lamina devices */
#ifndef LAMINA_APP_COMMANDS_DEVICES_H
#define LAMINA_APP_COMMANDS_DEVICES_H

#include "session/command.h"

extern const Command devices_command;

#endif
