#include "op/operator.h"

#include "device/reals.h"

int64_t operator_fixed_bytes(const Device *device, const PackedMatrix *packed, const HaloPlan *plan, int32_t columns) {
    return device_matrix_directory_bytes(device, packed) + allocation_bytes(plan->sends * (int64_t)sizeof(int32_t)) +
           allocation_bytes(columns * reals_bytes(device, plan->sends)) +
           columns * allocation_bytes(reals_bytes(device, packed->piece_count));
}

static void release_columns(Operator *a) {
    device_release(a->device, &a->piece_sums);
    halo_destroy(&a->halo);
}

Status operator_set_columns(Operator *a, int32_t columns) {
    Device *device = a->device;
    release_columns(a);
    a->columns = columns;
    TRY(halo_create(device, a->plan, columns, &a->halo));
    return device_allocate_columns(device, reals_bytes(device, a->local.packed->piece_count), columns, &a->piece_sums);
}

Status operator_create(Device *device, const PackedMatrix *packed, const Tiers *tiers, const HaloPlan *plan,
                       int32_t columns, Operator *a) {
    *a = (Operator){.device = device, .local.packed = packed, .plan = plan};
    TRY(operator_set_columns(a, columns));
    TRY(device_allocate_copy(device, plan->send_index, plan->sends * (int64_t)sizeof(int32_t), &a->send_index));
    return device_matrix_create(device, packed, tiers, &a->local);
}

void operator_destroy(Operator *a) {
    device_matrix_destroy(&a->local);
    device_release(a->device, &a->send_index);
    release_columns(a);
    *a = (Operator){0};
}

static void start_exchange(Operator *a, Buffer x) {
    const Buffer outgoing = halo_begin(&a->halo);
    product_gather(a->device, a->halo.stream, outgoing, x, a->send_index.buffer, a->plan->sends, a->columns);
    halo_start(&a->halo, reals_at(a->device, x, a->local.packed->owned_columns));
}

void operator_exchange(Operator *a, Buffer x) {
    if (!halo_has_neighbours(&a->halo))
        return;
    start_exchange(a, x);
    halo_await(&a->halo);
    halo_end(&a->halo);
}

static void multiply_with_exchange(Operator *a, const Product *product) {
    start_exchange(a, product->x);
    product_issue_interior(&a->local, product, halo_advance, &a->halo);
    halo_await(&a->halo);
    product_issue_boundary(&a->local, product);
    halo_end(&a->halo);
}

void operator_apply(Operator *a, Workspace *space, Product product) {
    const int32_t sum_flags = product.flags & (FLAG_SUM_W_Y | FLAG_SUM_Y_Y | FLAG_JACOBI);
    const bool fused = a->device->config->kernel_optimizations.fusion;
    const bool sums_apart = sum_flags != 0 && (!fused || a->columns > 1);
    const bool smoothing_apart = (product.flags & FLAG_SMOOTH) != 0 && !fused;
    if (sums_apart)
        product.flags &= ~sum_flags;
    if ((product.flags & FLAG_SMOOTH) != 0)
        product.diagonal.pitch = 0; /* all columns share it */
    if (smoothing_apart)
        product.flags = (product.flags & ~FLAG_SMOOTH) | FLAG_RESIDUAL;
    product.scalars = space->scalars.buffer;
    product.partials = space->partials.buffer;
    product.piece_sums = a->piece_sums.buffer;
    product.columns = a->columns;
    if (halo_has_neighbours(&a->halo)) {
        multiply_with_exchange(a, &product);
    } else {
        product_issue_interior(&a->local, &product, NULL, NULL);
        product_issue_boundary(&a->local, &product);
    }
    if (smoothing_apart)
        product_issue_smoothing(&a->local, &product);
    space->parts = device_matrix_parts(&a->local);
    if (sums_apart)
        LAUNCH(space, KERNEL_PRODUCT_SUMS, ((KernelParameters){.gate = S_STOP, .flags = sum_flags}), product.y,
               product.w, product.diagonal);
}
