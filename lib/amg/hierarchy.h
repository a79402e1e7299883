/* Multigrid's levels, from the finest down. They are the state of its operator, whose children are their solvers. */
#ifndef LAMINA_AMG_HIERARCHY_H
#define LAMINA_AMG_HIERARCHY_H

#include "amg/interpolation.h"

typedef struct Level {
    Matrix *a;          /* the next, or on the finest level the operator's own if that is not rounded */
    Matrix matrix;      /* only its rows and its space, where the coarse solver needs no more */
    Matrix restriction; /* to the next level, if there is one */
    Matrix correction;  /* minus the prolongator, so that a residual's kernel adds its product */
    LinOp *solver;      /* its smoother, or the coarse solver */
    bool is_solved;
    int32_t sweeps; /* these two are for a smoother that has no `smooth` */
    double damping;
    Vec b; /* these two below the finest */
    Vec x;
    Vec spare;
    Vec change; /* for such a smoother */
} Level;

/* Each number may be NUMBER_AUTO. */
typedef struct HierarchySettings {
    const CoarseningMethod *coarsening;
    double threshold;
    double degree;
    double damping;
    double coarse_rows;
    bool is_definite; /* the levels are made as for a symmetric matrix whose diagonal has one sign */
    bool is_w_cycle;
    bool is_adaptive;
} HierarchySettings;

typedef struct Hierarchy {
    HierarchySettings settings;
    Level levels[LAMINA_MOST_LEVELS];
    lamina_multigrid_info info;
    Interpolation *kept; /* while it is being built, or NULL */
    const char *origin;  /* of the near-null vectors */
    double began;        /* on the clock; 0 once the set-up has been reported */
} Hierarchy;

/* Collective: makes all levels, and gives `op` their solvers. */
Status hierarchy_build(LinOp *op, Engine *engine);

/* Local: frees them, once the solvers are gone. */
void hierarchy_clear(Hierarchy *hierarchy);

#endif
