/* What `auto` knows of a solver when it chooses. */
#ifndef LAMINA_AUTO_PROBLEM_H
#define LAMINA_AUTO_PROBLEM_H

#include "auto/features.h"
#include "device/select.h"
#include "op/linop.h"

/* All is borrowed. */
typedef struct Problem {
    Job *job;
    const Config *config;
    const DistMatrix *matrix; /* that the methods iterate on */
    const Traits *traits;
    const Features *features;
    double contrast;
    bool may_eliminate;    /* constraints, which the matrix seems to have */
    bool may_keep_factors; /* values have changed, and nothing rules out keeping a preconditioner for the next */
    const Selection *selection;
    const Device *device;
    int64_t packed_bytes;   /* of the matrix on this rank, or 0 until it has been packed */
    const LinOp *iterative; /* the solver that is set up on the devices, or NULL */
    const LinOp *direct;    /* likewise on the host */
    int64_t modelled_ranks; /* of a job that is only being sized, or 0 */
    const OpSpec *winner;   /* of the last solve; empty before that */
} Problem;

static inline bool problem_is_square(const Problem *problem) {
    return problem->matrix->rows.total == problem->matrix->columns.total;
}

/* Whether the settings leave it to `auto`. */
static inline bool chooses_method(const Config *config) {
    return !spec_has(&config->tree, "method");
}

static inline bool chooses_pc(const Config *config) {
    return !spec_has(&config->tree, "pc");
}

#endif
