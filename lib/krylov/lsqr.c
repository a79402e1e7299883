/* LSQR (Paige and Saunders): the x of least residual and, without a preconditioner, of least norm among those. Jacobi
 * here scales the columns of A to norm 1. */
#include "krylov/pcg.h"
#include "krylov/type.h"

enum { U = VECTOR_B, X = VECTOR_METHOD, W, P, V, PRODUCT, VECTORS };

/* w = v - delta w;  x += (phi / rho) w;  alpha v = A'u - beta v */
static void step_right(Krylov *k, Step step) {
    const Buffer product = krylov_vector(k, PRODUCT);
    krylov_multiply_transposed(k, product, krylov_vector(k, U));
    LAUNCH_OVER(&k->frame, k->frame.shape.unknowns, KERNEL_LSQR_RIGHT, while_running(k), krylov_vector(k, X),
                krylov_vector(k, W), krylov_vector(k, P), krylov_vector(k, V), product, k->diagonal);
    frame_reduce(&k->frame, 2, step, S_STOP);
}

static void start(Krylov *k) {
    krylov_clear(k, X, PRODUCT);
    LAUNCH(&k->frame, KERNEL_DOT, always(), krylov_vector(k, U), krylov_vector(k, U));
    frame_reduce(&k->frame, 1, STEP_LSQR_START, S_STOP);
    step_right(k, STEP_LSQR_FIRST);
}

static void iterate(Krylov *k) {
    const Buffer product = krylov_vector(k, PRODUCT);
    /* beta u = A v - alpha u */
    krylov_multiply(k, (Product){.x = krylov_vector(k, V), .y = product});
    LAUNCH(&k->frame, KERNEL_LSQR_LEFT, until_stop(), krylov_vector(k, U), product);
    frame_reduce(&k->frame, 1, STEP_LSQR_ROTATE, S_STOP);
    step_right(k, k->least_squares ? STEP_LSQR_NEXT_NORMAL : STEP_LSQR_NEXT);
}

static const KrylovMethod lsqr_method = {.vectors = VECTORS,
                                         .requirement = REQUIRE_NORMAL,
                                         .refiner = &normal_cg_method,
                                         .work = {2, 17, 2},
                                         .start = start,
                                         .iterate = iterate,
                                         .keep = krylov_keep_x};

const LinOpType lsqr_type =
    KRYLOV_TYPE("lsqr", PROPERTY_NONSYMMETRIC | PROPERTY_NEEDS_DIAGONAL | PROPERTY_LEAST_SQUARES, krylov_settings,
                &lsqr_method, &lsqr_method, "the matrix is singular on the space that it searched");
