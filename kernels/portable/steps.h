/* The scalar side of each method. One device thread runs a step on one rank; with several ranks the host does, after
 * the all-reduce, so that ranks on unlike devices still take the same decision.
 *
 * This file is also translated to GLSL (vulkan/translate.cmake), so its only pointer is `s`, and it casts only `s[...]`
 * or an expression in brackets. */
#ifndef LAMINA_PORTABLE_STEPS_H
#define LAMINA_PORTABLE_STEPS_H

#include "portable/scalars.h"

DEVICE_FUNCTION void stop_with(GLOBAL real *s, Stop stop) {
    if (s[S_STOP] == STOP_NONE)
        s[S_STOP] = stop;
}

DEVICE_FUNCTION void test_residual(GLOBAL real *s, real norm) {
    s[S_RESIDUAL] = norm;
    if (!isfinite(norm))
        stop_with(s, STOP_NOT_FINITE);
    else if (norm <= s[S_TARGET])
        stop_with(s, STOP_CONVERGED);
    else if (s[S_ITERATION] >= s[S_LIMIT])
        stop_with(s, STOP_ITERATION_LIMIT);
}

DEVICE_FUNCTION void end_iteration(GLOBAL real *s, real norm) {
    const real laps = floor(s[S_ITERATION] / HISTORY_SLOTS);
    s[S_HISTORY + (int32_t)(s[S_ITERATION] - laps * HISTORY_SLOTS)] = norm;
    s[S_ITERATION] += 1;
    test_residual(s, norm);
}

/* A coefficient, or 0 with the reason to stop. */
DEVICE_FUNCTION real safe_ratio(GLOBAL real *s, real numerator, real denominator) {
    if (!isfinite(numerator) || !isfinite(denominator))
        stop_with(s, STOP_NOT_FINITE);
    else if (denominator == 0 || !isfinite(numerator / denominator))
        stop_with(s, STOP_BREAKDOWN);
    else
        return numerator / denominator;
    return 0;
}

DEVICE_FUNCTION bool signs_differ(real a, real b) {
    return (a < 0 && b > 0) || (a > 0 && b < 0);
}

DEVICE_FUNCTION real reciprocal(real value) {
    return value != 0 ? 1 / value : 0;
}

DEVICE_FUNCTION void cg_alpha(GLOBAL real *s, real rho, real curvature) {
    /* p.Ap keeps one sign if and only if A is definite on the Krylov space. */
    s[S_ALPHA] = safe_ratio(s, rho, signs_differ(curvature, s[S_CURVATURE]) ? 0 : curvature);
    s[S_CURVATURE] = curvature;
    /* r.z grows by at most the condition number. */
    if (fabs(rho) < s[S_LEAST_RHO] || s[S_LEAST_RHO] == 0)
        s[S_LEAST_RHO] = fabs(rho);
    if (fabs(rho) > 1e15F * s[S_LEAST_RHO])
        stop_with(s, STOP_BREAKDOWN);
}

/* The sums are p.q, q.(q / d), r.z and r.r. */
DEVICE_FUNCTION void cg_coefficients(GLOBAL real *s) {
    const real curvature = s[S_SUMS];
    s[S_OWED] = s[S_DEFERS] != 0 ? s[S_ALPHA] : 0;
    s[S_DEFERS] = 1 - s[S_DEFERS];
    s[S_LAST_BETA] = s[S_BETA];
    cg_alpha(s, s[S_SUMS + 2], curvature);
    /* The next r.z is (r - alpha q).(z - alpha q / d), and z.q = p.q. */
    s[S_BETA] = s[S_ALPHA] * safe_ratio(s, s[S_SUMS + 1], curvature) - 1;
}

/* z.(r - its last value) in place of z.r lets the preconditioner vary a little, as it does in a low precision. */
DEVICE_FUNCTION void pcg_beta(GLOBAL real *s, real z_r, real z_q) {
    s[S_BETA] = -s[S_ALPHA] * safe_ratio(s, z_q, s[S_RHO]);
    s[S_RHO] = z_r;
}

