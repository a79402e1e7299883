#ifndef LAMINA_DIRECT_DIRECT_H
#define LAMINA_DIRECT_DIRECT_H

#include "direct/external.h"
#include "op/linop.h"

/* Local: that of an operator of the type `direct`. */
ExternalCost direct_cost(const LinOp *op);

#endif
