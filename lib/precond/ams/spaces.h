/* The auxiliary spaces of edge elements, which both have their unknowns at the vertices. */
#ifndef LAMINA_PRECOND_AMS_SPACES_H
#define LAMINA_PRECOND_AMS_SPACES_H

#include "op/matrix.h"
#include "precond/ams/geometry.h"

typedef struct Transfer {
    Matrix restriction;
    Matrix correction; /* minus the prolongator, so that a residual's kernel adds its product */
} Transfer;

/* The gradients have one component, and the vector fields one for each axis. Those share a matrix and its solver. */
typedef struct Space {
    Matrix matrix;
    LinOp *solver;
    Transfer transfers[MAX_EDGE_AXES];
    int32_t components; /* 0 if the space is left out */
    Vec b;
    Vec x;
} Space;

enum { SPACE_OF_GRADIENTS, SPACE_OF_VECTORS, SPACES };

/* Collective: makes all but the solvers, from the operator's matrix as a `level`. It spends that one's magnitudes, and
 * the values of the gradient. */
Status spaces_build(const LinOp *op, const LevelSetup *level, Geometry *geometry, bool narrow, Space spaces[SPACES]);

/* Local, once its solver is gone. */
void space_clear(Space *space);

#endif