/* Puts (a + i b) / (c + i d) in two slots. The divisor is scaled first, so that its square stays in range. */
DEVICE_FUNCTION void complex_ratio(GLOBAL real *s, int32_t re, int32_t im, real a, real b, real c, real d) {
    const real size = fmax(fabs(c), fabs(d));
    const real cosine = safe_ratio(s, c, size);
    const real sine = safe_ratio(s, d, size);
    s[re] = safe_ratio(s, a * cosine + b * sine, c * cosine + d * sine);
    s[im] = safe_ratio(s, b * cosine - a * sine, c * cosine + d * sine);
}

DEVICE_FUNCTION void cocg_take_rho(GLOBAL real *s) {
    s[S_RHO] = s[S_SUMS];
    s[S_RHO_IMAGINARY] = s[S_SUMS + 1];
}

/* p.Ap = w.u - beta^2 (its last value), which may round to the wrong sign once the recurrences have drifted. */
DEVICE_FUNCTION void pipecg_coefficients(GLOBAL real *s, real r_u, real w_u) {
    s[S_BETA] = r_u * reciprocal(s[S_RHO]);
    s[S_RHO] = r_u;
    cg_alpha(s, r_u, w_u - s[S_BETA] * s[S_BETA] * s[S_CURVATURE]);
}

/* Makes (cosine, sine) the rotation that takes (a, b) to (rho, 0), and applies it to the right-hand side. */
DEVICE_FUNCTION void rotate(GLOBAL real *s, real a, real b) {
    s[S_RHO] = sqrt(a * a + b * b);
    s[S_COSINE] = safe_ratio(s, a, s[S_RHO]);
    s[S_SINE] = safe_ratio(s, b, s[S_RHO]);
    s[S_PHI] = s[S_COSINE] * s[S_PHI_BAR];
    s[S_PHI_BAR] *= s[S_SINE];
}

/* `gradient` is ||A'r|| / ||r||. Rounding keeps it above about 1e-8 ||A||, and from there on only x would grow. */
DEVICE_FUNCTION void check_consistency(GLOBAL real *s, real gradient, real column_norm) {
    s[S_A_NORM] = fmax(s[S_A_NORM], column_norm);
    if (gradient <= 1e-7F * s[S_A_NORM])
        stop_with(s, STOP_INCONSISTENT);
}

DEVICE_FUNCTION void take_beta(GLOBAL real *s, real u_z) {
    if (u_z < 0)
        stop_with(s, STOP_BREAKDOWN);
    s[S_LAST_BETA] = s[S_BETA];
    s[S_BETA] = sqrt(fabs(u_z));
}

/* The new column of the tridiagonal matrix is (last beta, alpha, beta). The last two rotations make it (epsilon, delta,
 * diagonal, beta), and the next one ends it in rho. */
DEVICE_FUNCTION void minres_rotate(GLOBAL real *s, real u_z) {
    take_beta(s, u_z);
    const real diagonal = s[S_SINE] * s[S_RHO_BAR] - s[S_COSINE] * s[S_ALPHA];
    s[S_EPSILON] = s[S_NEXT_EPSILON];
    s[S_DELTA] = s[S_COSINE] * s[S_RHO_BAR] + s[S_SINE] * s[S_ALPHA];
    s[S_NEXT_EPSILON] = s[S_SINE] * s[S_BETA];
    s[S_RHO_BAR] = -s[S_COSINE] * s[S_BETA];
    check_consistency(s, sqrt(diagonal * diagonal + s[S_RHO_BAR] * s[S_RHO_BAR]),
                      sqrt(s[S_ALPHA] * s[S_ALPHA] + fabs(u_z)));
    rotate(s, diagonal, s[S_BETA]);
}

DEVICE_FUNCTION void lsqr_take_alpha(GLOBAL real *s, real p_v) {
    s[S_ALPHA] = sqrt(p_v);
    s[S_DELTA] = s[S_SINE] * s[S_ALPHA] * reciprocal(s[S_RHO]);
    s[S_RHO_BAR] = -s[S_COSINE] * s[S_ALPHA];
}

DEVICE_FUNCTION void bicgstab_beta(GLOBAL real *s, real rho, real r_r) {
    end_iteration(s, sqrt(r_r));
    s[S_BETA] = safe_ratio(s, rho, s[S_RHO]) * safe_ratio(s, s[S_ALPHA], s[S_OMEGA]);
    s[S_RHO] = rho;
    if (rho == 0)
        stop_with(s, STOP_BREAKDOWN);
}

