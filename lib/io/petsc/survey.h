/* Which objects a PETSc binary file holds, and where. */
#ifndef LAMINA_IO_PETSC_SURVEY_H
#define LAMINA_IO_PETSC_SURVEY_H

#include "io/read/shape.h"
#include "io/read/store.h"

enum { MOST_OBJECTS = 3 }; /* a matrix, its right-hand side and a guess */

typedef struct PetscObject {
    const char *role; /* for messages */
    bool is_vec;
    Shape shape;
    int index_bytes;
    int value_bytes;
    int64_t lengths; /* where each array begins */
    int64_t columns;
    int64_t values;
} PetscObject;

typedef struct Survey {
    PetscObject object[MOST_OBJECTS];
    int count;
} Survey;

/* Collective. It succeeds only if the objects fill the file exactly, so every size is vouched for by bytes. */
Status petsc_survey(Store *store, Survey *survey);

#endif
