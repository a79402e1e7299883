/* The prolongators of a hierarchy, kept on the host. With new values only the Galerkin products and the smoothers are
 * then made again, and no aggregates or near-null vectors are searched for. */
#ifndef LAMINA_AMG_INTERPOLATION_H
#define LAMINA_AMG_INTERPOLATION_H

#include "amg/coarsening.h"

typedef struct KeptProlongator {
    Rows rows;
    int64_t nonzeros;
    int64_t *ghost;
    int32_t ghosts;
    int32_t coarse_nodes;
    int32_t *unit_column; /* as the Galerkin product takes it, or NULL */
    double gain;
} KeptProlongator;

typedef struct Interpolation {
    KeptProlongator levels[LAMINA_MOST_LEVELS];
    int32_t count;
    bool is_whole;
} Interpolation;

/* Local: the one of this operator, which may be empty; or NULL where none is kept. */
Interpolation *interpolation_claim(const LinOp *op);

/* Collective: whether it leads down from this finest level. If not, it is emptied. Accepts NULL. */
bool interpolation_fits(const Job *job, Interpolation *kept, const Stage *finest);

/* Local: adds the next level's. Returns whether there was memory for it. */
bool interpolation_keep(Engine *engine, const Stage *fine, const Transfers *transfers, Interpolation *kept);

/* Collective: in place of a coarsening. */
Status interpolation_apply(Engine *engine, const Interpolation *kept, int32_t index, Stage *fine, Stage *coarse,
                           Transfers *transfers);

#endif
