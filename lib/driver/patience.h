/* How long a method may stagnate, which depends on it, its preconditioner and the kind of matrix. */
#ifndef LAMINA_DRIVER_PATIENCE_H
#define LAMINA_DRIVER_PATIENCE_H

#include "driver/refinement.h"
#include "krylov/type.h"

/* Local: the iterations without progress after which it stops. */
int64_t patience_for(const Refinement *refinement, const Krylov *krylov);

#endif
