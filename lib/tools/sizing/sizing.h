/* Sizing a job before it is queued. */
#ifndef LAMINA_TOOLS_SIZING_SIZING_H
#define LAMINA_TOOLS_SIZING_SIZING_H

#include "config/config.h"
#include "sparse/host_operator.h"
#include "sparse/traits.h"

/* Collective. The caller frees sizing->shares, also after a failure. */
Status sizing_create(HostOperator *a, const Traits *traits, const lamina_machine *machine, Partition partition,
                     lamina_sizing *sizing);

#endif
