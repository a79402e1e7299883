/* Conjugate gradients with a preconditioner that has kernels of its own: two reductions an iteration. The same
 * recurrence on the normal equations, A'A x = b, refines what LSQR finds in single precision. */
#include "krylov/pcg.h"

#include "comm/host_vector.h"

enum { R = VECTOR_B, X = VECTOR_METHOD, P, Q, Z, VECTORS, A_P = VECTORS /* for the normal equations */ };

#define LAUNCH_ON_UNKNOWNS(...) LAUNCH_OVER(&k->frame, k->frame.shape.unknowns, __VA_ARGS__)

static void start(Krylov *k) {
    const Buffer r = krylov_vector(k, R), p = krylov_vector(k, P);
    krylov_clear(k, X, X + 1);
    krylov_precondition(k, p, r);
    LAUNCH_ON_UNKNOWNS(KERNEL_DOT, until_stop(), r, p);
    frame_reduce(&k->frame, 1, STEP_PCG_START, S_STOP);
    if (krylov_has_direction(k))
        krylov_aim(k, p);
}

/* q = A p, or A'A p;  alpha = r.z / p.q */
static void multiply(Krylov *k, Buffer p, Buffer q) {
    if (k->method->is_normal) {
        const Buffer a_p = krylov_vector(k, A_P);
        krylov_multiply(k, (Product){.x = p, .y = a_p, .flags = FLAG_SUM_Y_Y});
        frame_reduce(&k->frame, 1, STEP_PCG_ALPHA, S_STOP);
        krylov_multiply_transposed(k, q, a_p);
    } else {
        krylov_multiply(k, (Product){.x = p, .y = q, .w = p, .flags = FLAG_SUM_W_Y});
        frame_reduce(&k->frame, 1, STEP_PCG_ALPHA, S_STOP);
    }
}

static void iterate(Krylov *k) {
    const Buffer x = krylov_vector(k, X), r = krylov_vector(k, R), p = krylov_vector(k, P), q = krylov_vector(k, Q),
                 z = krylov_vector(k, Z);
    multiply(k, p, q);
    /* x += alpha p;  r -= alpha q;  z = M r;  beta = -alpha z.q / (the last r.z) */
    const bool tests_first =
        linop_has(k->pc, PROPERTY_LOWERS_ERROR | PROPERTY_NEEDS_HOST); /* a reduction more, to spare the last M r */
    LAUNCH_ON_UNKNOWNS(KERNEL_PCG_UPDATE, with_flags(until_stop(), tests_first ? 0 : FLAG_HOLD_SUMS), x, r, p, q);
    if (tests_first)
        frame_reduce(&k->frame, 1, STEP_PCG_RESIDUAL, S_STOP);
    if (linop_has(k->pc, PROPERTY_NEEDS_HOST))
        frame_read_scalars(&k->frame);
    krylov_precondition(k, z, r);
    LAUNCH_ON_UNKNOWNS(KERNEL_DOT_PAIR, until_stop(), z, r, q);
    frame_reduce(&k->frame, 2, tests_first ? STEP_PCG_BETA : STEP_PCG_END, S_STOP);
    /* p = z + beta p */
    LAUNCH_ON_UNKNOWNS(KERNEL_PCG_DIRECTION, until_stop(), p, z);
}

static void carry(Krylov *k, int32_t column, double *d, double *z) {
    frame_download(&k->frame, d, buffer_column(krylov_vector(k, P), column));
    frame_download(&k->frame, z, buffer_column(krylov_vector(k, Z), column));
    host_add_multiple(k->frame.shape.job, d, d, -1, z, k->frame.shape.unknowns);
}

const KrylovMethod pcg_method = {.vectors = VECTORS,
                                 .requirement = REQUIRE_DEFINITE,
                                 .work = {1, 14, 2},
                                 .start = start,
                                 .iterate = iterate,
                                 .keep = krylov_keep_x,
                                 .carry = carry};

const KrylovMethod normal_cg_method = {.vectors = A_P + 1,
                                       .requirement = REQUIRE_NORMAL,
                                       .is_normal = true,
                                       .work = {2, 19, 2},
                                       .start = start,
                                       .iterate = iterate,
                                       .keep = krylov_keep_x};
