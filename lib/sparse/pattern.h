/* Where a matrix's nonzeros lie, on a coarse grid. */
#ifndef LAMINA_SPARSE_PATTERN_H
#define LAMINA_SPARSE_PATTERN_H

#include "sparse/matrix.h"

enum { PATTERN_LONGEST_SIDE = 2048 };

/* Collective. The user's nonzero (i, j) counts in row i height / rows and column j width / columns, rounded down. */
Status pattern_count(Job *job, const DistMatrix *matrix, int32_t height, int32_t width, int64_t *counts);

#endif
