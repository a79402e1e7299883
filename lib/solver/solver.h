/* A matrix set up on the ranks' devices, ready for any number of right-hand sides. Every function is collective. */
#ifndef LAMINA_SOLVER_SOLVER_H
#define LAMINA_SOLVER_SOLVER_H

#include "device/select.h"
#include "krylov/krylov.h"
#include "lamina/files_types.h"
#include "lamina/tools_types.h"
#include "solver/augmented.h"
#include "solver/outlook.h"
#include "solver/plan_step.h"
#include "sparse/equilibration.h"
#include "sparse/renumbering.h"

typedef struct History {
    double *values;
    int64_t length;
    int64_t capacity;
} History;

/* Made when a rectangular system or LSQR first needs it. */
typedef struct Transpose {
    DistMatrix matrix;
    HostOperator host;
    PackedMatrix packed;
    Operator on_device;
} Transpose;

typedef struct lamina_solver {
    Job *job;
    struct lamina_matrix *owner; /* of `given`; these two are the public interface's */
    int64_t revision;            /* of the owner, when the solver last took its values */
    HostOperator *given;         /* the user's matrix */
    Renumbering *renumbering;    /* NULL unless the solver has a copy in another order */
    HostOperator *checked;       /* the one of those two that refinement works on */
    Traits given_traits;
    RowScales scales; /* of `checked` */
    double contrast;
    Equilibration equilibration;
    HostOperator *host; /* what the methods iterate on: `checked`, or its equilibration */
    lamina_arrangement arrangement;
    Traits traits; /* of `host` */
    Outlook outlook;
    Config config;
    int32_t exponent; /* the devices hold 2^exponent A */
    bool single;      /* some rank's device works in single precision */
    Selection selection;
    Device device;
    PackedMatrix packed; /* without the payload of the hot layers */
    double pack_seconds;
    Operator a;
    Transpose transpose;
    Preconditioner pc;
    Workspace space;
    BlockSpace block;
    External *external;
    Augmented augmented; /* what `external` factorises for a rectangular matrix */
    PlanStep winner;     /* of the last solve, with which the next one starts; of METHOD_AUTO before that */
    lamina_multigrid_info multigrid;
    lamina_progress_function progress;
    void *progress_user;
    lamina_checkpointing checkpointing;
    uint64_t checkpoint_system; /* the digest of the fingerprint of the last solve with a checkpoint */
    History history;            /* of the last solve, as are the rest */
    lamina_step steps[LAMINA_MOST_STEPS];
    lamina_accuracy accuracy;
    double iterate_seconds;
    double residuals[LAMINA_MOST_COLUMNS];
    char reason[LAMINA_MESSAGE_SIZE];
    char rank_weights[8 * MAX_WEIGHTS]; /* that the last benchmark suggests */
    char flags[LAMINA_NAME_SIZE];
} Solver;

static inline bool solver_is_square(const Solver *solver) {
    return solver->host->matrix->rows.total == solver->host->matrix->columns.total;
}

/* As in a pure Neumann problem. The range then has no constant part, so that of b cannot be met. */
static inline bool solver_has_constant_null_vector(const Solver *solver) {
    return solver->given_traits.nearly_symmetric && solver->given_traits.rows_sum_to_zero;
}

/* A, and its transpose if there is one. */
static inline int32_t solver_matrices(const Solver *solver) {
    return solver->transpose.host.job != NULL ? 2 : 1;
}

typedef struct SolveColumn {
    const double *b;
    double *x; /* the guess, and then the best x found */
    Check check;
    NormPair scale;    /* of b; for a rectangular A, ||A'b|| */
    NormPair residual; /* relative to that, unless it is 0 */
} SolveColumn;

/* `result` tells of the worst column. */
Status solver_solve(Solver *solver, SolveColumn *columns, int32_t count, lamina_result *result);
/* Local: the residual of `result`, and the solver's `accuracy`. */
void solver_summarize(Solver *solver, const SolveColumn *columns, int32_t count, lamina_result *result);
Status solver_bench(Solver *solver, lamina_bench_result *result);

#endif
