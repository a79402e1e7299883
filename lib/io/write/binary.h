/* A vector in the binary formats of NumPy and MATLAB, column by column. Both functions are collective. */
#ifndef LAMINA_IO_WRITE_BINARY_H
#define LAMINA_IO_WRITE_BINARY_H

#include "io/output.h"
#include "sparse/vector.h"

/* One column is an array of one dimension. */
Status binary_write_npy(Job *job, Destination destination, const DistVector *vector);

/* As the variable `name`, of at most seven characters. */
Status binary_write_mat(Job *job, Destination destination, const char *name, const DistVector *vector);

#endif
