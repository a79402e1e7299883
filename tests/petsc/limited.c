/* The library must refuse on these members alone, so the module has no functions. */
#include "direct/petsc/module.h"

__attribute__((visibility("default")))
const ExternalModule lamina_external = {.version = EXTERNAL_MODULE_VERSION, .largest_index = 100};
