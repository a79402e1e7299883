/* A level of multigrid while it is being set up, from which its smoother or coarse solver can be made where it lies. */
#ifndef LAMINA_OP_LEVEL_H
#define LAMINA_OP_LEVEL_H

#include "op/linop.h"
#include "sparse/par_csr.h"

/* The arrays are on the engine, with an item for each of the rank's unknowns. */
struct LevelSetup {
    Engine *engine;
    ParCsr *a;
    const Layout *nodes;
    int32_t index;     /* 0 for the finest */
    bool is_definite;  /* the finest matrix is symmetric, and its diagonal has one sign */
    double *magnitude; /* beside which a diagonal entry may be only rounding */
    /* The rest is for a smoother. */
    const double *inverse_diagonal;
    double lambda_max; /* of D^-1 A */
    int32_t sweeps;    /* or 0 for its own choice */
    double damping;    /* or 0 for its own choice */
};

/* Of a smoother no stronger than Jacobi's. The lower levels are small, and smoothing them more keeps the iterations
 * from growing with their number. */
static inline int32_t level_sweeps(const LevelSetup *level) {
    return level->sweeps > 0 ? level->sweeps : level->is_definite && level->index > 1 ? 3 : 2;
}

#endif
