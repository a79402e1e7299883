/* Block CG: all right-hand sides search one space, so each needs fewer iterations. The new directions come from an
 * orthonormal basis of the residuals, without those that depend on the others, so equal or solved right-hand sides
 * cause no breakdown. */
#include "krylov/small.h"

#include "krylov/pcg.h"
#include "krylov/type.h"

#include <math.h>

/* P and Q = A P trade places. */
enum { R = VECTOR_B, X = VECTOR_METHOD, Z, PAIR, VECTORS = PAIR + 2 };

static bool is_running(const Krylov *k, int32_t column) {
    return !frame_has_stopped(&k->frame, column);
}

/* Stops every right-hand side if there is no such basis. */
static double orthonormalize(Krylov *k, const double *gram, double *t) {
    const int32_t n = k->frame.nrhs;
    double size = 0;
    for (int32_t i = 0; i < n * n; i++)
        size += fabs(gram[i]);
    const double sign = isfinite(size) ? small_orthonormalize(n, gram, k->single ? 1e-5 : 1e-13, t) : 0;
    for (int32_t column = 0; sign == 0 && column < n; column++)
        if (is_running(k, column))
            frame_stop(&k->frame, column, isfinite(size) ? STOP_BREAKDOWN : STOP_NOT_FINITE);
    return sign;
}

/* Z = M R */
static BlockOperand precondition(Krylov *k) {
    const Buffer r = krylov_vector(k, R), z = krylov_vector(k, Z);
    if (krylov_applies(k))
        krylov_precondition(k, z, r);
    return (BlockOperand){krylov_applies(k) ? z : r, k->diagonal};
}

/* next P = Z T, for the T that makes it orthonormal;  P'R = T'Z'R */
static bool begin_directions(Krylov *k, BlockOperand z, double *z_r, double *t) {
    const int32_t n = k->frame.nrhs;
    /* A preconditioner's kernels pass over the right-hand sides that have stopped. */
    for (int32_t i = 0; krylov_applies(k) && i < n * n; i++)
        z_r[i] = is_running(k, i / n) && is_running(k, i % n) ? z_r[i] : 0;
    if (orthonormalize(k, z_r, t) == 0)
        return false;
    k->turn = 1 - k->turn;
    block_combine(&k->frame, krylov_vector(k, PAIR + k->turn), 0, z, t);
    small_multiply(n, k->projections, 1, t, z_r, FIRST_TRANSPOSED);
    return true;
}

static void start(Krylov *k) {
    double z_r[BLOCK_ITEMS];
    double t[BLOCK_ITEMS];
    k->single = job_max(k->frame.shape.job, k->frame.device->single) != 0;
    krylov_clear(k, X, VECTORS);
    const BlockOperand z = precondition(k);
    block_gram(&k->frame, &(BlockPair){z, krylov_vector(k, R)}, 1, z_r);
    begin_directions(k, z, z_r, t);
}

static void iterate(Krylov *k) {
    const int32_t n = k->frame.nrhs;
    const Buffer r = krylov_vector(k, R);
    const BlockOperand p = {.vector = krylov_vector(k, PAIR + k->turn)},
                       q = {.vector = krylov_vector(k, PAIR + 1 - k->turn)};
    double grams[MAX_GRAMS * BLOCK_ITEMS];
    double inverse[BLOCK_ITEMS];
    double t[BLOCK_ITEMS];
    double c[BLOCK_ITEMS];
    /* Q = A P;  alpha = (P'Q)^-1 P'R */
    krylov_multiply(k, (Product){.x = p.vector, .y = q.vector, .ungated = true});
    block_gram(&k->frame, &(BlockPair){p, q.vector}, 1, grams);
    const double sign = orthonormalize(k, grams, t);
    if (sign == 0)
        return;
    small_multiply(n, inverse, sign, t, t, SECOND_TRANSPOSED);
    /* X += P alpha;  R -= Q alpha */
    small_multiply(n, c, 1, inverse, k->projections, PLAIN);
    block_combine(&k->frame, krylov_vector(k, X), FLAG_ADD, p, c);
    small_multiply(n, c, -1, inverse, k->projections, PLAIN);
    block_combine(&k->frame, r, FLAG_ADD, q, c);
    const BlockOperand z = precondition(k);
    block_gram(&k->frame, (const BlockPair[]){{z, r}, {z, q.vector}, {{.vector = r}, r}}, 3, grams);
    for (int32_t column = 0; column < n; column++)
        if (is_running(k, column))
            frame_end_iteration(&k->frame, column, grams[(2 * n + column) * n + column]);
    /* beta = -(P'Q)^-1 Q'Z;  next P = (Z + P beta) T */
    if (!begin_directions(k, z, grams, t))
        return;
    double beta[BLOCK_ITEMS];
    small_multiply(n, beta, -1, inverse, grams + (ptrdiff_t)n * n, SECOND_TRANSPOSED);
    small_multiply(n, c, 1, beta, t, PLAIN);
    block_combine(&k->frame, q.vector, FLAG_ADD, p, c);
}

static const KrylovMethod block_cg_method = {.vectors = VECTORS,
                                             .requirement = REQUIRE_DEFINITE,
                                             .is_block = true,
                                             .drifts = true,
                                             .work = {1, 20, 2},
                                             .start = start,
                                             .iterate = iterate,
                                             .keep = krylov_keep_x};

const LinOpType block_cg_type =
    KRYLOV_TYPE("block-cg", PROPERTY_NEEDS_SYMMETRY, krylov_settings, &block_cg_method, &block_cg_method, CG_BREAKDOWN);
