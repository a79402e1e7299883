/* How `auto` spells a solver. */
#ifndef LAMINA_AUTO_SPECS_H
#define LAMINA_AUTO_SPECS_H

#include "base/text.h"
#include "krylov/type.h"

static inline OpSpec spec_from(OpSpec spec, const char *method, const char *pc) {
    (void)spec_set(&spec, "method", method);
    (void)spec_set(&spec, "pc", pc);
    schema_prune(&spec);
    return spec;
}

static inline OpSpec with_restart(OpSpec spec, int64_t restart) {
    char text[VALUE_SIZE];
    text_format(text, sizeof text, "%d", (int)restart);
    (void)spec_set(&spec, restart_setting.key, text);
    return spec;
}

#endif
