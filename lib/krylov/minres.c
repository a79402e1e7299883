/* MINRES (Paige and Saunders), for any symmetric matrix. It minimises the residual in the preconditioner's norm, and
 * carries r itself as well, so that it stops by the plain one. Each of U, Z and W is a pair that trades places. */
#include "krylov/type.h"

enum { R = VECTOR_B, X = VECTOR_METHOD, U, W = U + 2, Z = W + 2, A_Z = Z + 2, VECTORS };

static Buffer current(const Krylov *k, int32_t pair) {
    return krylov_vector(k, pair + k->turn);
}

static Buffer other(const Krylov *k, int32_t pair) {
    return krylov_vector(k, pair + 1 - k->turn);
}

/* alpha = z.Az / beta^2 */
static void multiply(Krylov *k, Step step) {
    const Buffer z = current(k, Z);
    krylov_multiply(k, (Product){.x = z, .y = krylov_vector(k, A_Z), .w = z, .flags = FLAG_SUM_W_Y});
    frame_reduce(&k->frame, 1, step, S_STOP);
}

static void precondition(Krylov *k, Buffer z, Buffer u) {
    krylov_precondition(k, z, u);
    LAUNCH(&k->frame, KERNEL_DOT, until_stop(), u, z);
}

static void start(Krylov *k) {
    krylov_clear(k, X, Z);
    LAUNCH(&k->frame, KERNEL_COPY, always(), current(k, U), krylov_vector(k, R));
    precondition(k, current(k, Z), current(k, U));
    frame_reduce(&k->frame, 1, STEP_MINRES_START, S_STOP);
    multiply(k, STEP_MINRES_FIRST);
}

static void iterate(Krylov *k) {
    /* next u = (A z - alpha u) / beta - (beta / last beta) last u;  next z = M u;  next beta = sqrt(u.z) */
    LAUNCH(&k->frame, KERNEL_MINRES_LANCZOS, while_running(k), other(k, U), current(k, U), krylov_vector(k, A_Z),
           other(k, Z), k->diagonal);
    if (krylov_applies(k))
        precondition(k, other(k, Z), other(k, U));
    frame_reduce(&k->frame, 1, STEP_MINRES_ROTATE, S_STOP);
    /* next w = (z / beta - delta w - epsilon last w) / rho;  x += phi w */
    LAUNCH(&k->frame, KERNEL_MINRES_UPDATE, with_flags(until_stop(), FLAG_HOLD_SUMS), krylov_vector(k, X),
           krylov_vector(k, R), other(k, W), current(k, W), current(k, Z), other(k, U));
    k->turn = 1 - k->turn;
    multiply(k, STEP_MINRES_NEXT);
}

static const KrylovMethod minres_method = {.vectors = VECTORS,
                                           .requirement = REQUIRE_POSITIVE,
                                           .work = {1, 17, 2},
                                           .start = start,
                                           .iterate = iterate,
                                           .keep = krylov_keep_x};

const LinOpType minres_type =
    KRYLOV_TYPE("minres", PROPERTY_NEEDS_SYMMETRY, krylov_settings, &minres_method, &minres_method,
                "the matrix is singular or not symmetric, or the preconditioner is indefinite");
