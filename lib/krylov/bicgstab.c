/* BiCGStab, preconditioned from the right so that its residual is that of the system itself. */
#include "krylov/type.h"

enum {
    SHADOW = VECTOR_B,
    X = VECTOR_METHOD,
    R,
    P,
    V,
    Z,
    T,
    VECTORS,
    M_P = VECTORS /* for a preconditioner with kernels of its own */
};

static void start(Krylov *k) {
    const Buffer b = krylov_vector(k, SHADOW);
    krylov_clear(k, X, Z);
    LAUNCH(&k->frame, KERNEL_COPY, always(), krylov_vector(k, R), b);
    LAUNCH(&k->frame, KERNEL_DOT, always(), b, b);
    frame_reduce(&k->frame, 1, STEP_BICGSTAB_START, S_STOP);
}

/* Passes over a vector: 4 + 3 + 3 + 2 + 7, and 5 more for Jacobi. */
static void iterate(Krylov *k) {
    const Buffer x = krylov_vector(k, X), r = krylov_vector(k, R), p = krylov_vector(k, P), v = krylov_vector(k, V),
                 z = krylov_vector(k, Z), t = krylov_vector(k, T), shadow = krylov_vector(k, SHADOW);
    const bool applies = krylov_applies(k), has_z = applies || krylov_has_jacobi(k);
    const Buffer m_p = applies ? krylov_vector(k, M_P) : p;
    /* p = r + beta (p - omega v); Jacobi keeps only p / d */
    LAUNCH(&k->frame, KERNEL_BICGSTAB_DIRECTION, while_running(k), p, r, v, k->diagonal);
    if (applies)
        krylov_precondition(k, m_p, p);
    /* v = A M p;  alpha = shadow.r / shadow.v */
    krylov_multiply(k, (Product){.x = m_p, .y = v, .w = shadow, .flags = FLAG_SUM_W_Y});
    frame_reduce(&k->frame, 1, STEP_BICGSTAB_ALPHA, S_STOP);
    /* r -= alpha v;  z = M r */
    LAUNCH(&k->frame, KERNEL_BICGSTAB_HALF_STEP, while_running(k), r, v, z, k->diagonal);
    if (applies)
        krylov_precondition(k, z, r);
    /* t = A z;  omega = r.t / t.t */
    krylov_multiply(k, (Product){.x = has_z ? z : r, .y = t, .w = r, .flags = FLAG_SUM_W_Y | FLAG_SUM_Y_Y});
    frame_reduce(&k->frame, 2, STEP_BICGSTAB_OMEGA, S_STOP);
    /* x += alpha M p + omega z;  r -= omega t;  beta = (shadow.r / its last value) (alpha / omega) */
    LAUNCH(&k->frame, KERNEL_BICGSTAB_UPDATE, with_flags(until_stop(), has_z ? FLAG_JACOBI : 0), x, r, m_p, t, shadow,
           z);
    frame_reduce(&k->frame, 2, STEP_BICGSTAB_BETA, S_STOP);
}

#define EITHER_FORM .drifts = true, .work = {2, 24, 3}, .start = start, .iterate = iterate, .keep = krylov_keep_x

static const KrylovMethod bicgstab_method = {.vectors = VECTORS, EITHER_FORM};
static const KrylovMethod pbicgstab_method = {.vectors = M_P + 1, EITHER_FORM};

const LinOpType bicgstab_type = KRYLOV_TYPE("bicgstab", PROPERTY_NONSYMMETRIC, krylov_settings, &bicgstab_method,
                                            &pbicgstab_method, "an inner product that it divides by vanished");
