/* Restricted additive Schwarz, for a preconditioner that itself works on one rank alone. */
#ifndef LAMINA_PRECOND_SCHWARZ_H
#define LAMINA_PRECOND_SCHWARZ_H

#include "op/matrix.h"

/* Collective: gives `op` a child that applies another like it on each rank's subdomain. */
Status schwarz_wrap(LinOp *op, LinOp **schwarz);

/* Local: that other. NULL on a rank without rows. */
LinOp *schwarz_local_solver(const LinOp *schwarz);

/* Local. */
int32_t schwarz_overlap(const LinOp *schwarz);

#endif
