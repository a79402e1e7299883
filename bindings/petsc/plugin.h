/* What a PC of type lamina holds. */
#ifndef LAMINA_BINDINGS_PETSC_PLUGIN_H
#define LAMINA_BINDINGS_PETSC_PLUGIN_H

#include "goal.h"
#include "settings.h"
#include "system.h"

/* The first application in a KSPSolve(). */
typedef struct First {
    Vec in, out;
    const System *system; /* NULL until it has succeeded */
    PetscReal norm;       /* of `in` */
} First;

/* The two matrices of KSPSetOperators(). */
typedef enum Source { SOURCE_NONE, SOURCE_OPERATOR, SOURCE_SECOND } Source;

typedef struct Plugin {
    Known known; /* first, where its functions look for it */
    lamina_context *context;
    Settings settings;
    System system;
    System transposed; /* made when a matrix that is not symmetric first needs it */
    Goal goal;
    KSP ksp;                 /* during its solve; else NULL */
    Source source;           /* of `system` */
    PetscObjectId matrix_id; /* and state, of that matrix as it was taken */
    PetscObjectState matrix_state;
    bool operator_has_failed; /* so only the preconditioner's matrix is solved with */
    First first;
    Vec input;
    int64_t applications, iterations;
    char last[LAMINA_MESSAGE_SIZE]; /* how the last one that did any work went */
    lamina_operator *tree;          /* that it ended with */
    int32_t tree_size;
} Plugin;

#endif
