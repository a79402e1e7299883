#include "commands/list.h"

#include "commands/bench.h"
#include "commands/config.h"
#include "commands/convert.h"
#include "commands/devices.h"
#include "commands/info.h"
#include "commands/solve.h"

const Command *command_at(size_t index) {
    static const Command *const commands[] = {&solve_command, &info_command,    &convert_command,
                                              &bench_command, &devices_command, &config_command};
    return index < COUNT_OF(commands) ? commands[index] : NULL;
}
