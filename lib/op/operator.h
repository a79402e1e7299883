/* The distributed matrix on the devices: a multiplication with its halo exchange hidden behind the interior. */
#ifndef LAMINA_OP_OPERATOR_H
#define LAMINA_OP_OPERATOR_H

#include "comm/halo/halo.h"
#include "op/reduction.h"
#include "op/stored/product.h"

typedef struct Operator {
    Device *device;
    DeviceMatrix local;

    const HaloPlan *plan;
    int32_t columns; /* of the vectors that it multiplies */
    Allocation piece_sums;
    Allocation send_index;
    Halo halo;
} Operator;

/* What the device holds for it beside the tiers. */
int64_t operator_fixed_bytes(const Device *device, const PackedMatrix *packed, const HaloPlan *plan, int32_t columns);

/* Local. `packed` and `plan` are borrowed. The caller destroys `a`, also after a failure. */
Status operator_create(Device *device, const PackedMatrix *packed, const Tiers *tiers, const HaloPlan *plan,
                       int32_t columns, Operator *a);
void operator_destroy(Operator *a);

/* Local, once the device has finished. */
Status operator_set_columns(Operator *a, int32_t columns);

/* Collective: fills x's ghosts. */
void operator_exchange(Operator *a, Buffer x);

/* Collective: y = A x, or as the KernelFlags say, unless the method has stopped. It fills x's ghosts, and leaves its
 * sums for workspace_reduce(). */
void operator_apply(Operator *a, Workspace *space, Product product);

#endif
