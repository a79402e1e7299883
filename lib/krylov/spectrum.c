/* CG's coefficients are the factors of Lanczos's tridiagonal matrix, whose largest eigenvalue soon nears that of A. */
#include "krylov/krylov.h"

#include "base/tridiagonal.h"

#include <math.h>

double krylov_bound_spectrum(const Krylov *krylov, Buffer divisors, const double *b) {
    Frame *space = krylov->space;
    Krylov cg = {.method = &cg_method, .space = space, .a = krylov->a, .diagonal = divisors};
    Goal goals[MAX_COLUMNS] = {{0}};
    for (int32_t column = 1; column < MAX_COLUMNS; column++)
        goals[column].stop = STOP_CONVERGED;
    krylov_clear(&cg, VECTOR_B, cg_method.vectors);
    frame_upload(space, krylov_vector(&cg, VECTOR_B), b);
    krylov_start(&cg, goals, LANCZOS_STEPS);
    const double *scalars = frame_scalars(space, 0);
    Tridiagonal t = {0};
    for (frame_read_scalars(space); scalars[S_STOP] == STOP_NONE; frame_read_scalars(space)) {
        const double alpha = scalars[S_ALPHA], beta = scalars[S_BETA];
        if (!(alpha > 0 && beta > 1e-6))
            return INFINITY;
        t.diagonal[t.rows++] += 1 / alpha;
        t.diagonal[t.rows] = beta / alpha;
        t.squares[t.rows] = beta / (alpha * alpha);
        cg_method.iterate(&cg);
    }
    return t.rows == LANCZOS_STEPS ? 1.1 * tridiagonal_largest_eigenvalue(&t) : INFINITY;
}
