/* Conjugate gradients, for a symmetric definite matrix: one halo exchange and one reduction an iteration.
 *
 * The textbook waits for the new r.z before it can form beta. Here beta comes from a prediction of that sum, and the
 * true one is used from the next reduction on, so errors do not build up (Meurant's variant; Chen and Carson call the
 * idea predict-and-recompute). That lets one kernel make all three updates. */
#include "krylov/type.h"

#include "comm/host_vector.h"
#include "krylov/pcg.h"

/* The directions of the even and of the odd iterations. Only the even ones leave x a debt. */
enum { ODD_P = VECTOR_B, X = VECTOR_METHOD, EVEN_P, Q, VECTORS };

static Buffer direction(const Krylov *k) {
    return krylov_vector(k, k->turn == 0 ? EVEN_P : ODD_P);
}

static Buffer last_direction(const Krylov *k) {
    return krylov_vector(k, k->turn == 0 ? ODD_P : EVEN_P);
}

/* q = A p;  alpha = r.z / p.q;  beta = alpha^2 q.(q / d) / r.z - 1 */
static void find_coefficients(Krylov *k, Step step) {
    const Buffer p = direction(k), q = krylov_vector(k, Q);
    const int32_t flags = FLAG_SUM_W_Y | FLAG_SUM_Y_Y | while_running(k).flags;
    krylov_multiply(k, (Product){.x = p, .y = q, .w = p, .diagonal = k->diagonal, .flags = flags});
    frame_reduce(&k->frame, 2, step, S_STOP);
}

static void start(Krylov *k) {
    const Buffer x = krylov_vector(k, X), p = direction(k), z = last_direction(k);
    LAUNCH(&k->frame, KERNEL_CG_START, with_flags(while_running(k), FLAG_HOLD_SUMS), x, p, z, k->diagonal);
    krylov_aim(k, p);
    find_coefficients(k, STEP_CG_FIRST);
}

/* Passes over a vector: 5 on average, 2 in the SpMV, and 1 more in each for Jacobi. The update runs
 * backward, so that each of the two starts on the rows that the other has left in the cache. */
static void iterate(Krylov *k) {
    /* x += alpha p;  r -= alpha q;  z = r / d;  p = z + beta p */
    LAUNCH(&k->frame, KERNEL_CG_UPDATE, with_flags(while_running(k), FLAG_HOLD_SUMS | FLAG_BACKWARD),
           krylov_vector(k, X), direction(k), last_direction(k), krylov_vector(k, Q), k->diagonal);
    k->turn = 1 - k->turn;
    find_coefficients(k, STEP_CG_NEXT);
}

static void keep(Krylov *k) {
    LAUNCH(&k->frame, KERNEL_CG_SOLUTION, always(), krylov_vector(k, VECTOR_BEST), krylov_vector(k, X),
           krylov_vector(k, EVEN_P));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other methods write there */
static void carry(Krylov *k, int32_t column, double *d, double *scratch) {
    (void)scratch;
    frame_download(&k->frame, d, buffer_column(last_direction(k), column));
    host_scale(k->frame.shape.job, d, frame_scalars(&k->frame, column)[S_LAST_BETA], k->frame.shape.unknowns);
}

static const KrylovMethod cg_method = {.vectors = VECTORS,
                                       .requirement = REQUIRE_DEFINITE,
                                       .work = {1, 9, 1},
                                       .start = start,
                                       .iterate = iterate,
                                       .keep = keep,
                                       .carry = carry};

const LinOpType cg_type =
    KRYLOV_TYPE("cg", PROPERTY_NEEDS_SYMMETRY, krylov_settings, &cg_method, &pcg_method, CG_BREAKDOWN);
