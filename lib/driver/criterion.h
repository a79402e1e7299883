/* What the residual check works with and what it finds, for square and rectangular systems alike. */
#ifndef LAMINA_DRIVER_CRITERION_H
#define LAMINA_DRIVER_CRITERION_H

#include "comm/host_vector.h"
#include "config/config.h"
#include "sparse/row_scales.h"

/* Past this relative residual, no x is solved to working precision: the matrix may as well be singular. */
#define HIGHEST_FLOOR 1e-3

struct lamina_solver;

/* What all right-hand sides of a matrix share. */
typedef struct Checker {
    HostOperator *a;
    HostOperator *transposed; /* NULL for a square A */
    const Traits *traits;
    const RowScales *scales;
    double contrast;
    const double *row_divisors; /* of the system that the methods iterate on, or NULL */
    /* A matrix-free operator that takes the place of `a`, or NULL. Nothing is known of its rounding. */
    void (*multiply)(struct lamina_solver *solver, const double *x, double *y);
    struct lamina_solver *solver;
    double *row_scratch;
    double *column_scratch; /* it and the rest only with `transposed` */
    double *misfit;
    double *column_sizes;
    double *column_sums;    /* of magnitudes */
    double *column_weights; /* of each column, were all its rows as light as its lightest */
} Checker;

/* A Euclidean norm of a vector as it stands, and with each row divided by its largest magnitude. For a rectangular A
 * the first is of A' times the vector, in the units of 2^exponent A and b / b_unit, and there is no second. */
typedef struct NormPair {
    double plain;
    double by_rows;
} NormPair;

typedef struct RowNorms {
    Norms plain;
    Norms by_rows;
} RowNorms;

typedef struct Criterion {
    const Checker *checker;
    const double *b;
    Norms b_norms;
    Norms scaled_b_norms;
    double b_unit;    /* 1 for a square A */
    NormPair scale;   /* the residual of x = 0 */
    NormPair promise; /* what the tolerances allow */
    NormPair target;  /* the same, or less where the residual would hide a large error */
    double fallback;  /* for the target by rows, where no candidate reaches that */
    double least;     /* below which that target is never tightened */
    double hidden;    /* how many times the relative residual by rows the error may be; 1 without a sign of that */
    bool takes_floor; /* the tolerance is `auto` */
} Criterion;

typedef struct Check {
    bool solved;
    bool meets_target; /* else it is solved only to working precision, if at all */
    bool at_floor;     /* what misses the target is down to rounding */
    /* And x is the rounding of a vector that meets the default tolerance, so it is not merely huge. */
    bool settled;
    NormPair residual;       /* infinite if x or the product is not finite */
    NormPair floor;          /* epsilon |A| |x|; 0 where that is far below the residual */
    double unrounded;        /* the residual by rows of that vector; infinite until a correction has shown one */
    double r_norm;           /* of the r that was left, which is less where rounding makes up much of the residual */
    double remaining;        /* what a correction is to lower, in the norm that the methods see */
    double reduction;        /* the factor on that which should solve the system */
    double misfit_reduction; /* least squares: or this factor on ||r|| */
    double backward_error;
    Norms x;        /* only for a square A */
    bool x_is_zero; /* likewise */
} Check;

#endif
