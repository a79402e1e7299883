/* Pipelined CG (Ghysels and Vanroose): its one reduction travels while the preconditioner and the SpMV run.
 * For that it carries M r, A M r and their directions by recurrences, which drift sooner than plain CG's. */
#include "krylov/pcg.h"
#include "krylov/type.h"

enum { R = VECTOR_B, X = VECTOR_METHOD, P, A_P, M_A_P, A_M_A_P, M_W, A_M_W, U, W, VECTORS };

static void advance(Krylov *k, Step step) {
    const Buffer w = krylov_vector(k, W), m_w = krylov_vector(k, M_W), a_m_w = krylov_vector(k, A_M_W);
    /* p = u + beta p;  x += alpha p;  r -= alpha A p;  and likewise u = M r and w = A u */
    LAUNCH(&k->frame, KERNEL_PIPECG_UPDATE, until_stop(), krylov_vector(k, X), krylov_vector(k, R), krylov_vector(k, U),
           w, krylov_vector(k, P), krylov_vector(k, A_P), krylov_vector(k, M_A_P), krylov_vector(k, A_M_A_P), m_w,
           a_m_w);
    Reduction reduction;
    frame_begin_reduction(&k->frame, 3, step, S_STOP, &reduction);
    krylov_precondition(k, m_w, w);
    krylov_multiply(k, (Product){.x = m_w, .y = a_m_w});
    frame_end_reduction(&k->frame, &reduction);
}

/* With alpha = beta = 0, the update only forms the first sums. */
static void start(Krylov *k) {
    const Buffer u = krylov_vector(k, U);
    krylov_clear(k, X, U);
    krylov_precondition(k, u, krylov_vector(k, R));
    krylov_multiply(k, (Product){.x = u, .y = krylov_vector(k, W)});
    advance(k, STEP_PIPECG_FIRST);
}

static void iterate(Krylov *k) {
    advance(k, STEP_PIPECG_NEXT);
}

static const KrylovMethod pipecg_method = {.vectors = VECTORS,
                                           .requirement = REQUIRE_DEFINITE,
                                           .drifts = true,
                                           .work = {1, 23, 1},
                                           .start = start,
                                           .iterate = iterate,
                                           .keep = krylov_keep_x};

const LinOpType pipecg_type =
    KRYLOV_TYPE("pipecg", PROPERTY_NEEDS_SYMMETRY, krylov_settings, &pipecg_method, &pipecg_method, CG_BREAKDOWN);
