/* The forms of conjugate gradients that other methods fall back on. */
#ifndef LAMINA_KRYLOV_PCG_H
#define LAMINA_KRYLOV_PCG_H

#include "krylov/method.h"

#define CG_BREAKDOWN "the matrix is singular or not definite"

extern const KrylovMethod pcg_method;
extern const KrylovMethod normal_cg_method;

#endif
