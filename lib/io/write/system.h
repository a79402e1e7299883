/* What the writers of a whole system are given. */
#ifndef LAMINA_IO_WRITE_SYSTEM_H
#define LAMINA_IO_WRITE_SYSTEM_H

#include "sparse/matrix.h"
#include "sparse/vector.h"

/* What one file is to hold. Only a PETSc binary takes more than the matrix. */
typedef struct SavedSystem {
    const DistMatrix *matrix;
    const DistVector *rhs, *guess; /* or NULL */
    int32_t index_bits;            /* 32, 64, or 0 for the fewest that will do */
} SavedSystem;

#endif
