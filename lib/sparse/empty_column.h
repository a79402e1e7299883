/* Unknowns that no equation holds. */
#ifndef LAMINA_SPARSE_EMPTY_COLUMN_H
#define LAMINA_SPARSE_EMPTY_COLUMN_H

#include "sparse/host_operator.h"

/* Collective, and one pass over the matrix: the first column that holds only zeros, as the user counts it from 0. It is
 * -1 if there is none, or no memory to look. */
int64_t empty_column_find(const HostOperator *a);

#endif
