#ifndef LAMINA_AMG_CYCLE_H
#define LAMINA_AMG_CYCLE_H

#include "op/linop.h"

/* A W-cycle ends where launches would outweigh the work. */
enum { DEEPEST_REVISIT = 3 };

/* Multigrid's `declare` and `apply`. */
void cycle_declare(LinOp *op, MemoryPlan *plan);
void cycle_apply(LinOp *op, Frame *frame, Buffer z, Buffer r);

#endif
