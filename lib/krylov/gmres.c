/* Restarted GMRES, preconditioned from the right, with classical Gram-Schmidt repeated where it cancels.
 *
 * A preconditioner with kernels of its own gets the flexible form, which keeps each M v in a second basis. So M may
 * vary, and its rounding does not reach the residual. */
#include "krylov/type.h"

#include "base/integer.h"

/* The residual never grows, so x is always the best one. */
enum { B = VECTOR_B, X = VECTOR_BEST, Z = VECTOR_METHOD, BASIS, VECTORS };

/* Launches `kernel` on w with `count` vectors from `basis` on, a chunk at a time. */
static void with_basis(Krylov *k, KernelId kernel, KernelParameters parameters, Buffer w, int32_t basis,
                       int32_t count) {
    Buffer operands[2 + BASIS_CHUNK] = {w, k->diagonal};
    for (int32_t begin = 0; begin < count; begin += BASIS_CHUNK, parameters.first += BASIS_CHUNK) {
        parameters.items = (int32_t)smaller(count - begin, BASIS_CHUNK);
        for (int32_t i = 0; i < BASIS_CHUNK; i++)
            operands[2 + i] = krylov_vector(k, basis + begin + (i < parameters.items ? i : 0));
        frame_launch(&k->frame, kernel, k->frame.shape.rows, parameters, operands, COUNT_OF(operands));
    }
}

/* h = V.w, with w.w as its last sum;  w -= V h */
static void orthogonalize(Krylov *k, int32_t gate, Step projected, Step subtracted) {
    const int32_t known = k->turn + 1;
    const Buffer w = krylov_vector(k, BASIS + known);
    with_basis(k, KERNEL_GMRES_PROJECT, (KernelParameters){.gate = gate}, w, BASIS, known + 1);
    frame_reduce(&k->frame, known + 1, projected, gate);
    with_basis(k, KERNEL_GMRES_SUBTRACT, (KernelParameters){.gate = gate, .first = S_COEFFICIENTS(k->restart)}, w,
               BASIS, known);
    frame_reduce(&k->frame, 1, subtracted, gate);
}

static int32_t second_basis(const Krylov *k) {
    return VECTORS + k->restart;
}

/* x += M V y, where y minimises the residual over the first `columns` vectors. */
static void update_solution(Krylov *k, int32_t columns, int32_t gate) {
    KernelParameters parameters = while_running(k);
    parameters.gate = gate;
    parameters.first = S_COEFFICIENTS(k->restart);
    frame_reduce(&k->frame, 0, STEP_GMRES_SOLVE, gate);
    with_basis(k, KERNEL_GMRES_SUBTRACT, parameters, krylov_vector(k, X), krylov_applies(k) ? second_basis(k) : BASIS,
               columns);
}

/* v0 = b - A x */
static void begin_cycle(Krylov *k) {
    const Buffer x = krylov_vector(k, X), v = krylov_vector(k, BASIS), b = krylov_vector(k, B);
    krylov_multiply(k, (Product){.x = x, .y = v, .w = b, .flags = FLAG_RESIDUAL | FLAG_SUM_Y_Y});
    frame_reduce(&k->frame, 1, STEP_GMRES_CYCLE, S_STOP);
    k->turn = 0;
}

static void start(Krylov *k) {
    LAUNCH(&k->frame, KERNEL_FILL, always(), krylov_vector(k, X));
    begin_cycle(k);
}

/* Passes over a vector in column j: about 2.4 j + 8. */
static void iterate(Krylov *k) {
    if (k->turn == k->restart) {
        update_solution(k, k->restart, S_STOP);
        begin_cycle(k);
    }
    const Buffer v = krylov_vector(k, BASIS + k->turn), w = krylov_vector(k, BASIS + k->turn + 1),
                 z = krylov_vector(k, krylov_applies(k) ? second_basis(k) + k->turn : Z);
    /* v /= ||v||;  z = M v;  w = A z */
    LAUNCH(&k->frame, KERNEL_GMRES_NORMALIZE, while_running(k), v, z, k->diagonal);
    if (krylov_applies(k))
        krylov_precondition(k, z, v);
    krylov_multiply(k, (Product){.x = krylov_applies(k) || krylov_has_jacobi(k) ? z : v, .y = w});
    orthogonalize(k, S_STOP, STEP_GMRES_PROJECT, STEP_GMRES_CHECK);
    orthogonalize(k, S_SKIP_REFINEMENT, STEP_GMRES_REPROJECT, STEP_GMRES_CLOSE);
    k->turn++;
}

static void keep(Krylov *k) {
    update_solution(k, (int32_t)frame_scalars(&k->frame, k->frame.first_column)[S_COLUMN], S_NEVER);
}

#define EITHER_FORM .vectors = VECTORS, .work = {1, 8, 2}, .start = start, .iterate = iterate, .keep = keep

static const KrylovMethod gmres_method = {.bases = 1, EITHER_FORM};
static const KrylovMethod fgmres_method = {.bases = 2, EITHER_FORM};

const LinOpType gmres_type = KRYLOV_TYPE("gmres", PROPERTY_NONSYMMETRIC, krylov_settings_with_restart, &gmres_method,
                                         &fgmres_method, "the matrix is singular on the space that it searched");
