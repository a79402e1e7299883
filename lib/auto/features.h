/* What a sample of the rows foretells about solving a square matrix. It is the same on any number of ranks. */
#ifndef LAMINA_AUTO_FEATURES_H
#define LAMINA_AUTO_FEATURES_H

#include "graph/edge_elements.h"
#include "graph/growth.h"
#include "graph/saddle_point.h"

enum { LEAST_MULTIGRID_ROWS = 20000 };

typedef struct Features {
    bool in_blocks;       /* a node's unknowns are coupled strongly, which calls for block Jacobi */
    bool suits_multigrid; /* it is large, and looks like an elliptic equation, or one of transport */
    bool is_solid;        /* it has node blocks or several near-null vectors */
    EdgeElements edges;
    bool is_reservoir;
    bool has_stages;       /* of an implicit Runge-Kutta step, side by side */
    bool is_markov_chain;  /* whose probabilities are made to sum to one by a dense row */
    bool has_loose_fields; /* each of which multigrid can take alone */
    SaddlePoint saddle;
    int32_t node_unknowns;
    bool is_plate;      /* a surface whose unknowns are values and derivatives, on which multigrid needs a hint */
    bool has_phases;    /* complex diffusion, which multigrid takes only as the sum of its real and imaginary parts */
    bool is_outweighed; /* unsymmetric, and far more coupled than its diagonal: eigenvalues near the imaginary axis */
    bool is_incompressible;   /* a solid that nearly is */
    double difficulty;        /* how many times the iterations of plain diffusion are to be expected of multigrid */
    double jacobi_iterations; /* that CG would take for eight digits */
    double cube_iterations;   /* the same if the mesh is about as wide as it is long */
    Growth growth;            /* which, with is_plate, may differ with the ranks */
} Features;

static inline bool features_are_coupled(const Features *features) {
    return features->is_reservoir || features->saddle.is_found;
}

/* Collective. */
Features features_examine(const Job *job, const DistMatrix *matrix, const Traits *traits);

#endif
