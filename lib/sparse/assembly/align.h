/* Moving the cuts between ranks so that they split no node: a run of up to 8 rows that belong to one mesh point. */
#ifndef LAMINA_SPARSE_ASSEMBLY_ALIGN_H
#define LAMINA_SPARSE_ASSEMBLY_ALIGN_H

#include "comm/layout.h"

typedef struct EntryCounter {
    /* Adds to load[r] so that its sum over all ranks is the nonzeros of rank r's rows. `moved` has only `ranks` and
     * `begin`, and is `rows` with other cuts or the same. */
    void (*count)(const void *context, const Layout *rows, const Layout *moved, int64_t *load);
    const void *context;
} EntryCounter;

/* Collective. Rounds the cuts of a square matrix to multiples of gcd(total rows, 840), which every possible node size
 * divides. It takes 24 or 6 for 840, or else leaves the cuts alone, where the unit would be large for a rank or would
 * add over 5% and 1,024 nonzeros to the fullest one. Each of `rows` stands for `block_size` rows of the stored matrix.
 */
Status align_rows(Job *job, EntryCounter counter, int32_t block_size, Layout *rows);

/* The same for a layout of any number of ranks, of which it changes only `begin`. */
Status align_cuts(Job *job, EntryCounter counter, int32_t block_size, Layout *rows);

#endif
