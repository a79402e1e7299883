/* Arguments of the kernels that colour a rank's nodes and factor its matrix without fill. */
#ifndef LAMINA_SETUP_ARGUMENTS_FACTORS_H
#define LAMINA_SETUP_ARGUMENTS_FACTORS_H

#include "setup/arguments/rows.h"

enum { NO_COLOUR = -1, MAX_COLOURS = 32, NO_NODE = -1 };

typedef struct Colouring {
    Rows a;
    Rows mirror;   /* its transpose; without rows where the pattern is taken to be symmetric */
    int64_t first; /* the global number of the first node */
    int32_t *colour;
    int32_t most;    /* later colours are folded onto so many */
    int32_t current; /* whose nodes get their places, from `offset` on */
    int32_t offset;
    int64_t *marks;
    int32_t *place;
    int32_t *node; /* at each place */
} Colouring;

typedef enum FactorPart { PART_LOWER, PART_UPPER, PART_PIVOTS, FACTOR_PARTS } FactorPart;

/* An item is a place from `offset` on, and all of a launch's have the colour `current`. */
typedef struct Factoring {
    Rows a; /* with `updates_all`, a copy that becomes the factors */
    const int32_t *colour;
    const int32_t *place;
    const int32_t *node;
    int32_t colours;
    int32_t current;
    int32_t offset;
    bool updates_all;  /* ILU(0); else only the pivots change */
    double definite;   /* the sign that the pivots must have, or 0 */
    double share;      /* of the elimination that reaches a pivot */
    double dominance;  /* the least diagonal, over the other magnitudes of its row */
    double compensate; /* the share of the magnitudes left out of the factors that is added to the diagonal */
    double *inverse;   /* of each node's pivot */
    Rows to[FACTOR_PARTS];
} Factoring;

#endif
