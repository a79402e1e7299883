/* One factorisation of a square matrix, in one form and precision, by one library. Rank 0 matches and orders the
 * matrix. Every function is collective. */
#ifndef LAMINA_DIRECT_FACTORISATION_H
#define LAMINA_DIRECT_FACTORISATION_H

#include "direct/factor_matrix.h"
#include "direct/library.h"
#include "sparse/host_operator.h"

typedef struct Recipe {
    LibraryKind library;
    FactorForm form;
    bool is_single;
    bool is_raw; /* as in a FactorMatrix */
} Recipe;

typedef enum FactorStage {
    STAGE_PIVOTING,
    STAGE_ORDERING,
    STAGE_ANALYSIS,
    STAGE_FACTORISATION,
    STAGE_NONE
} FactorStage;

/* Right-hand sides that have been solved for together, and wait to be asked for. */
typedef struct SolvedAhead {
    const double *r[MAX_RHS];
    double units[MAX_RHS];
    char *scaled_vectors;
} SolvedAhead;

/* The caller zeroes it, gives it the first three, and never moves it. Only rank 0 has the order and the vectors. */
typedef struct Factorisation {
    Job *job;
    Device *device;
    HostOperator *a; /* which new values may have destroyed by the time that the estimate is read */
    bool is_complex;

    Gathered own;   /* until it is factorised */
    Gathered whole; /* likewise, as far as rank 0 needs it */
    Pivoting pivoting;
    bool looks_definite;
    bool has_strong_diagonal;
    uint64_t pattern; /* a hash of what was ordered */
    Csr permuted;     /* that pattern, while it is dissected, where rows move */
    Dissection *dissection;
    Fill estimate;
    EliminationOrder order;

    Library library;
    bool is_analysed;    /* for `matrix` */
    bool is_shared;      /* all ranks hold factors, and not only rank 0 */
    bool is_distributed; /* and each gives the library its own rows */
    FactorMatrix matrix;
    FactorMemory memory;
    int32_t spare_percent;
    int32_t checked_percent; /* the spare work space for which the host is known to have room */
    double *whole_vector;
    void *scaled_vector;
    SolvedAhead ahead;

    double seconds[STAGE_NONE + 1]; /* for the log, since it was last prepared */
    double last_time;
} Factorisation;

/* Scales and matches the values that the matrix has now, and estimates the fill. The ordering and the analysis of
 * earlier values stand if their pattern does. */
Status factorisation_prepare(Factorisation *f, PivotingKind kind);

/* Local: in real arithmetic, by the estimate. */
double factorisation_operations(const Factorisation *f, FactorForm form);

/* Local: begins to load a library, unless it is the one at hand. */
void factorisation_want(Factorisation *f, LibraryKind library);

/* Local: frees its analysis and its factors. The ordering stays. */
void factorisation_close_library(Factorisation *f);

/* Finishes the ordering and analyses, where the recipe calls for that. */
Status factorisation_analyse(Factorisation *f, Recipe recipe);

/* `outcome` is the same on every rank, and never cramped. */
Status factorisation_run(Factorisation *f, NullPivots dropped, FactorOutcome *outcome);

/* Local: frees what only factorising needs. */
void factorisation_trim(Factorisation *f);

/* d from A d = r. If that is not finite, d is zero. */
Status factorisation_solve(void *factorisation, const double *r, double *d, bool *finite);

/* Where the library gains by it, solves for these at once. factorisation_solve() then has each answer ready, until
 * there are new factors or factorisation_forget_ahead(). The caller leaves the vectors as they are meanwhile. */
Status factorisation_solve_ahead(Factorisation *f, const double *const *r, int32_t count);

/* Local. */
void factorisation_forget_ahead(Factorisation *f);

void factorisation_destroy(Factorisation *f);

#endif
