/* What is done about pivots before the matrix is ordered: scaling it, and where its diagonal is weak, moving large
 * nonzeros onto it or beside it. Every rank has the scales and the order of all rows. */
#ifndef LAMINA_DIRECT_PIVOTING_H
#define LAMINA_DIRECT_PIVOTING_H

#include "base/job.h"
#include "direct/gathered.h"
#include "graph/matching.h"

typedef struct Pivoting {
    Matching matching;   /* its scales are powers of two, and `row_of` is NULL where no row moves */
    int32_t *place_of;   /* the reverse of that */
    int32_t *leader;     /* on rank 0: of 2 by 2 pivots, as dissection_begin() takes them; or NULL */
    bool looks_definite; /* once scaled, a Hermitian matrix has a positive diagonal, and no nonzero that rules that out
                          */
} Pivoting;

typedef struct PivotingKind {
    bool keeps_symmetry;
    bool is_raw; /* only unequal rows are scaled, which MUMPS's own few sweeps would leave unequal */
} PivotingKind;

/* Collective: scales the matrix, and tells whether that will do. `pivoting` is zeroed, or that of earlier values, whose
 * order of rows is kept if it still suits. The caller destroys it, also after a failure. */
Status pivoting_scale(Job *job, const Gathered *own, PivotingKind kind, Pivoting *pivoting, bool *is_strong);
/* Collective, where it will not. */
Status pivoting_match(Job *job, const Gathered *own, const Gathered *whole, PivotingKind kind, Pivoting *pivoting);

/* The rest is local. */

void pivoting_destroy(Pivoting *pivoting);

/* The row of the scaled matrix that a row of the user's becomes. */
static inline int32_t pivoting_place(const Pivoting *pivoting, int32_t row) {
    return pivoting->place_of != NULL ? pivoting->place_of[row] : row;
}

/* The reverse. */
static inline int32_t pivoting_source(const Pivoting *pivoting, int32_t row) {
    return pivoting->matching.row_of != NULL ? pivoting->matching.row_of[row] : row;
}

#endif
