/* What is done about pivots before the matrix is ordered: scaling it, and where its diagonal is weak, moving large
 * nonzeros onto it or beside it. Every rank has the scales and the order of all rows. */
#ifndef LAMINA_DIRECT_PIVOTING_H
#define LAMINA_DIRECT_PIVOTING_H

#include "base/job.h"
#include "direct/factoriser.h"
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

/* The pattern of these rows in the matrix's `form`, each with a diagonal. A rank's own keep their order, and are
 * numbered. The caller frees the three arrays. */
Status pivoting_make_pattern(Job *job, const Gathered *rows, bool is_distributed, const Pivoting *pivoting,
                             FactorMatrix *matrix);
/* Their values, for which it has room. */
void pivoting_fill_values(const Job *job, const Gathered *rows, const Pivoting *pivoting, const FactorMatrix *matrix);

/* From a right-hand side to that of the matrix, which is divided by the unit that this returns. And back, for d. */
double pivoting_scale_rhs(const Job *job, const Pivoting *pivoting, const FactorMatrix *matrix, const double *r,
                          void *to);
void pivoting_scale_solution(const Job *job, const Pivoting *pivoting, const FactorMatrix *matrix, const void *from,
                             double unit, double *d);

#endif
