/* Rebuilding the discrete gradient of edge elements on tetrahedra from their matrix. kernels/setup/stars.h has the
 * method. Both functions are collective. */
#ifndef LAMINA_GRAPH_STARS_H
#define LAMINA_GRAPH_STARS_H

#include "sparse/probes.h"

/* As gradient_create(), with `filter` giving the diagonal and lambda_max of `a`. It finds the vertices whose gradients
 * have little energy, each up to its sign. */
Status stars_find(Engine *engine, ParCsr *a, ProbeFilter filter, Layout *vertices, ParCsr *gradient);

/* Chooses those signs so that the gradient annihilates a constant. `laplacian` is G'G. */
Status stars_orient(Engine *engine, ParCsr *laplacian, ParCsr *gradient);

#endif
