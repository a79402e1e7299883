/* Jumps in the coefficient of a diffusion problem or a solid, and fast reactions. A stiff region that only soft ones
 * hold can float: an error there shows in the residual only divided by the jump. */
#ifndef LAMINA_SPARSE_CONTRAST_H
#define LAMINA_SPARSE_CONTRAST_H

#include "sparse/row_scales.h"

typedef struct Contrast {
    double jump;           /* the largest, or 1 where rows differ only as on any graded mesh */
    bool has_stiff_groups; /* a few unknowns float together, and the modes that they damp may fill all of b */
} Contrast;

/* Collective. */
Contrast contrast_find(Engine *engine, const DistMatrix *matrix, Rows rows, const Traits *traits,
                       const RowScales *scales);

#endif
