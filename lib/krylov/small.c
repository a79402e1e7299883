#include "krylov/small.h"

#include <math.h>
#include <string.h>

void small_multiply(int32_t n, double *c, double factor, const double *a, const double *b, Transposing transposing) {
    for (int32_t i = 0; i < n; i++) {
        for (int32_t j = 0; j < n; j++) {
            double sum = 0;
            for (int32_t k = 0; k < n; k++)
                sum += a[transposing == FIRST_TRANSPOSED ? k * n + i : i * n + k] *
                       b[transposing == SECOND_TRANSPOSED ? j * n + k : k * n + j];
            c[i * n + j] = factor * sum;
        }
    }
}

/* Takes vector p out of each that is `left`, in the Gram matrix g and in the combinations t. */
static void project_out(int32_t n, double *g, double *t, const bool *left, int32_t p) {
    for (int32_t j = 0; j < n; j++) {
        const double share = g[p * n + j] / g[p * n + p];
        for (int32_t i = 0; left[j] && i < n; i++) {
            t[i * n + j] -= share * t[i * n + p];
            g[i * n + j] -= left[i] ? share * g[p * n + i] : 0;
        }
    }
}

/* Cholesky with pivoting, on the matrix scaled to a unit diagonal. */
double small_orthonormalize(int32_t n, const double *gram, double tolerance, double *t) {
    double g[BLOCK_ITEMS];
    bool left[MAX_RHS];
    double trace = 0;
    memset(t, 0, (size_t)n * (size_t)n * sizeof *t);
    for (int32_t i = 0; i < n; i++) {
        trace += gram[i * n + i];
        left[i] = true;
        t[i * n + i] = isnormal(gram[i * n + i]) ? 1 / sqrt(fabs(gram[i * n + i])) : 0;
    }
    const double sign = trace > 0 ? 1 : trace < 0 ? -1 : 0;
    for (int32_t i = 0; i < n; i++)
        for (int32_t j = 0; j < n; j++)
            g[i * n + j] = sign * t[i * n + i] * (gram[i * n + j] + gram[j * n + i]) / 2 * t[j * n + j];
    for (int32_t step = 0; step < n; step++) {
        int32_t p = -1;
        for (int32_t i = 0; i < n; i++)
            p = left[i] && (p < 0 || g[i * n + i] > g[p * n + p]) ? i : p;
        const double pivot = g[p * n + p];
        if (pivot < -sqrt(tolerance))
            return 0;
        left[p] = false;
        if (pivot > tolerance)
            project_out(n, g, t, left, p);
        for (int32_t i = 0; i < n; i++)
            t[i * n + p] = pivot > tolerance ? t[i * n + p] / sqrt(pivot) : 0;
    }
    return sign;
}
