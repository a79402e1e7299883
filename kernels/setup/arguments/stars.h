/* Arguments of the kernels that rebuild a discrete gradient from its matrix. */
#ifndef LAMINA_SETUP_ARGUMENTS_STARS_H
#define LAMINA_SETUP_ARGUMENTS_STARS_H

#include "setup/arguments/rows.h"

enum { PROBES = 8, MAX_EDGE_ROW = 32, LISTED_MATES = 8 };

/* One row of as many vectors. */
typedef struct __attribute__((aligned(16))) Probe {
    float x[PROBES];
} Probe;

/* other = current + momentum (current - other) - step D^-1 A current */
typedef struct Filtering {
    Rows a;
    const double *inverse_diagonal;
    int64_t first_row;
    Probe *current;
    Probe *other;
    float momentum;
    float step;
} Filtering;

/* An edge's mates at each of its two ends, as bits for the places in its row. */
typedef struct EdgeSides {
    uint32_t mates[2];
    uint32_t opposed; /* the mate points the other way */
    uint32_t far_end; /* of the mate, at which it meets this edge */
} EdgeSides;

/* The same for other ranks to read: each mate's tag, negated if it is opposed, and then zeros. */
typedef struct MateList {
    int32_t tags[2][LISTED_MATES];
} MateList;

/* A label is twice a number, plus 1 for a negative sign. */
#define NO_LABEL INT64_MAX

typedef struct StarSearch {
    Rows a;
    const Probe *probes;
    int64_t first_row;
    const int64_t *ghost;
    EdgeSides *sides;
    MateList *lists;
    const int64_t *labels; /* two for each edge; or with a matrix of vertices, one for each of those */
    int64_t *next;
    double tolerance;
} StarSearch;

typedef struct Differencing {
    Rows gradient;
    const Probe *probes;
    int32_t axes;
    double *vectors;
} Differencing;

#endif
