/* Conjugate orthogonal conjugate gradients, for a complex matrix that equals its transpose: CG with sums that do not
 * conjugate (van der Vorst and Melissen). So on a real matrix it is CG. */
#include "krylov/pcg.h"
#include "krylov/type.h"

enum { R = VECTOR_B, X = VECTOR_METHOD, P, Q, Z, VECTORS }; /* as CG has them */

#define LAUNCH_ON_NUMBERS(...) LAUNCH_OVER(&k->frame, k->frame.shape.rows / 2, __VA_ARGS__)

static bool is_real(const Krylov *k) {
    return !k->a->host->matrix->is_complex;
}

static void start(Krylov *k) {
    if (is_real(k)) {
        pcg_method.start(k);
        return;
    }
    const Buffer r = krylov_vector(k, R), p = krylov_vector(k, P);
    krylov_clear(k, X, X + 1);
    krylov_precondition(k, p, r);
    LAUNCH_ON_NUMBERS(KERNEL_COCG_DOT, until_stop(), r, p);
    frame_reduce(&k->frame, 2, STEP_COCG_START, S_STOP);
}

static void iterate(Krylov *k) {
    if (is_real(k)) {
        pcg_method.iterate(k);
        return;
    }
    const Buffer x = krylov_vector(k, X), r = krylov_vector(k, R), p = krylov_vector(k, P), q = krylov_vector(k, Q),
                 z = krylov_vector(k, Z);
    /* q = A p;  alpha = r.z / p.q */
    krylov_multiply(k, (Product){.x = p, .y = q});
    LAUNCH_ON_NUMBERS(KERNEL_COCG_DOT, until_stop(), p, q);
    frame_reduce(&k->frame, 2, STEP_COCG_ALPHA, S_STOP);
    /* x += alpha p;  r -= alpha q;  z = M r;  beta = r.z / its last value */
    LAUNCH_ON_NUMBERS(KERNEL_COCG_UPDATE, with_flags(until_stop(), FLAG_HOLD_SUMS), x, r, p, q);
    krylov_precondition(k, z, r);
    LAUNCH_ON_NUMBERS(KERNEL_COCG_DOT, until_stop(), r, z);
    frame_reduce(&k->frame, 2, STEP_COCG_END, S_STOP);
    /* p = z + beta p */
    LAUNCH_ON_NUMBERS(KERNEL_COCG_DIRECTION, until_stop(), p, z);
}

static const KrylovMethod cocg_method = {.vectors = VECTORS,
                                         .requirement = REQUIRE_DEFINITE,
                                         .drifts = true,
                                         .work = {1, 16, 2},
                                         .start = start,
                                         .iterate = iterate,
                                         .keep = krylov_keep_x};

const LinOpType cocg_type = KRYLOV_TYPE("cocg", PROPERTY_NEEDS_SYMMETRY | PROPERTY_UNCONJUGATED, krylov_settings,
                                        &cocg_method, &cocg_method, "an inner product that it divides by vanished");
