/* One level while it is being set up, and the steps that lead to the next. Functions that return a status are
 * collective. */
#ifndef LAMINA_AMG_STAGE_H
#define LAMINA_AMG_STAGE_H

#include "op/set_up.h"

/* The arrays are on the engine. */
typedef struct Stage {
    Layout nodes;
    ParCsr a;
    double *near_nullspace; /* the near-null vectors, a block for each node; NULL for the constant alone */
    int32_t near_nullspace_size;
    double *magnitude; /* for each unknown, as is the next */
    double *inverse_diagonal;
    double lambda_max; /* of D^-1 A */
} Stage;

static inline int32_t stage_unknowns(const Stage *stage) {
    return stage->nodes.count * stage->a.rows.height;
}

/* Without its near-nullspace. */
Status stage_load_finest(Engine *engine, const Matrix *finest, Stage *stage);
/* Local. */
void stage_destroy(Engine *engine, Stage *stage);

/* Finds the inverse diagonal and `lambda_max`. That is only a bound where the matrix is not symmetric and definite, and
 * on a finest level whose diagonal dominates, where an estimate would cost more than it saves. */
Status stage_measure(Engine *engine, bool definite, Stage *stage);

typedef struct AggregateRequest {
    float threshold;        /* of a strong link, beside the heaviest of its row */
    bool follows_stretch;   /* which raises that in some rows, and leaves aggregates too small for several vectors */
    int64_t rank_nodes;     /* coarse nodes gather until a rank has this many */
    int64_t gathered_nodes; /* so few go to one rank */
} AggregateRequest;

typedef struct Aggregates {
    uint8_t *link;      /* for each nonzero of the fine matrix */
    int32_t *aggregate; /* for each of its columns: a column of `frame` */
    ParCsr frame;       /* the columns of a prolongator, without rows */
} Aggregates;

/* Also makes the layout of the coarse nodes. */
Status stage_aggregate(Engine *engine, Stage *fine, AggregateRequest request, Layout *coarse, Aggregates *aggregates);
/* Leaves only the frame. */
void aggregates_free_arrays(Engine *engine, Aggregates *aggregates);
void aggregates_destroy(Engine *engine, Aggregates *aggregates);

/* Whether a row of P has only a one, in the column of its aggregate, or is empty if it has none. */
bool aggregates_are_prolongator(const Stage *fine, double damping);

/* Makes P, which borrows the columns of `aggregates`, and gives the coarse stage its near-nullspace. Without `damping`,
 * P is not smoothed. */
Status stage_prolongator(Engine *engine, Stage *fine, const Aggregates *aggregates, double damping, Stage *coarse,
                         ParCsr *p);

#endif
