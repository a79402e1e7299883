/* Which rank owns which indices: consecutive ranges in rank order, any of which may be empty. */
#ifndef LAMINA_COMM_LAYOUT_H
#define LAMINA_COMM_LAYOUT_H

#include "base/job.h"

/* Of a rank's rows or columns. It leaves room for the padding of a slice or a grid of threads within 32 bits. */
enum { MAX_LOCAL_SIZE = 2000000000 };

typedef struct Layout {
    int64_t total;
    int64_t first; /* this rank's range */
    int32_t count;
    int ranks;
    int64_t *begin; /* ranks + 1: rank r owns [begin[r], begin[r + 1]) */
} Layout;

/* Collective: from each rank's count. Refuses a count past MAX_LOCAL_SIZE. */
Status layout_create(Job *job, int64_t count, Layout *layout);
void layout_destroy(Layout *layout);

/* The rank that owns `index`, which is in [0, total). */
int layout_owner(const Layout *layout, int64_t index);

#endif
