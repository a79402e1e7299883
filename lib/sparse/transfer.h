/* Fetching any items of a distributed array, by messages between only the ranks concerned. */
#ifndef LAMINA_SPARSE_TRANSFER_H
#define LAMINA_SPARSE_TRANSFER_H

#include "comm/halo_plan.h"
#include "device/engine.h"

typedef struct Transfer {
    HaloPlan plan;
    int32_t *index; /* of each wanted item, among the rank's own and then the plan's ghosts */
    int32_t count;
    int32_t owned;
} Transfer;

/* Collective: for `count` global indices in any order, or for those from `first` on. The caller destroys `transfer`,
 * also after a failure. */
Status transfer_create(Job *job, const Layout *layout, const int64_t *wanted, int32_t count, Transfer *transfer);
Status transfer_create_range(Job *job, const Layout *layout, int64_t first, int32_t count, Transfer *transfer);
void transfer_destroy(Transfer *transfer);

/* Collective, on a host's engine, for items of whole words. */
Status transfer_items(Engine *engine, const Transfer *transfer, const void *own, void *wanted, size_t item_bytes);

#endif
