/* Writing PETSc binary files. */
#ifndef LAMINA_IO_PETSC_WRITE_H
#define LAMINA_IO_PETSC_WRITE_H

#include "io/output.h"
#include "io/write/system.h"

/* Collective. The matrix may be NULL, and the right-hand side is then written by itself. */
Status petsc_write(Job *job, Destination destination, const SavedSystem *system);

#endif
