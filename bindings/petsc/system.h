/* From a Mat to a solver, by new values where the pattern allows. Both functions are collective. */
#ifndef LAMINA_BINDINGS_PETSC_SYSTEM_H
#define LAMINA_BINDINGS_PETSC_SYSTEM_H

#include "hints.h"
#include "rows.h"

/* A rank's rows of a Mat, and what else decides whether a solver can take them as new values. */
typedef struct Pattern {
    MatRows rows; /* without their values, once Lamina has those */
    PetscInt block_size;
    PetscInt near_nullspace_size;
} Pattern;

/* A Mat as Lamina holds it. */
typedef struct System {
    Pattern pattern;
    Hints hints;
    lamina_matrix *matrix;
    lamina_solver *solver;
    bool is_current; /* false also where the Mat has a value that is not finite */
    bool is_symmetric;
    int64_t builds, updates;
} System;

PetscErrorCode system_take(PC pc, lamina_context *context, const lamina_config *config, const Known *known, Mat mat,
                           System *system);
PetscErrorCode system_clear(System *system);

#endif
