/* Whether a real square matrix is a saddle point [K G; B C] in some order, and of what kind, from a sample of its rows.
 * What is not local is collective, and gives the same on any number of ranks. */
#ifndef LAMINA_GRAPH_SADDLE_POINT_H
#define LAMINA_GRAPH_SADDLE_POINT_H

#include "sparse/traits.h"

#include "setup/arguments/coupled.h"

/* Whether some rows have a diagonal that is zero, of the other sign, or small; and how to tell them. */
bool constraint_test_find(const Job *job, const DistMatrix *matrix, const Traits *traits, ConstraintTest *test);

/* Local: gives `field`, which is on the engine, a 1 for each constraint among the rows, and else a 0. */
void constraints_mark(Engine *engine, Rows rows, ConstraintTest test, int32_t *field);

/* Local: by the user's last field, if there are any fields, and else by the test. */
bool row_is_constraint(const DistMatrix *matrix, ConstraintTest test, int32_t row);

typedef struct SaddlePoint {
    bool is_found; /* G reaches most rows of K, which is elliptic; or G is a gradient and K looks definite. Else all but
                      the next is 0. */
    bool has_wrong_fields; /* it is found only without them */
    double row_length;     /* of K, on average */
    double skewness;       /* of the median row of K: its skew part over its magnitudes */
    bool has_constraints_last;
    bool is_elliptic;      /* K has a constant among its near-null vectors, and is not only a mass matrix */
    int32_t displacements; /* of a node, if K's row sums show a solid that is numbered node by node; else 0 */
    double storage;        /* of the median constraint: C's sum over the diagonal of B diag(K)^-1 G */
    double diffusion;      /* likewise, what C's diagonal has beyond that sum */
    double diagonal;       /* of the median row of K */
    double imbalance;      /* the diagonal of that Schur complement, over K's */
} SaddlePoint;

/* The constraints are the user's last field, if there are any fields. */
SaddlePoint saddle_point_examine(const Job *job, const DistMatrix *matrix, const Traits *traits);

#endif
