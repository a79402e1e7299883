#include "session/command.h"

bool command_takes(const Command *command, FlagId id) {
    const uint64_t common = FLAG_BIT(FLAG_REPORT) | FLAG_BIT(FLAG_QUIET) | FLAG_BIT(FLAG_VERBOSE) |
                            FLAG_BIT(FLAG_HELP) | FLAG_BIT(FLAG_HELP_ALL) | FLAG_BIT(FLAG_VERSION);
    const uint64_t settings = command->takes_settings ? FLAG_BIT(FLAG_PRESET) | FLAG_BIT(FLAG_CONFIG) : 0;
    const uint64_t matrix = command->takes_matrix ? FLAG_BIT(FLAG_SYMMETRY) : 0;
    return ((common | settings | matrix | command->own_flags) & FLAG_BIT(id)) != 0;
}
