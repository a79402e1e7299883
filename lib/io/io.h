/* Matrices and vectors from files. Every function is collective. */
#ifndef LAMINA_IO_IO_H
#define LAMINA_IO_IO_H

#include "device/waking.h"
#include "io/role.h"
#include "sparse/matrix.h"
#include "sparse/vector.h"

/* A vector that came with a matrix. One that does not fit it is an error only to a caller who wants it. */
typedef struct Included {
    DistVector vector; /* without values if there is none, or if it does not fit */
    Error misfit;
} Included;

typedef struct Inclusions {
    Included rhs;
    Included guess;
    Labels labels; /* empty unless the file has them */
} Inclusions;

void inclusions_destroy(Inclusions *inclusions);

/* `source` is a file, "-" or a "gen:" model problem, and `symmetry` the user's word on a file that does not declare
 * its own. `waking` is begun as soon as the size is known. `symmetry`, `waking` and `inclusions` may be NULL.
 * The caller destroys `matrix` and `inclusions`, also after a failure. */
Status io_load_matrix(Job *job, const char *source, const char *symmetry, Waking *waking, DistMatrix *matrix,
                      lamina_matrix_info *info, Inclusions *inclusions);

/* A vector that has values keeps its shape, which the file must fit. One with only a layout and a field takes the
 * file's columns, and becomes complex if the file is; the caller frees its values, also after a failure. */
Status io_load_vector(Job *job, const char *path, VectorRole role, DistVector *vector);

#endif
