/* Building a DistMatrix from loose entries. */
#ifndef LAMINA_SPARSE_ASSEMBLY_ASSEMBLE_H
#define LAMINA_SPARSE_ASSEMBLY_ASSEMBLE_H

#include "sparse/assembly/entries.h"
#include "sparse/matrix.h"

/* Collective. The rows are laid out like `rows`, or balanced by entries where that is NULL. Entries in the same place
 * are summed, in an order that depends on their values alone, and `duplicates` counts those of `set` that were added to
 * another. `set` is used up. The caller destroys it and `matrix`, also after a failure. */
Status dist_matrix_assemble(Job *job, EntrySet *set, const Layout *rows, DistMatrix *matrix, int64_t *duplicates);

/* The same with both layouts given. */
Status dist_matrix_assemble_onto(Job *job, EntrySet *set, const Layout *rows, const Layout *columns,
                                 DistMatrix *matrix);

#endif
