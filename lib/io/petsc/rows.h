/* A sparse matrix, from its file straight into its CSR. */
#ifndef LAMINA_IO_PETSC_ROWS_H
#define LAMINA_IO_PETSC_ROWS_H

#include "device/waking.h"
#include "io/petsc/share.h"
#include "sparse/matrix.h"

/* Collective. Takes over the rows of `share`. The caller destroys `matrix`, also after a failure. A real one goes
 * to the GPU of `waking`, which may be NULL, as it is read. */
Status petsc_read_rows(Share *share, Waking *waking, DistMatrix *matrix, int64_t *duplicates);

#endif
