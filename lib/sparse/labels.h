/* An integer for each column of a square matrix, which sweeps over its rows change. Each sweep writes `next`, for the
 * `rows` that the rank owns. Both functions are collective with a matrix `across`, and without one there are no ghosts.
 * A failure stays in the engine. */
#ifndef LAMINA_SPARSE_LABELS_H
#define LAMINA_SPARSE_LABELS_H

#include "sparse/par_csr.h"

void labels_start(Engine *engine, ParCsr *across, int32_t *labels, const int32_t *next, int32_t rows);

/* After that, only the changes travel: before a partition the ghosts may well outnumber the rows. */
void labels_update(Engine *engine, const ParCsr *across, int32_t *labels, const int32_t *next, int32_t rows);

#endif
