/* Submatrices, whose rows and columns keep their order and stay on their ranks. */
#ifndef LAMINA_SPARSE_SUBMATRIX_H
#define LAMINA_SPARSE_SUBMATRIX_H

#include "sparse/matrix.h"
#include "sparse/par_csr.h"

/* Some of a matrix's rows or columns, numbered consecutively. A rank may have none. */
typedef struct IndexSet {
    Layout layout;  /* of the new numbers */
    int32_t *local; /* the old local index of each of this rank's, ascending */
} IndexSet;

/* Collective: those of the rank's `count` indices whose `field` is among the `chosen`. The caller destroys `set`, also
 * after a failure. */
Status index_set_of_fields(Job *job, const int32_t *field, int32_t count, const int32_t *chosen, int32_t chosen_count,
                           IndexSet *set);
void index_set_destroy(IndexSet *set);

/* The sets count in blocks. The result borrows the layout of `columns`, and its rows are sorted if matrix's are. */
Status par_csr_submatrix(Engine *engine, ParCsr *matrix, const IndexSet *rows, const IndexSet *columns,
                         ParCsr *submatrix);

/* Collective: gives a square submatrix its coordinates and edges, and those of the near-nullspace vectors that are not
 * zero in its rows. */
Status dist_matrix_restrict_near_nullspace(Job *job, const DistMatrix *matrix, const IndexSet *rows,
                                           DistMatrix *submatrix);

#endif
