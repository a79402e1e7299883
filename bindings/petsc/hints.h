/* From what PETSc knows of a matrix to Lamina's hints. */
#ifndef LAMINA_BINDINGS_PETSC_HINTS_H
#define LAMINA_BINDINGS_PETSC_HINTS_H

#include "known.h"

#include <lamina/solve.h>

/* Those that Lamina has taken; 0 for none. */
typedef struct Hints {
    PetscInt fields;
    PetscInt dimensions;
    PetscInt vertices; /* of the gradient */
} Hints;

/* Collective, for a `matrix` with the rows of the PC's. A hint that does not fit is left out, and -info says why: the
 * program has meant it for another preconditioner. */
PetscErrorCode hints_pass(PC pc, lamina_context *context, const Known *known, lamina_matrix *matrix, Hints *hints);

#endif
