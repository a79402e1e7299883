#ifndef LAMINA_PRECOND_ILU_ILU_H
#define LAMINA_PRECOND_ILU_ILU_H

#include "config/spec.h"

/* The most nonzeros that a node's factors may have, over the matrix's. */
double ilu_fill_limit(const OpSpec *node);

#endif
