/* Matrices and vectors to files, each of which appears whole or not at all. Every function is collective. */
#ifndef LAMINA_IO_SAVE_H
#define LAMINA_IO_SAVE_H

#include "io/output.h"
#include "sparse/matrix.h"
#include "sparse/vector.h"

/* What one file is to hold. Only a PETSc binary takes more than the matrix. */
typedef struct SavedSystem {
    const DistMatrix *matrix;
    const DistVector *rhs; /* or NULL, as is the next */
    const DistVector *guess;
    int32_t index_bits; /* 32, 64, or 0 for the fewest that will do */
} SavedSystem;

/* Refuses a name whose ending is that of no format. */
Status io_name_format(Job *job, const char *path, bool *is_petsc);

/* Fails as io_save_vector() would, and leaves nothing behind. */
Status io_check_vector_output(Job *job, const char *path);

Status io_save_system(Job *job, const char *path, const SavedSystem *system);

/* Under a name that asks for no format, a Matrix Market array. */
Status io_save_vector(Job *job, const char *path, const DistVector *vector);

/* io_save_vector(), which can keep the file that it replaces. */
Status io_save_vector_to(Job *job, Destination destination, const DistVector *vector);

#endif
