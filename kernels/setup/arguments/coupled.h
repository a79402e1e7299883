/* Arguments of the kernels for systems of several fields: saddle points and reservoirs. */
#ifndef LAMINA_SETUP_ARGUMENTS_COUPLED_H
#define LAMINA_SETUP_ARGUMENTS_COUPLED_H

#include "setup/arguments/rows.h"

/* A constraint's diagonal, times `sign`, is at most `share` of the sum of its row's magnitudes. */
typedef struct ConstraintTest {
    double sign;
    double share;
    int32_t node_rows; /* of the matrix, where that is known; else 0 */
} ConstraintTest;

#define IS_CONSTRAINT(test, diagonal, size) ((test).sign * (diagonal) <= (test).share * (size))
#define IS_FIXED(diagonal, size) ((size) < (1 + 1e-12) * fabs(diagonal))

enum { FIXED_MARK = 2 };

/* The matrix is [K G; B C] in any order, and the rows of the field `constraint` are those of B and C. */
typedef struct SchurRows {
    Rows a;
    ConstraintTest test;
    int64_t first_constraint; /* the fixed rows from there on are constraints */
    int32_t *field;           /* of each column, as are the next three */
    const int32_t *place;     /* within its field */
    double *weight;           /* the diagonal that stands for K */
    double *reaction;         /* the sum of a row of K over its diagonal */
    int32_t constraint;
    double factor;         /* on the weights that a kernel makes */
    double least_reaction; /* added to each */
    double *second_weight;
    const int32_t *list; /* the rows of a field */
    Rows schur;          /* C - B weight^-1 G */
    Rows own;            /* C, or `schur` again */
    double spare;        /* the diagonal of a row of `schur` that has none */
    double sign;         /* of most of the others, or 0 */
    double *vector;
    Rows to;
} SchurRows;

enum { REACTION_UNITS = 1 << 20 };

/* The matrix has a block for each pair of cells, and `pressure` is a place within a cell. */
typedef struct Decoupling {
    Rows a;
    int32_t pressure;
    Rows restriction; /* one block in each row, as in the next */
    Rows prolongation;
    double *columns;  /* of each block, that of the pressure */
    double *combined; /* those times their row's weights */
} Decoupling;

#endif