DEVICE_FUNCTION void gmres_begin_cycle(GLOBAL real *s, real r_r) {
    const real norm = sqrt(r_r);
    test_residual(s, norm);
    s[S_ROTATED_RHS((int32_t)s[S_RESTART])] = norm;
    s[S_SCALE] = safe_ratio(s, 1, norm);
    s[S_COLUMN] = 0;
    s[S_SKIP_REFINEMENT] = 1;
}

/* The sums are w's products with the basis: subtract those multiples, and add them to the new column. */
DEVICE_FUNCTION void gmres_take_projections(GLOBAL real *s, bool again) {
    const int32_t m = (int32_t)s[S_RESTART];
    const int32_t j = (int32_t)s[S_COLUMN];
    const int32_t h = S_HESSENBERG(m, j);
    for (int32_t i = 0; i <= j; i++) {
        s[S_COEFFICIENTS(m) + i] = s[S_SUMS + i];
        s[h + i] = (again ? s[h + i] : 0) + s[S_SUMS + i];
    }
    s[S_UNPROJECTED] = s[S_SUMS + j + 1];
}

/* Rotates the new column into the triangle; what it leaves of the right-hand side is the residual. */
DEVICE_FUNCTION void gmres_close_column(GLOBAL real *s, real w_w) {
    const int32_t m = (int32_t)s[S_RESTART];
    const int32_t j = (int32_t)s[S_COLUMN];
    const int32_t h = S_HESSENBERG(m, j);
    const int32_t cosine = S_COSINES(m);
    const int32_t sine = S_SINES(m);
    const int32_t g = S_ROTATED_RHS(m);
    s[S_SKIP_REFINEMENT] = 1;
    real carried = s[h];
    for (int32_t i = 0; i < j; i++) {
        const real next = s[h + i + 1];
        s[h + i] = s[cosine + i] * carried + s[sine + i] * next;
        carried = s[cosine + i] * next - s[sine + i] * carried;
    }
    const real below = sqrt(w_w);
    s[h + j] = sqrt(carried * carried + w_w);
    s[cosine + j] = safe_ratio(s, carried, s[h + j]);
    s[sine + j] = safe_ratio(s, below, s[h + j]);
    if (s[S_STOP] != STOP_NONE)
        return;
    s[g + j + 1] = -s[sine + j] * s[g + j];
    s[g + j] *= s[cosine + j];
    s[S_COLUMN] += 1;
    end_iteration(s, fabs(s[g + j + 1]));
    s[S_SCALE] = safe_ratio(s, 1, below);
}

/* Classical Gram-Schmidt loses orthogonality as it cancels; past a factor of 30 in w's norm it is run once more. */
DEVICE_FUNCTION void gmres_check_cancellation(GLOBAL real *s, real w_w) {
    if (w_w < 1e-3F * s[S_UNPROJECTED])
        s[S_SKIP_REFINEMENT] = 0;
    else
        gmres_close_column(s, w_w);
}

/* Back substitution. The coefficients are negated because the kernel that applies them subtracts. */
DEVICE_FUNCTION void gmres_solve_triangle(GLOBAL real *s) {
    const int32_t m = (int32_t)s[S_RESTART];
    const int32_t columns = (int32_t)s[S_COLUMN];
    const int32_t y = S_COEFFICIENTS(m);
    for (int32_t i = columns - 1; i >= 0; i--) {
        real sum = -s[S_ROTATED_RHS(m) + i];
        for (int32_t j = i + 1; j < columns; j++)
            sum -= s[S_HESSENBERG(m, j) + i] * s[y + j];
        s[y + i] = sum / s[S_HESSENBERG(m, i) + i];
    }
    s[S_COLUMN] = 0;
}

