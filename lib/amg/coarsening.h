/* From one level to the next. */
#ifndef LAMINA_AMG_COARSENING_H
#define LAMINA_AMG_COARSENING_H

#include "amg/stage.h"

/* What stays the same from level to level. */
typedef struct CoarseningRequest {
    Engine *engine;
    bool is_definite;
    bool is_dominant;         /* the finest matrix's diagonal */
    double threshold;         /* of a strong link, or NUMBER_AUTO */
    int64_t finest_blocks;    /* over all ranks */
    int64_t coarse_rows;      /* a level of at most so many is the last */
    int64_t gathered_rows;    /* so few go to one rank */
    int64_t last_shared_rows; /* below a level of at most so many, all lie on one rank */
    int64_t rank_rows;        /* a level gathers until its ranks have so many */
} CoarseningRequest;

typedef struct Transfers {
    Aggregates aggregates; /* whose columns `p` borrows */
    ParCsr p;
    ParCsr r;
    const int32_t *unit_column; /* as the Galerkin product takes it, or NULL */
    double gain;                /* on the correction */
    const char *obstacle;       /* why there is no coarse level, or NULL */
} Transfers;

typedef struct CoarseningMethod CoarseningMethod;
struct CoarseningMethod {
    const char *name;
    /* Collective: makes the transfers from level `index`, and the coarse stage's nodes, matrix and near-nullspace. */
    Status (*coarsen)(const CoarseningMethod *method, const CoarseningRequest *request, int32_t index, Stage *fine,
                      Stage *coarse, Transfers *transfers);
    int32_t first_smoothed; /* the finest level whose prolongator is */
};

extern const Setting coarsening_setting;

/* The one that a node names, or that suits the matrix. */
const CoarseningMethod *coarsening_for(const OpSpec *node, bool is_definite);

/* Collective, from P: makes R and the coarse matrix R A P, unless that takes more than so many products of blocks. */
Status transfers_coarsen(Engine *engine, Stage *fine, int64_t most_terms, Stage *coarse, Transfers *transfers);

/* Collective, where there is a coarse level: gives it its magnitudes. `fine` has been measured. */
Status transfers_finish(Engine *engine, Transfers *transfers, Stage *fine, Stage *coarse);

void transfers_destroy(Engine *engine, Transfers *transfers);

#endif
