/* The gradient and the edges' vectors, from the hints or else from the matrix. */
#ifndef LAMINA_PRECOND_AMS_GEOMETRY_H
#define LAMINA_PRECOND_AMS_GEOMETRY_H

#include "op/level.h"
#include "sparse/matrix.h"

typedef struct Geometry {
    Layout vertices; /* with none, the rest is not made */
    ParCsr gradient;
    double *vectors; /* on the engine, as EdgeWeighing has them; the ghosts are the matrix's, and are not filled */
    int32_t axes;
    double trace; /* the sum over the axes of the vector fields' matrices, over a Laplacian */
} Geometry;

/* Collective, for `matrix` as a `level`. The caller destroys the zeroed `geometry`, also after a failure. */
Status geometry_create(const DistMatrix *matrix, const LevelSetup *level, Geometry *geometry);
void geometry_destroy(Engine *engine, Geometry *geometry);

#endif
