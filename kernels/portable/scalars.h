/* A method's scalars live in one block of reals on the device. After each reduction a step (steps.h) turns the sums
 * into the next coefficients and decides whether to go on, so the host need not look. */
#ifndef LAMINA_PORTABLE_SCALARS_H
#define LAMINA_PORTABLE_SCALARS_H

enum { HISTORY_SLOTS = 64 };

enum ScalarSlot {
    S_NEVER, /* always zero: the gate of a kernel that must run */
    S_STOP,  /* a Stop */
    S_ITERATION,
    S_LIMIT,
    S_TARGET,        /* for the norm of the residual */
    S_MISFIT_TARGET, /* least squares: for that of b - A x, where S_TARGET is for the normal equations */
    S_RESIDUAL,      /* the norm of the residual, by the recurrence */
    S_RHO,
    S_ALPHA,
    S_BETA,
    S_OMEGA,
    S_CURVATURE, /* CG, as are the next three: the last p.Ap */
    S_LEAST_RHO,
    S_OWED,
    S_DEFERS,
    S_LAST_BETA,
    S_RHO_IMAGINARY,
    S_ALPHA_IMAGINARY,
    S_BETA_IMAGINARY,
    S_COSINE, /* MINRES and LSQR, as are the next eight */
    S_SINE,
    S_PHI,
    S_PHI_BAR,
    S_RHO_BAR,
    S_DELTA,
    S_EPSILON,
    S_NEXT_EPSILON,
    S_A_NORM,
    S_RESTART, /* GMRES, as are the next four */
    S_COLUMN,
    S_SCALE,
    S_UNPROJECTED, /* w.w before orthogonalisation */
    S_SKIP_REFINEMENT,
    S_HISTORY, /* a ring: the residual after iteration i is at (i - 1) % HISTORY_SLOTS */
    S_SUMS = S_HISTORY + HISTORY_SLOTS
};

/* GMRES(m) continues the block. Kernels read no further than the coefficients. */
#define S_COEFFICIENTS(m) (S_SUMS + (m) + 4)
#define S_COSINES(m) (S_COEFFICIENTS(m) + (m) + 1)
#define S_SINES(m) (S_COSINES(m) + (m))
#define S_ROTATED_RHS(m) (S_SINES(m) + (m))
#define S_HESSENBERG(m, column) (S_ROTATED_RHS(m) + (m) + 1 + (column) * ((column) + 1) / 2)
#define SCALAR_COUNT(m) S_HESSENBERG(m, m)

typedef enum Stop {
    STOP_NONE,
    STOP_CONVERGED,
    STOP_ITERATION_LIMIT,
    STOP_BREAKDOWN,
    STOP_NOT_FINITE,
    STOP_INCONSISTENT, /* the residual is as small as any x makes it */
    STOP_STAGNATION,   /* decided on the host, as are the rest */
    STOP_ROUNDING_FLOOR,
    STOP_TOO_SLOW,
    STOP_TIME_LIMIT,
    STOP_INTERRUPTED
} Stop;

typedef enum Step {
    STEP_NONE,
    STEP_CG_FIRST,
    STEP_CG_NEXT,

    STEP_PCG_START,
    STEP_PCG_ALPHA,
    STEP_PCG_RESIDUAL,
    STEP_PCG_BETA,
    STEP_PCG_END, /* the last two in one */
    STEP_COCG_START,
    STEP_COCG_ALPHA,
    STEP_COCG_END,
    STEP_PIPECG_FIRST,
    STEP_PIPECG_NEXT,
    STEP_MINRES_START,
    STEP_MINRES_FIRST,
    STEP_MINRES_NEXT,
    STEP_MINRES_ROTATE,
    STEP_LSQR_START,
    STEP_LSQR_FIRST,
    STEP_LSQR_ROTATE,
    STEP_LSQR_NEXT,
    STEP_LSQR_NEXT_NORMAL,
    STEP_BICGSTAB_START,
    STEP_BICGSTAB_ALPHA,
    STEP_BICGSTAB_OMEGA,
    STEP_BICGSTAB_BETA,
    STEP_GMRES_CYCLE,
    STEP_GMRES_PROJECT,
    STEP_GMRES_CHECK,
    STEP_GMRES_REPROJECT,
    STEP_GMRES_CLOSE,
    STEP_GMRES_SOLVE
} Step;

#endif
