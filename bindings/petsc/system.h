/* From a Mat to a solver, by new values where the pattern allows. Every function is collective. */
#ifndef LAMINA_BINDINGS_PETSC_SYSTEM_H
#define LAMINA_BINDINGS_PETSC_SYSTEM_H

#include "hints.h"
#include "product.h"
#include "rows.h"

/* A rank's rows of a Mat, and what else decides whether a solver can take them as new values. */
typedef struct Pattern {
    MatRows rows;
    PetscInt block_size;
    PetscInt near_nullspace_size;
} Pattern;

/* A Mat as Lamina holds it. */
typedef struct System {
    Pattern pattern;
    Hints hints;
    PetscObjectId near_nullspace_id;
    Product product;       /* for a solver with a matrix-free operator */
    lamina_matrix *matrix; /* NULL if the Mat stores no nonzeros */
    lamina_solver *solver;
    bool is_current; /* false also where the Mat has a value that is not finite */
    bool is_symmetric;
    int64_t builds, updates;
} System;

PetscErrorCode system_take(PC pc, lamina_context *context, const lamina_config *config, const Known *known, Mat mat,
                           System *system);
/* Until the next call, the solver multiplies by `mat` or its transpose; with NULL, by its own matrix. */
PetscErrorCode system_set_operator(PC pc, lamina_context *context, Mat mat, bool is_transposed, System *system);
PetscErrorCode system_clear(System *system);

#endif
