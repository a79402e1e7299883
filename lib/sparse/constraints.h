/* A square matrix without its constraints: identity and penalty rows, and Lagrange multipliers with their slaves.
 *
 * What is left keeps the size and the layout. An eliminated unknown has only a diagonal there, and the others have
 * Z'AZ, where Z gives each slave from its masters. Every function but the last is collective. */
#ifndef LAMINA_SPARSE_CONSTRAINTS_H
#define LAMINA_SPARSE_CONSTRAINTS_H

#include "sparse/amended.h"
#include "sparse/ties.h"
#include "sparse/traits.h"

/* Zeroed where the matrix is left as it is. It is never moved. */
typedef struct Constraints {
    HostOperator *a;
    int64_t fixed_rows; /* over all ranks */
    int32_t *changed;   /* this rank's rows that are not the same in what is left, ascending */
    int32_t *role;      /* of each of those */
    Csr before;         /* and their nonzeros in `a` */
    Ties ties;
    double *mirror;  /* for each tie: its multiplier's column over its row */
    double *scratch; /* for each changed row; then for each tie, and each of their unknowns */
    Amended left;
} Constraints;

/* Local: whether the traits show any that are worth looking at. */
bool constraints_are_likely(const DistMatrix *matrix, const Traits *traits);

/* Eliminates them if the rest then has a diagonal of one sign, apart from a few dense rows. Of a saddle point,
 * whose first block has about `saddle_diagonal`, only the fixed rows go; for any other matrix that is 0. The caller
 * destroys `constraints`, also after a failure, and keeps `a` for as long. */
Status constraints_eliminate(HostOperator *a, const Traits *traits, double saddle_diagonal, Upload *upload,
                             Constraints *constraints);

/* Sets the eliminated unknowns of d from the others, so that A d = r holds in their rows. The residual of the other
 * rows is then that of the matrix that is left. */
void constraints_impose(Constraints *constraints, const double *r, double *d);

/* Writes the changed rows of y = A x. */
void constraints_multiply(Constraints *constraints, const double *x, double *y);

/* The Euclidean norm of the values in the fixed rows, each over its divisor unless those are NULL. */
double constraints_fixed_norm(Constraints *constraints, const double *values, const double *divisors);

/* Local: zeroes the eliminated rows. */
void constraints_clear(const Constraints *constraints, double *values);

void constraints_destroy(Constraints *constraints);

#endif
