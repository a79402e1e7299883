/* From a Mat to a solver, by new values where the pattern allows. Both functions are collective. */
#ifndef LAMINA_BINDINGS_PETSC_SYSTEM_H
#define LAMINA_BINDINGS_PETSC_SYSTEM_H

#include <lamina/solve.h>
#include <petscksp.h>

/* A rank's rows of a Mat, and what else decides whether a solver can take them as new values. */
typedef struct Pattern {
    PetscInt rows;
    PetscInt block_size;
    PetscInt near_nullspace_size;
    int64_t *offsets;
    PetscInt *columns;
} Pattern;

/* A Mat as Lamina holds it. */
typedef struct System {
    Pattern pattern;
    lamina_matrix *matrix;
    lamina_solver *solver;
    bool is_current; /* false also where the Mat has a value that is not finite */
    bool is_symmetric;
    int64_t builds, updates;
} System;

PetscErrorCode system_take(PC pc, lamina_context *context, const lamina_config *config, Mat mat, System *system);
PetscErrorCode system_clear(System *system);

#endif
