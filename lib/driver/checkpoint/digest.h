/* Sums of hashed words, modulo 2^64. Each word is hashed with its place, so the terms may be added in any order, and
 * a digest does not depend on the ranks or threads. It shows accidents, and is no defence against forgery. */
#ifndef LAMINA_DRIVER_CHECKPOINT_DIGEST_H
#define LAMINA_DRIVER_CHECKPOINT_DIGEST_H

#include "sparse/matrix.h"

/* Local: of `count` 64-bit words, the first of which has the place `first`. */
uint64_t digest_words(const Job *job, const void *words, int64_t count, int64_t first);

/* Collective: the sum over the ranks. */
uint64_t digest_join(const Job *job, uint64_t own);

/* Collective. */
uint64_t digest_matrix(const Job *job, const DistMatrix *matrix);

#endif
