/* What a solver holds: a matrix set up on the ranks' devices, ready for any number of right-hand sides. */
#ifndef LAMINA_DRIVER_SOLVER_H
#define LAMINA_DRIVER_SOLVER_H

#include "auto/elimination_rule.h"
#include "auto/reuse_rule.h"
#include "driver/criterion.h"
#include "lamina/files_types.h"
#include "op/memo.h"
#include "op/refill.h"
#include "sparse/renumbering.h"

/* How many times larger than its residual by rows a random solve has found an error to be; 0 before one. */
typedef struct Amplification {
    double factor;
    double norm; /* it and the next are the traits of the matrix then */
    double least_row_norm;
} Amplification;

/* The matrix on the host, from the user's to the one that the methods see. */
typedef struct System {
    HostOperator *given;
    Traits given_traits;
    Renumbering *renumbering; /* NULL unless the solver has a copy in another order */
    lamina_arrangement permutation;
    HostOperator *checked; /* the one of those two that iterative refinement works on */
    RowScales scales;      /* of `checked` */
    double contrast;       /* of `checked` */
    bool has_stiff_groups;
    Amplification amplification;
    Constraints constraints;
    Traits left_traits; /* of what they leave */
    Equilibration equilibration;
    HostOperator *host; /* `checked`, or what is left of it without its constraints; perhaps equilibrated */
    Traits traits;      /* of `host` */
    Features features;  /* of `host` */
    int32_t exponent;   /* the devices hold 2^exponent A */
} System;

/* The operators that are set up, and their memory. */
typedef struct Tree {
    Context context;
    Matrix matrix;
    LinOp *iterative; /* on the devices, or NULL */
    bool is_stale;    /* it was made from values that the matrix no longer has */
    int32_t nrhs;     /* that it has room for */
    LinOp *direct;    /* on the host, or NULL */
    bool is_direct_stale;
    Upload upload; /* until the matrix is packed */
    MemoryPlan plan;
    bool has_devices;     /* every rank has settled on one that holds its part */
    int64_t packed_bytes; /* of the matrix, when it was last packed */
    bool single;          /* some rank's device works in single precision */
} Tree;

/* What a solve with the caller's device arrays keeps beside the resident rows, on their engine. */
typedef struct DeviceSystem {
    Rows callers_pattern;
    const int32_t *callers_order; /* the triplet behind each of its entries, or NULL */
    bool is_examined;
    int64_t revision;       /* of the owner, when it was */
    double *scales;         /* of the caller's rows */
    const int32_t *source;  /* as Conveying has it */
    const double *divisors; /* as Conveying has them */
    const int32_t *fixed;   /* the caller's rows that fix their unknowns */
    int32_t fixed_rows;
    ParCsr halo; /* the caller's columns */
} DeviceSystem;

enum { TREND_STEPS = 5 };

/* What the last solves added to their guesses, the latest first. */
typedef struct Trend {
    double *changes[TREND_STEPS]; /* during a solve the last holds its guess */
    double gram[TREND_STEPS][TREND_STEPS];
    int32_t count;
    bool has_new_values; /* since the last solve */
    bool has_guess;
    double least_size; /* of a guess, over its right-hand side by rows */
} Trend;

/* What the operators have of earlier values, and how they get new ones. */
typedef struct Reuse {
    Inheritance inheritance;
    ReuseRule rule;
    Memos memos;
    bool keeps_memos; /* values have changed, and so are likely to again */
    bool is_direct;   /* the last solver that succeeded */
    bool has_failed;  /* what is inherited, in a solve on the device */
    bool lacks_room;  /* for `resident` and `refill` */
    Upload resident; /* the rows that the others follow from, where the device has set-up kernels or else on the host */
    Refill refill;
    DeviceSystem on_device;
    Trend trend;
} Reuse;

enum { MAX_SHOWN_OPERATORS = 64 };

/* A tree as the user sees it, parents first. */
typedef struct TreeView {
    lamina_operator operators[MAX_SHOWN_OPERATORS];
    int32_t count;
} TreeView;

typedef struct History {
    double *values;
    int64_t length;
    int64_t capacity;
} History;

/* What the last solve leaves for its result to point to, and for the next. */
typedef struct Outcome {
    History history;
    lamina_step steps[LAMINA_MOST_STEPS];
    TreeView tree;
    lamina_multigrid_info multigrid;
    lamina_accuracy accuracy;
    double iterate_seconds;
    double residuals[LAMINA_MOST_COLUMNS];
    char reason[LAMINA_MESSAGE_SIZE];
    char flags[2 * SPEC_SIZE];
    OpSpec winner;                      /* with which the next one starts */
    uint64_t checkpoint_system;         /* the digest of its fingerprint, if it had a checkpoint */
    char rank_weights[8 * MAX_WEIGHTS]; /* that the last benchmark suggests */
} Outcome;

