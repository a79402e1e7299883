#include "graph/partitioner.h"

#include "base/module.h"

static const ModuleRequest scotch = {
    .name = "scotch",
    .symbol = "lamina_partitioner",
    .version = PARTITIONER_VERSION,
    .needs = {"PT-Scotch 7 for the same MPI (Debian: libptscotch-dev)", "the PT-Scotch that it was built with"}};

bool partitioner_is_built(void) {
    return module_is_built(scotch.name);
}

const Partitioner *partitioner_load(char *reason, size_t reason_size) {
    return module_load(&scotch, reason, reason_size);
}