DEVICE_FUNCTION void run_step(Step step, GLOBAL real *s) {
    const real first = s[S_SUMS];
    const real second = s[S_SUMS + 1];
    switch (step) {
    case STEP_NONE:
        break;
    case STEP_CG_FIRST:
        cg_coefficients(s);
        break;
    case STEP_CG_NEXT:
        end_iteration(s, sqrt(s[S_SUMS + 3]));
        cg_coefficients(s);
        break;

    case STEP_PCG_ALPHA:
        cg_alpha(s, s[S_RHO], first);
        break;
    case STEP_PCG_RESIDUAL:
        end_iteration(s, sqrt(first));
        break;
    case STEP_PCG_BETA:
        pcg_beta(s, first, second);
        break;
    case STEP_PCG_END:
        end_iteration(s, sqrt(s[S_SUMS + 2]));
        pcg_beta(s, first, second);
        break;
    case STEP_COCG_START:
        cocg_take_rho(s);
        break;
    case STEP_COCG_ALPHA:
        complex_ratio(s, S_ALPHA, S_ALPHA_IMAGINARY, s[S_RHO], s[S_RHO_IMAGINARY], first, second);
        break;
    case STEP_COCG_END:
        end_iteration(s, sqrt(s[S_SUMS + 2]));
        complex_ratio(s, S_BETA, S_BETA_IMAGINARY, first, second, s[S_RHO], s[S_RHO_IMAGINARY]);
        cocg_take_rho(s);
        break;
    case STEP_PIPECG_FIRST:
        pipecg_coefficients(s, first, second);
        break;
    case STEP_PIPECG_NEXT:
        end_iteration(s, sqrt(s[S_SUMS + 2]));
        pipecg_coefficients(s, first, second);
        break;
    case STEP_MINRES_START:
    case STEP_LSQR_START:
        take_beta(s, first);
        s[S_PHI_BAR] = s[S_BETA];
        s[S_COSINE] = -1;
        break;
    case STEP_MINRES_FIRST:
        s[S_ALPHA] = safe_ratio(s, first, s[S_BETA] * s[S_BETA]);
        break;
    case STEP_MINRES_NEXT:
        end_iteration(s, sqrt(second));
        s[S_ALPHA] = safe_ratio(s, first, s[S_BETA] * s[S_BETA]);
        break;
    case STEP_MINRES_ROTATE:
        minres_rotate(s, first);
        break;
    case STEP_LSQR_FIRST:
        lsqr_take_alpha(s, first);
        check_consistency(s, s[S_ALPHA], 0);
        break;
    case STEP_LSQR_ROTATE:
        s[S_BETA] = sqrt(first);
        rotate(s, s[S_RHO_BAR], s[S_BETA]);
        break;
    case STEP_LSQR_NEXT:
        lsqr_take_alpha(s, first);
        end_iteration(s, s[S_PHI_BAR]);
        check_consistency(s, fabs(s[S_RHO_BAR]), sqrt(first + s[S_BETA] * s[S_BETA]));
        break;
    case STEP_LSQR_NEXT_NORMAL:
        lsqr_take_alpha(s, first);
        end_iteration(s, s[S_PHI_BAR] * fabs(s[S_COSINE]) * sqrt(second));
        if (s[S_PHI_BAR] <= s[S_MISFIT_TARGET])
            stop_with(s, STOP_CONVERGED);
        break;
    case STEP_PCG_START:
    case STEP_BICGSTAB_START:
        s[S_RHO] = first;
        break;
    case STEP_BICGSTAB_ALPHA:
        s[S_ALPHA] = safe_ratio(s, s[S_RHO], first);
        break;
    case STEP_BICGSTAB_OMEGA: /* t = 0 where the half step has solved the system */
        s[S_OMEGA] = second == 0 ? 0 : safe_ratio(s, first, second);
        break;
    case STEP_BICGSTAB_BETA:
        bicgstab_beta(s, first, second);
        break;
    case STEP_GMRES_CYCLE:
        gmres_begin_cycle(s, first);
        break;
    case STEP_GMRES_PROJECT:
    case STEP_GMRES_REPROJECT:
        gmres_take_projections(s, step == STEP_GMRES_REPROJECT);
        break;
    case STEP_GMRES_CHECK:
        gmres_check_cancellation(s, first);
        break;
    case STEP_GMRES_CLOSE:
        gmres_close_column(s, first);
        break;
    case STEP_GMRES_SOLVE:
        gmres_solve_triangle(s);
        break;
    }
}

#endif