/* The last solve, for its report. */
typedef struct SolveRecord {
    lamina_result result; /* zeroed where it has given no x */
    bool solved;
    double setup_seconds;   /* since the solve before it */
    double pending_seconds; /* of set-up since then */
} SolveRecord;

/* The preconditioner that the caller applies in an iteration of its own. */
typedef struct Applied {
    OpSpec spec; /* empty until it is chosen */
    double *vectors;
} Applied;

/* The caller's operator, if it has given one. */
typedef struct MatrixFree {
    lamina_operator_function function;
    void *user;
    bool has_no_matrix;     /* the solver's is a diagonal of row scales, which it owns */
    bool keeps_constraints; /* the matrix's have proved not to be the operator's */

    bool is_in_use; /* during a solve, as is the rest */
    LinOp op;
    Traits traits;    /* the matrix's, but with the operator's symmetry */
    RowScales scales; /* estimated, unless the matrix's serve */
    double *vectors;
    Status status; /* of the function */
    Error failure;
} MatrixFree;

typedef struct lamina_solver {
    Job *job;
    Config config;
    System system;
    Selection selection;
    Device device;
    Tree tree;
    Reuse reuse;
    Outcome last;
    Applied applied;
    MatrixFree matrix_free;

    struct lamina_matrix *owner; /* of the given matrix; the rest is set through the public interface too */
    int64_t revision;            /* of the owner, when the solver last took its values */
    int64_t hint_revision;
    lamina_progress_function progress;
    void *progress_user;
    lamina_checkpointing checkpointing;
    SolveRecord record;
} Solver;

/* One real right-hand side and its solution. */
typedef struct RhsPair {
    const double *b;
    double *x; /* the guess, and then the best x found */
    Check check;
    NormPair scale;    /* of b; for a rectangular A, ||A'b|| */
    NormPair residual; /* relative to that, unless it is 0 */
} RhsPair;

static inline void solver_take_traits(Solver *solver, const Traits *traits) {
    solver->system.traits = solver->system.given_traits = *traits;
    solver->system.exponent = traits_exponent(traits);
}

static inline bool solver_is_square(const Solver *solver) {
    return solver->system.host->matrix->rows.total == solver->system.host->matrix->columns.total;
}

static inline bool solver_has_constraints(const Solver *solver) {
    return solver->system.constraints.a != NULL;
}

static inline bool solver_may_eliminate(const Solver *solver) {
    const System *system = &solver->system;
    return !solver->matrix_free.keeps_constraints &&
           elimination_is_wanted(&solver->config, system->given->matrix, &system->given_traits, &system->features);
}

/* Of the residual check. */
static inline const RowScales *solver_row_scales(const Solver *solver) {
    return solver->matrix_free.scales.largest != NULL ? &solver->matrix_free.scales : &solver->system.scales;
}

/* As in a pure Neumann problem. The range then has no constant part, so that of b cannot be met. */
static inline bool solver_has_constant_null_vector(const Solver *solver) {
    return !solver->matrix_free.is_in_use && solver->system.given_traits.nearly_symmetric &&
           solver->system.given_traits.rows_sum_to_zero;
}

/* Ties mix the values of several rows, and a checkpoint names only a spec. */
static inline bool solver_can_refill(const Solver *solver) {
    return solver_is_square(solver) && solver->system.constraints.ties.count == 0 &&
           solver->checkpointing.path == NULL && !solver->reuse.lacks_room;
}

static inline Problem solver_problem(const Solver *solver) {
    const System *system = &solver->system;
    const Tree *tree = &solver->tree;
    return (Problem){.job = solver->job,
                     .config = &solver->config,
                     .matrix = system->host->matrix,
                     .traits = solver->matrix_free.is_in_use ? &solver->matrix_free.traits : &system->traits,
                     .features = &system->features,
                     .contrast = system->contrast,
                     .may_eliminate = solver_may_eliminate(solver),
                     .may_keep_factors = solver->reuse.keeps_memos && solver_can_refill(solver),
                     .selection = &solver->selection,
                     .device = &solver->device,
                     .packed_bytes = tree->packed_bytes,
                     .iterative = tree->is_stale ? NULL : tree->iterative,
                     .direct = tree->direct,
                     .winner = &solver->last.winner};
}

/* For an argument. It lasts as long as the enclosing block. */
#define PROBLEM_OF(solver) ((const Problem[]){solver_problem(solver)})

#endif
