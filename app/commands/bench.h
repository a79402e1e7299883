/* lamina bench */
#ifndef LAMINA_APP_COMMANDS_BENCH_H
#define LAMINA_APP_COMMANDS_BENCH_H

#include "session/command.h"

extern const Command bench_command;

#endif
