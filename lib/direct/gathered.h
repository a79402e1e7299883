/* A square matrix with a complex number as one entry: each rank's own rows, and on rank 0 as much of the whole as is
 * needed there. */
#ifndef LAMINA_DIRECT_GATHERED_H
#define LAMINA_DIRECT_GATHERED_H

#include "sparse/matrix.h"

enum { ROWS_A_TURN = 4096 };

/* The clauses of a parallel loop over so many of its rows. */
#define ON_THREADS(job, rows)                                                                                          \
    if ((rows) > ROWS_A_TURN)                                                                                          \
    schedule(dynamic, ROWS_A_TURN) num_threads((job)->threads)

typedef enum GatheredContent { GATHERED_NOTHING, GATHERED_PATTERN, GATHERED_VALUES } GatheredContent;

typedef struct Gathered {
    Csr csr;         /* of the real numbers, or of the moduli of the complex ones; its columns are the whole's */
    double *numbers; /* `parts` for each nonzero */
    int32_t parts;
    int32_t first; /* of its rows in the whole */
    GatheredContent content;
    bool is_borrowed; /* on one rank */
} Gathered;

/* Collective. It first checks that rank 0 has room for the analysis. The caller destroys `own`. */
Status gathered_take_own(Job *job, const DistMatrix *matrix, Gathered *own);

/* Collective: adds what `whole`, which is zeroed at first, lacks of `content`. Only rank 0 gets arrays. A failure
 * destroys it. The caller does so before `own`. */
Status gathered_collect(Job *job, const DistMatrix *matrix, const Gathered *own, GatheredContent content,
                        Gathered *whole);
void gathered_destroy(Gathered *rows);

#endif
