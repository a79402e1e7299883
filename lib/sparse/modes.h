/* A matrix's near-null vectors. */
#ifndef LAMINA_SPARSE_MODES_H
#define LAMINA_SPARSE_MODES_H

#include "sparse/matrix.h"
#include "sparse/vector.h"

/* Collective: replaces the modes with a scaled copy of `given`. A column v of a complex matrix gives v and i v. After a
 * failure the matrix keeps the modes that it had. */
Status dist_matrix_set_modes(Job *job, DistMatrix *matrix, const DistVector *given);

#endif
