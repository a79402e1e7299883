/* What the host holds of a solve: for each right-hand side the best x, its true residual r and its check. Every
 * function that takes a changeable `refinement` is collective. */
#ifndef LAMINA_DRIVER_REFINEMENT_H
#define LAMINA_DRIVER_REFINEMENT_H

#include "auto/switch_rule.h"
#include "driver/check.h"
#include "driver/solver.h"

#include <math.h>

typedef struct ErrorEstimate {
    bool is_made;
    /* The rest is for a matrix that may be singular, whose target is lowered in two stages. */
    double x_norm; /* before the first; 0 for any other matrix */
    double earlier_target;
    bool has_moved;   /* x, in the first */
    bool has_swollen; /* a correction was mostly a null vector */
} ErrorEstimate;

typedef struct Rhs {
    Criterion criterion;
    double *x;
    double *r;     /* b - A x; in least squares, the y of least_squares.h */
    Check check;   /* of x */
    Stop stop;     /* of the last method; STOP_NONE while one runs on it */
    bool sits_out; /* while others are tried again */
    bool has_guess;
    bool meets_constraints; /* x does, as every correction then keeps it */
    bool exceeds_operator;  /* the target is below the noise of a matrix-free operator */
    bool moves_body;        /* b is a load along which nothing supports a solid */
    ErrorEstimate estimate;
    double fixed_b;        /* the norm by rows of b in the eliminated rows that fix their unknowns */
    bool improved;         /* x is better than the guess */
    double unit;           /* of this correction's right-hand side */
    double shown_unit;     /* a method's residual times this is a relative one */
    double aim;            /* the relative residual that this correction must reach */
    double unreachable;    /* the part of b that is known to lie outside the matrix's range */
    const double *outside; /* that part itself, where range_examine() has found it; else NULL */
    double least_found;    /* a residual that a method found no x to beat, or 0 */
} Rhs;

typedef struct Checkpoint Checkpoint;

typedef struct Refinement {
    Solver *solver;
    Checkpoint *checkpoint;
    bool is_resuming; /* until the first correction from a checkpoint has ended */
    Checker checker;
    Rhs rhs[MAX_RHS];
    int32_t count;
    double *residuals;        /* every right-hand side's r */
    double *trials[HOST_RHS]; /* as far as there are right-hand sides, in one allocation */
    double *outsides;         /* room for every right-hand side's `outside`, or NULL */
    double *earlier_x;        /* room for every right-hand side's x as its error was estimated, or NULL */
    LinOp *root;              /* the running candidate's */
    SwitchRule rule;
    void (*estimate)(void *user); /* collective: revises the rule by the direct solver's own estimate */
    void *estimate_user;
    int64_t next_estimate; /* the iteration from which to ask again whether that is due */
    int64_t first_record;  /* in the history, of those that its forecast rests on */
    int64_t iterations;
    double start;
    bool history_lost;
    bool is_range_examined;
    bool is_solid;           /* as range_examine() has found */
    bool has_null_pivots;    /* complete factors have shown them */
    bool constraints_cancel; /* a saddle point's rows [B C] sum to zero, as in enclosed flow */
} Refinement;

/* Each b and x is borrowed. The caller destroys `refinement`, also after a failure, and does not move it. */
Status refinement_create(Solver *solver, const RhsPair *columns, int32_t count, Refinement *refinement);
void refinement_destroy(Refinement *refinement);

/* Collective: checks x anew, after the caller has changed it or its criterion. */
void rhs_check(Rhs *rhs);

/* Collective. */
void rhs_start_from_zero(const Refinement *refinement, Rhs *rhs);

/* The one with the largest relative residual, among those not solved if there are any. */
const Rhs *refinement_worst(const Refinement *refinement);

/* Appends a relative residual to the solver's history. */
void refinement_record(Refinement *refinement, double residual);

/* `trials` hold these right-hand sides' corrections d, in their units and those of the devices. Keeps each x + d that
 * is better.
 */
void refinement_take_corrections(Refinement *refinement, Rhs *const columns[], int32_t count);

/* Makes x meet the constraints that the solver has eliminated, whatever that does to its residual. */
void refinement_impose_constraints(Refinement *refinement, Rhs *rhs);

/* Before any method has run: keeps this x of a square system if it is better. */
void refinement_try(Refinement *refinement, Rhs *rhs, const double *trial);

/* A least-squares x with its y, in `trials` and in the right-hand side's r. Keeps it if it is better. */
void refinement_take_least_squares(Refinement *refinement, Rhs *rhs);

/* The larger of the two relative residuals. */
static inline double rhs_residual(const Rhs *rhs) {
    return check_relative(&rhs->criterion, rhs->check.residual);
}

static inline Stop rhs_solved_stop(const Rhs *rhs) {
    return rhs->check.meets_target ? STOP_CONVERGED : STOP_ROUNDING_FLOOR;
}

static inline double rhs_tolerance(const Rhs *rhs) {
    return check_relative(&rhs->criterion, (NormPair){.plain = rhs->criterion.target.plain});
}

/* That a method has gained since this relative residual. What it gains far past the tolerance is luck. */
static inline double rhs_digits_since(const Rhs *rhs, double initial) {
    return log10(initial / fmax(rhs_residual(rhs), 0.1 * rhs_tolerance(rhs)));
}

static inline bool refinement_has_iterations(const Refinement *refinement) {
    return refinement->iterations < refinement->solver->config.max_iterations;
}

#endif
