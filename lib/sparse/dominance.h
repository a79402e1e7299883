/* How far the diagonal outweighs the rest of the user's matrix, whose complex entries count by their moduli. */
#ifndef LAMINA_SPARSE_DOMINANCE_H
#define LAMINA_SPARSE_DOMINANCE_H

#include "lamina/tools_types.h"
#include "sparse/matrix.h"

/* Collective. Zeros for a matrix that is not square. */
lamina_dominance dominance_examine(const Job *job, const DistMatrix *matrix);

#endif
