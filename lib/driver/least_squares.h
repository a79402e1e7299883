/* The residual check of a rectangular system. A small A'r bounds the error in x only by the square of the condition
 * number, and a few heavy rows can fill it. So x must also be backward stable, which a vector y shows:
 *
 *     b - A x = y   to rounding, row by row,   and   A'y = 0   to rounding, or y is itself rounding.
 *
 * y is b - A x for an x of more digits than a double has. Every function is collective. */
#ifndef LAMINA_DRIVER_LEAST_SQUARES_H
#define LAMINA_DRIVER_LEAST_SQUARES_H

#include "driver/criterion.h"

/* Completes checker_prepare(). */
Status least_squares_prepare(Checker *checker);

/* Leaves A'r in the checker's `column_scratch`. */
Norms least_squares_gradient(const Criterion *criterion, const double *r);

/* Without `has_y`, or with a `y` that has drifted from b - A x, that takes its place. */
Check least_squares_check(const Criterion *criterion, const double *x, double *y, bool has_y);

#endif
