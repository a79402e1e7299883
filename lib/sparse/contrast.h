/* Jumps in the coefficient of a diffusion problem or a solid. A stiff region that only soft ones hold can float: an
 * error there shows in the residual only divided by the jump. */
#ifndef LAMINA_SPARSE_CONTRAST_H
#define LAMINA_SPARSE_CONTRAST_H

#include "sparse/row_scales.h"

/* Collective: the largest jump, or 1 where rows differ only as on any graded mesh. */
double contrast_find(Engine *engine, const DistMatrix *matrix, Rows rows, const Traits *traits,
                     const RowScales *scales);

#endif
