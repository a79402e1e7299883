#include "op/stored/spmv.h"

#include "device/reals.h"

int64_t stored_fixed_bytes(const Device *device, const StoredMatrix *matrix, int32_t nrhs) {
    return device_matrix_directory_bytes(device, &matrix->packed) + exchange_bytes(device, &matrix->exchange, nrhs) +
           nrhs * allocation_bytes(reals_bytes(device, matrix->packed.piece_count));
}

Status stored_allocate(StoredMatrix *matrix, Device *device, int32_t nrhs) {
    TRY(exchange_allocate(&matrix->exchange, device, nrhs));
    TRY(device_allocate_columns(device, reals_bytes(device, matrix->packed.piece_count), nrhs, &matrix->piece_sums));
    if (stored_is_placed(matrix))
        return LAMINA_OK;
    matrix->tiers.made = matrix->payload.on_device.buffer;
    const Status status = device_matrix_create(device, &matrix->packed, &matrix->tiers, &matrix->local);
    if (status != LAMINA_OK) {
        device_finish_all(device); /* the ring's first uploads */
        device_matrix_destroy(&matrix->local);
    }
    return status;
}

void stored_release(StoredMatrix *matrix, bool keeps_layers) {
    device_release(matrix->exchange.halo.device, &matrix->piece_sums);
    matrix->panel = (Panel){0};
    exchange_release(&matrix->exchange);
    if (!keeps_layers)
        device_matrix_destroy(&matrix->local);
}

static void multiply_with_exchange(StoredMatrix *matrix, const Product *product) {
    Halo *halo = &matrix->exchange.halo;
    exchange_start(&matrix->exchange, product->x, reals_at(halo->device, product->x, matrix->packed.owned_columns));
    product_issue_interior(&matrix->local, product, halo_advance, halo);
    halo_await(halo);
    product_issue_boundary(&matrix->local, product);
    halo_end(halo);
}

void stored_multiply(StoredMatrix *matrix, Frame *frame, Product product) {
    const int32_t sum_flags = product.flags & (FLAG_SUM_W_Y | FLAG_SUM_Y_Y | FLAG_JACOBI);
    const bool fused = frame->device->config->kernel_optimizations.fusion;
    const bool sums_apart = sum_flags != 0 && (!fused || frame->nrhs > 1);
    const bool smoothing_apart = (product.flags & FLAG_SMOOTH) != 0 && !fused;
    if (sums_apart)
        product.flags &= ~sum_flags;
    if ((product.flags & FLAG_SMOOTH) != 0)
        product.diagonal.pitch = 0; /* all columns share it */
    if (smoothing_apart)
        product.flags = (product.flags & ~FLAG_SMOOTH) | FLAG_RESIDUAL;
    product.scalars = frame->scalars.buffer;
    product.partials = frame->partials.buffer;
    product.piece_sums = matrix->piece_sums.buffer;
    product.panel = matrix->panel;
    product.nrhs = frame->nrhs;
    if (halo_has_neighbours(&matrix->exchange.halo)) {
        multiply_with_exchange(matrix, &product);
    } else {
        product_issue_interior(&matrix->local, &product, NULL, NULL);
        product_issue_boundary(&matrix->local, &product);
    }
    if (smoothing_apart)
        product_issue_smoothing(&matrix->local, &product);
    frame->parts = device_matrix_parts(&matrix->local);
    if (sums_apart)
        LAUNCH(frame, KERNEL_PRODUCT_SUMS, ((KernelParameters){.gate = S_STOP, .flags = sum_flags}), product.y,
               product.w, product.diagonal);
}
