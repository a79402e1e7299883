/* The format that the end of a file's name asks for, in any letter case. */
#ifndef LAMINA_IO_WRITE_ENDING_H
#define LAMINA_IO_WRITE_ENDING_H

#include "io/write/compress.h"

/* A matrix is written in the first two. */
typedef enum Written { WRITTEN_MARKET, WRITTEN_PETSC, WRITTEN_NPY, WRITTEN_MAT, WRITTEN_CSV, WRITTEN_TEXT } Written;

typedef struct Ending {
    Written format;
    Compression compression;
} Ending;

/* Refuses a name that does not ask for a format that is written. */
Status ending_for_matrix(Error *error, const char *path, Ending *ending);

/* Refuses a name that asks for a format that is not written. One that asks for none gets Matrix Market. */
Status ending_for_vector(Error *error, const char *path, Ending *ending);

#endif
