/* One array in NumPy's .npy format: a magic string, a Python dictionary of its type and shape, and its elements. */
#ifndef LAMINA_IO_NUMPY_NPY_H
#define LAMINA_IO_NUMPY_NPY_H

#include "io/read/array.h"

#define NPY_MAGIC "\x93NUMPY"

enum { NPY_MOST_DIMENSIONS = 3 };

typedef struct Npy {
    BinaryArray array; /* without a store unless it holds numbers of a type that is read */
    char type[16];     /* NumPy's name, such as <f8 */
    char text[8];      /* the start of a string */
    bool by_columns;   /* Fortran's order */
    int dimensions;    /* more than the most are not kept */
    int64_t size[NPY_MOST_DIMENSIONS];
} Npy;

/* Collective: reads the header at the start of the store. Numbers must fill the rest exactly. */
Status npy_open(Store *store, const char *path, Npy *npy);

#endif
