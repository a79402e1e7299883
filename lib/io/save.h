/* Matrices and vectors to files, each of which appears whole or not at all. Every function is collective. */
#ifndef LAMINA_IO_SAVE_H
#define LAMINA_IO_SAVE_H

#include "io/output.h"
#include "io/write/system.h"

/* Refuses a name whose ending is that of no format. */
Status io_name_format(Job *job, const char *path, bool *is_petsc);

/* Fails as io_save_vector() would, and leaves nothing behind. */
Status io_check_vector_output(Job *job, const char *path);

Status io_save_system(Job *job, const char *path, const SavedSystem *system);

/* Under a name that asks for no format, a Matrix Market array. It can keep the file that it replaces. `name` is
 * that of the variable in a .mat file. */
Status io_save_vector(Job *job, Destination destination, const char *name, const DistVector *vector);

#endif
