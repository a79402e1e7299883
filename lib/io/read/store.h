/* The bytes of an input, any range of which any rank can have. A file that every rank sees is read in place. Any other
 * is dealt out by rank 0 in blocks, so that each rank holds an equal share. */
#ifndef LAMINA_IO_READ_STORE_H
#define LAMINA_IO_READ_STORE_H

#include "io/read/input.h"

/* Of the numbers in a binary file. It keeps every offset within 63 bits. */
#define COUNT_LIMIT (INT64_C(1) << 56)

typedef struct Store {
    Job *job;
    Input *input;
    int64_t dealt; /* bytes */
    bool ended;
    char **block; /* block k of the input is number k / ranks on rank k % ranks */
    int64_t blocks;
    int64_t room;       /* in `block` */
    bool on_first_rank; /* the bytes are not the input's, and rank 0 has them all at `whole` */
    const char *whole;
} Store;

/* Bytes that one rank can read by itself. */
typedef struct Range {
    const Input *input;
    int64_t offset;
    char *copy; /* owned; NULL in place */
} Range;

void store_destroy(Store *store);

/* Collective: how many of the first `wanted` bytes exist. */
Status store_reach(Store *store, int64_t wanted, int64_t *reached);

/* Collective: each rank names its own range of what was reached. The caller frees range->copy, also after a failure. */
Status store_fetch(const Store *store, int64_t offset, int64_t bytes, Range *range);

/* Collective: the same few bytes for every rank. */
Status store_read(const Store *store, int64_t offset, int64_t bytes, char *out);

/* `at` counts from the start of the range. Threads may call it at the same time. */
Status range_read(Error *error, const Range *range, int64_t at, int64_t bytes, char *out);

#endif
