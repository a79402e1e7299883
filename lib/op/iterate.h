/* The x of a stationary iteration. A fused sweep writes from one vector into another, so the two trade places. */
#ifndef LAMINA_OP_ITERATE_H
#define LAMINA_OP_ITERATE_H

#include "op/matrix.h"

struct Iterate {
    Buffer b;
    Buffer x;
    Buffer spare;
    bool is_zero; /* x, which then has not been written */
};

static inline void iterate_trade(Iterate *iterate) {
    *iterate = (Iterate){.b = iterate->b, .x = iterate->spare, .spare = iterate->x};
}

/* Into `spare`. */
static inline void iterate_form_residual(const Iterate *iterate, Matrix *a, Frame *frame) {
    linop_multiply(&a->op, frame,
                   (Product){.x = iterate->x, .y = iterate->spare, .w = iterate->b, .flags = FLAG_RESIDUAL});
}

/* x <- x + damping M (b - A x), for any M. */
static inline void iterate_sweep(Iterate *iterate, Matrix *a, Frame *frame, LinOp *m, Buffer change, double damping) {
    const KernelParameters damped = with_flags(scaled_until_stop(damping), iterate->is_zero ? 0 : FLAG_ADD);
    if (!iterate->is_zero)
        iterate_form_residual(iterate, a, frame);
    linop_apply(m, frame, change, iterate->is_zero ? iterate->b : iterate->spare);
    LAUNCH_OVER(frame, a->rows, KERNEL_COPY, damped, iterate->x, change);
    iterate->is_zero = false;
}

/* For an `apply` that trades so many times, and then calls iterate_end(). */
static inline Iterate iterate_begin(const LinOp *op, Buffer z, Buffer r, Buffer spare, int32_t trades) {
    const bool begins_in_z = (trades % 2 == 0) == (linop_output_sign(op) > 0);
    return (Iterate){.b = r, .x = begins_in_z ? z : spare, .spare = begins_in_z ? spare : z, .is_zero = true};
}

static inline void iterate_end(const LinOp *op, Frame *frame, const Iterate *iterate, Buffer z) {
    if (linop_output_sign(op) < 0)
        LAUNCH_OVER(frame, op->request.matrix->rows, KERNEL_COPY, scaled_until_stop(-1), z, iterate->x);
}

#endif
