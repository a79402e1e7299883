/* lamina info */
#ifndef LAMINA_APP_COMMANDS_INFO_H
#define LAMINA_APP_COMMANDS_INFO_H

#include "session/command.h"

extern const Command info_command;

#endif
