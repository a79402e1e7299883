/* Balancing rows whose nonzeros are still spread over the ranks. */
#ifndef LAMINA_SPARSE_ASSEMBLY_CUTS_H
#define LAMINA_SPARSE_ASSEMBLY_CUTS_H

#include "comm/layout.h"
#include "sparse/assembly/entries.h"

/* Collective. Each cut misses the ideal one by at most half a row or 1/256 of a rank's nonzeros, before align_rows()
 * rounds those of a square matrix. None depends on which rank holds which nonzero. `block_size` is 2 for a set of
 * complex pairs, else 1. */
Status cuts_balance_rows(Job *job, const EntrySet *set, int32_t block_size, Layout *rows);

#endif
