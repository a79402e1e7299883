/* Rows drawn at random, which are the same on any number of ranks. */
#ifndef LAMINA_COMM_SAMPLE_H
#define LAMINA_COMM_SAMPLE_H

#include "base/integer.h"
#include "base/random.h"
#include "comm/layout.h"

/* The global number of the first row of a node of `block_size`. */
static inline int64_t sample_node(const Layout *rows, uint64_t sample, int32_t block_size) {
    return (int64_t)(random_mix(sample) % (uint64_t)larger(rows->total / block_size, 1)) * block_size;
}

/* -1 for a row of another rank. */
static inline int32_t layout_own_index(const Layout *rows, int64_t global) {
    return global >= rows->first && global < rows->first + rows->count ? (int32_t)(global - rows->first) : -1;
}

/* -1 for a row of another rank. */
static inline int32_t sample_own_row(const Layout *rows, uint64_t sample) {
    return layout_own_index(rows, sample_node(rows, sample, 1));
}

#endif
