/* Conjugate gradients with a preconditioner that has kernels of its own: two reductions an iteration. The same
 * recurrence on the normal equations, A'A x = b, refines what LSQR finds in single precision. */
#include "krylov/krylov.h"

#include "comm/host_vector.h"

enum { R = VECTOR_B, X = VECTOR_METHOD, P, Q, Z, VECTORS, A_P = VECTORS /* for the normal equations */ };

#define LAUNCH_ON_UNKNOWNS(...) LAUNCH_OVER(k->space, k->space->shape.unknowns, __VA_ARGS__)

static void start(Krylov *k) {
    const Buffer r = krylov_vector(k, R), p = krylov_vector(k, P);
    krylov_clear(k, X, X + 1);
    krylov_precondition(k, p, r);
    LAUNCH_ON_UNKNOWNS(KERNEL_DOT, until_stop(), r, p);
    workspace_reduce(k->space, 1, STEP_PCG_START, S_STOP);
    if (krylov_has_direction(k))
        krylov_aim(k, p);
}

/* q = A p, or A'A p;  alpha = r.z / p.q */
static void multiply(Krylov *k, Buffer p, Buffer q) {
    if (k->method->is_normal) {
        const Buffer a_p = krylov_vector(k, A_P);
        operator_apply(k->a, k->space, (Product){.x = p, .y = a_p, .flags = FLAG_SUM_Y_Y});
        workspace_reduce(k->space, 1, STEP_PCG_ALPHA, S_STOP);
        operator_apply(k->transposed, k->space, (Product){.x = a_p, .y = q});
    } else {
        operator_apply(k->a, k->space, (Product){.x = p, .y = q, .w = p, .flags = FLAG_SUM_W_Y});
        workspace_reduce(k->space, 1, STEP_PCG_ALPHA, S_STOP);
    }
}

static void iterate(Krylov *k) {
    const Buffer x = krylov_vector(k, X), r = krylov_vector(k, R), p = krylov_vector(k, P), q = krylov_vector(k, Q),
                 z = krylov_vector(k, Z);
    multiply(k, p, q);
    /* x += alpha p;  r -= alpha q;  z = M r;  beta = -alpha z.q / (the last r.z) */
    const bool tests_first = k->pc->hierarchy != NULL; /* a reduction more, to spare the last cycle */
    LAUNCH_ON_UNKNOWNS(KERNEL_PCG_UPDATE, with_flags(until_stop(), tests_first ? 0 : FLAG_HOLD_SUMS), x, r, p, q);
    if (tests_first)
        workspace_reduce(k->space, 1, STEP_PCG_RESIDUAL, S_STOP);
    krylov_precondition(k, z, r);
    LAUNCH_ON_UNKNOWNS(KERNEL_DOT_PAIR, until_stop(), z, r, q);
    workspace_reduce(k->space, 2, tests_first ? STEP_PCG_BETA : STEP_PCG_END, S_STOP);
    /* p = z + beta p */
    LAUNCH_ON_UNKNOWNS(KERNEL_PCG_DIRECTION, until_stop(), p, z);
}

static void carry(Krylov *k, int32_t column, double *d, double *z) {
    workspace_download(k->space, d, buffer_column(krylov_vector(k, P), column));
    workspace_download(k->space, z, buffer_column(krylov_vector(k, Z), column));
    host_add_multiple(k->space->device->job, d, d, -1, z, k->space->shape.unknowns);
}

const KrylovMethod pcg_method = {.vectors = VECTORS,
                                 .use = USE_DEFINITE,
                                 .work = {1, 14, 2},
                                 .start = start,
                                 .iterate = iterate,
                                 .keep = krylov_keep_x,
                                 .breakdown = CG_BREAKDOWN,
                                 .carry = carry};

const KrylovMethod normal_cg_method = {.vectors = A_P + 1,
                                       .use = USE_NORMAL,
                                       .is_normal = true,
                                       .work = {2, 19, 2},
                                       .start = start,
                                       .iterate = iterate,
                                       .keep = krylov_keep_x,
                                       .breakdown = "the columns are dependent"};
