/* What the user may tell of a matrix beside its nonzeros. */
#ifndef LAMINA_SPARSE_HINTS_H
#define LAMINA_SPARSE_HINTS_H

#include "sparse/matrix.h"
#include "sparse/vector.h"

/* Collective: replaces the near-nullspace with a scaled copy of `given`. A column v of a complex matrix gives v and i
 * v. After a failure the matrix keeps the one that it had. */
Status dist_matrix_set_near_nullspace(Job *job, DistMatrix *matrix, const DistVector *given);

/* Collective: the same for 2 or 3 coordinates of each unknown. */
Status dist_matrix_set_coordinates(Job *job, DistMatrix *matrix, const DistVector *given);

/* Collective: the same for the fields, which are up to MAX_FIELDS different integers, numbered from the lowest. */
Status dist_matrix_set_fields(Job *job, DistMatrix *matrix, const DistVector *given);

/* Collective: refuses any but 2 or 3 real and finite columns. */
Status coordinates_check(Job *job, const DistVector *given);

#endif
