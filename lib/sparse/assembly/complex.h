/* Complex matrices, which are numbered as their real equivalents. Every function is collective. */
#ifndef LAMINA_SPARSE_ASSEMBLY_COMPLEX_H
#define LAMINA_SPARSE_ASSEMBLY_COMPLEX_H

#include "lamina/tools_types.h"
#include "sparse/assembly/entries.h"
#include "sparse/matrix.h"

/* Loose complex entries are pairs: a + bi in column j is a in column 2j and b in column 2j + 1 of the same row.
 * Balances the rows, sums the pairs that share a place, and uses `pairs` up. The caller destroys it and `matrix`, also
 * after a failure. */
Status complex_assemble(Job *job, EntrySet *pairs, DistMatrix *matrix);

/* The first step of that: the layouts of the real equivalent, from the complex `rows` and the count of `columns`. */
Status complex_lay_out(Job *job, const Layout *rows, int64_t columns, DistMatrix *matrix);

/* The last: `matrix` takes the values and ghosts of `pairs`, which has its columns and half its rows. */
Status complex_take_pairs(Job *job, DistMatrix *pairs, DistMatrix *matrix);

/* The places on the diagonal of the complex matrix that hold an entry. */
int64_t complex_stored_diagonals(const Job *job, const DistMatrix *matrix);

/* The traits of the complex matrix, given those of its real equivalent. */
lamina_matrix_traits complex_traits(const Job *job, const DistMatrix *matrix, const lamina_matrix_traits *equivalent);

#endif
