/* Arguments of the kernels for edge elements. */
#ifndef LAMINA_SETUP_ARGUMENTS_EDGES_H
#define LAMINA_SETUP_ARGUMENTS_EDGES_H

#include "setup/arguments/graph.h"

enum { MAX_EDGE_AXES = 4 };

typedef struct Incidence {
    const int32_t *ends;  /* each edge's tail and head, or NO_VERTEX */
    const int32_t *place; /* the column of each of those vertices */
    const double *weight; /* of the head */
    Rows gradient;
} Incidence;

/* `vectors` has `axes` reals for each edge, ghosts included. */
typedef struct EdgeWeighing {
    Rows from;
    const double *vectors;
    int32_t axes;
    int32_t axis;
    bool by_column;
    double *to;
    double *magnitude;
} EdgeWeighing;

typedef struct Regularising {
    Rows a;
    const double *magnitude;
    double sign;
    double noise; /* as a share of the magnitude */
    double shift; /* as a share of the diagonal */
} Regularising;

/* A tally holds a share of a magnitude in units of one over this. */
#define NOISE_UNITS 1e18

#endif
