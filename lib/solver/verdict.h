/* The only test of success: the true residual, recomputed on the host. Every function is collective. */
#ifndef LAMINA_SOLVER_VERDICT_H
#define LAMINA_SOLVER_VERDICT_H

#include "comm/host_vector.h"
#include "sparse/host_operator.h"
#include "sparse/traits.h"

/* What tests an x. For a rectangular A the test is on the normal equations. */
typedef struct Court {
    HostOperator *a;
    HostOperator *transposed; /* NULL for a square A */
    double rounding_growth;   /* A x is off by at most this times epsilon ||A|| ||x|| */
    double a_norm;            /* in the infinity norm */
    int32_t exponent;         /* 2^exponent A is of size 1 */
    double *row_scratch;      /* these two only with `transposed` */
    double *column_scratch;
} Court;

/* Local: one for a square matrix. */
Court court_create(HostOperator *a, const Traits *traits);

/* To keep them in range, residuals of the normal equations are those of 2^exponent A and b / b_unit. */
typedef struct Judge {
    const Court *court;
    const double *b;
    Norms b_norms;
    double b_unit; /* 1 for a square A */
    double scale;  /* the residual of x = 0 */
    double target; /* max(rtol scale, atol) */
} Judge;

typedef struct Verdict {
    bool solved;
    double residual; /* infinite if x or the product is not finite */
    double r_norm;   /* of the r that was left, which is less where rounding makes up much of the residual */
    double backward_error;
} Verdict;

Judge judge_create(const Court *court, const double *b, double rtol, double atol);

/* For a rectangular A: leaves A'r in the court's column_scratch. */
Norms judge_gradient(const Judge *judge, const double *r);

/* Leaves b - A x in `r`. */
Verdict judge_solution(const Judge *judge, const double *x, double *r);

/* The same, where `r` holds A x on entry. */
Verdict judge_product(const Judge *judge, const double *x, double *r);

/* The residual that rounding x to doubles leaves by itself: about eps || |A| |x| ||. Overwrites a row's `scratch`. */
double judge_rounding_floor(const Judge *judge, const double *x, double *scratch);

#endif
