/* The residual check: the only test of success, made with the user's A and b. docs/methods.md states it.
 * Every function that takes a criterion or makes one is collective. */
#ifndef LAMINA_DRIVER_CHECK_H
#define LAMINA_DRIVER_CHECK_H

#include "driver/criterion.h"

/* Collective. The caller fills in the members before `row_scratch`, and destroys `checker`, also after a failure. */
Status checker_prepare(Checker *checker);
void checker_destroy(Checker *checker);

Criterion criterion_create(const Checker *checker, const double *b, const Config *config);

/* Local: lowers the target by rows for an error that may be `hidden` times the relative residual. */
void criterion_tighten(Criterion *criterion, double hidden);

/* Local, for a square A: the same where a device holds b, and the check from its bounds on each row's residual. */
Criterion criterion_of_norms(const Checker *checker, RowNorms b, const Config *config);
Check check_of_bounds(const Criterion *criterion, RowNorms bounds, Norms x);

/* Leaves b - A x in `r`. */
Check check_solution(const Criterion *criterion, const double *x, double *r, double unrounded);

/* The same for a square A, where `r` holds A x on entry. */
Check check_product(const Criterion *criterion, const double *x, double *r, double unrounded);

/* The residual by rows of x + d before it is rounded, for the r of an x whose check has a `floor`. */
double check_unrounded(const Criterion *criterion, const double *r, const double *d);

/* The right-hand side of the next correction of a square system, in the checker's `row_scratch`. */
double *check_correction_rhs(const Criterion *criterion, const Check *check, const double *x, const double *r);

/* Local: over the norms of b, unless it is zero. */
NormPair check_relative_pair(const Criterion *criterion, NormPair residual);

/* Local: the larger of those two. */
static inline double check_relative(const Criterion *criterion, NormPair residual) {
    const NormPair relative = check_relative_pair(criterion, residual);
    return relative.by_rows > relative.plain ? relative.by_rows : relative.plain;
}

/* Local: for a new target that the residual is far from. */
void check_take_target(const Criterion *criterion, Check *check);

#endif
