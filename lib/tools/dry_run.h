/* A solver's choices up to its first candidate, with no device started and no preconditioner made. */
#ifndef LAMINA_TOOLS_DRY_RUN_H
#define LAMINA_TOOLS_DRY_RUN_H

#include "driver/solver.h"
#include "lamina/tools_types.h"

/* Collective: for a b of so many real columns. Fills `dry_run` from `packed_bytes` on, as far as it gets. */
Status dry_run_create(HostOperator *host, const Traits *traits, const Config *config, int32_t columns,
                      lamina_preview *dry_run);

#endif
