/* The direct solver: MUMPS. Its user's guide explains the numbered controls and reports.
 *
 * Over several ranks MUMPS adds contributions in the order that they arrive, so its last bits change from run to run.
 * A system too small to gain from them is therefore factorised on rank 0 alone. */
#include "direct/petsc/ordering.h"
#include "direct/petsc/session.h"

typedef enum Control { /* ICNTL */
                       MATCHING = 6,
                       SCALING = 8,
                       ROOT_WITHOUT_SCALAPACK = 13,
                       SPARE_PERCENT = 14,
                       DETECT_NULL_PIVOTS = 24,
} Control;

enum { PIVOTING_THRESHOLD = 1, NULL_PIVOT_THRESHOLD = 3 }; /* CNTL */

enum { AS_MUMPS_CHOOSES = 7, BY_SWEEPS = 8, STRUCTURALLY_SINGULAR = -6 };

/* In the matrix as MUMPS has scaled it, with entries of at most about 1. Rounding leaves a true zero near 1e-13. */
static const double NULL_PIVOT[] = {[NULL_PIVOTS_SMALL] = 2e-12, [NULL_PIVOTS_ZERO] = 1e-100};
/* A pivot's least share of its column. Small pivots that are kept must not drown in the growth of the factors. */
static const double PIVOTING[] = {[NULL_PIVOTS_SMALL] = 0.01, [NULL_PIVOTS_ZERO] = 0.5};
static const double SMALL_ENTRIES = 2e6, SMALL_OPERATIONS = 3e10;

/* The same on every rank, but for `megabytes`. */
typedef struct Reports {
    PetscInt outcome, detail;
    PetscInt factor_nonzeros; /* in millions where negative */
    PetscInt null_pivots;
    PetscReal operations;
    PetscInt megabytes;
} Reports;

static PetscErrorCode read_reports(const ExternalSession *session, Reports *reports) {
    Mat factor = session->factor;
    *reports = (Reports){0};
    if (factor != NULL) {
        PetscCall(MatMumpsGetInfog(factor, 1, &reports->outcome));
        PetscCall(MatMumpsGetInfog(factor, 2, &reports->detail));
        PetscCall(MatMumpsGetInfog(factor, 20, &reports->factor_nonzeros));
        PetscCall(MatMumpsGetInfog(factor, 28, &reports->null_pivots));
        PetscCall(MatMumpsGetRinfog(factor, 1, &reports->operations));
    }
    MPI_Bcast(reports, sizeof *reports, MPI_BYTE, 0, session->comm);
    reports->megabytes = 0;
    return factor != NULL ? MatMumpsGetInfo(factor, 15, &reports->megabytes) : 0;
}

static bool is_cramped(PetscInt outcome) {
    return outcome == -8 || outcome == -9 || outcome == -14 || outcome == -15 || outcome == -17 || outcome == -20;
}

static PetscErrorCode check_outcome(const Reports *reports) {
    const int outcome = (int)reports->outcome;
    PetscCheck(outcome != -5 && outcome != -7 && outcome != -13, PETSC_COMM_SELF, PETSC_ERR_MEM, "in MUMPS");
    PetscCheck(outcome >= 0, PETSC_COMM_SELF, PETSC_ERR_LIB, "MUMPS gave INFOG(1) = %d and INFOG(2) = %d", outcome,
               (int)reports->detail);
    return 0;
}

/* Leaves session->factored NULL on all ranks but 0. */
static PetscErrorCode gather(ExternalSession *session) {
    const PetscInt copies = session->job->rank == 0;
    PetscInt rows = 0;
    IS all = NULL;
    Mat *whole = NULL;
    PetscCall(MatGetSize(session->matrix, &rows, NULL));
    PetscCall(ISCreateStride(PETSC_COMM_SELF, copies * rows, 0, 1, &all));
    PetscCall(MatCreateSubMatrices(session->matrix, 1, &all, &all, MAT_INITIAL_MATRIX, &whole));
    PetscCall(ISDestroy(&all));
    if (copies > 0)
        PetscCall(MatDuplicate(whole[0], MAT_COPY_VALUES, &session->factored));
    if (copies > 0 && session->symmetric)
        PetscCall(MatSetOption(session->factored, MAT_SYMMETRIC, PETSC_TRUE));
    PetscCall(MatDestroySubMatrices(1, &whole));
    PetscCall(VecScatterCreateToZero(session->r, &session->to_first, &session->whole_r));
    return VecDuplicate(session->whole_r, &session->whole_d);
}

static PetscErrorCode leave_distributed(ExternalSession *session) {
    PetscCall(VecScatterDestroy(&session->to_first));
    PetscCall(MatDestroy(&session->factored));
    session->factored = session->matrix;
    return PetscObjectReference((PetscObject)session->matrix);
}

/* Scaling and threshold pivoting are on by default. */
static PetscErrorCode order(ExternalSession *session, const Analysis *analysis, bool matches) {
    Mat matrix = session->factored;
    const MatFactorType type = session->symmetric ? MAT_FACTOR_CHOLESKY : MAT_FACTOR_LU;
    PetscCall(MatGetFactor(matrix, MATSOLVERMUMPS, type, &session->factor));
    Mat factor = session->factor;
    PetscCall(session_set_mumps_control(session, MATCHING, matches ? AS_MUMPS_CHOOSES : 0));
    PetscCall(ordering_set(session, analysis->thorough));
    PetscCall(session_set_mumps_control(session, SPARE_PERCENT, analysis->spare_percent));
    PetscCall(session_set_mumps_control(session, DETECT_NULL_PIVOTS, 1));
    PetscCall(session_set_mumps_control(session, ROOT_WITHOUT_SCALAPACK, 1)); /* which would not detect them */
    MatFactorInfo info;
    PetscCall(MatFactorInfoInitialize(&info));
    return session->symmetric ? MatCholeskyFactorSymbolic(factor, matrix, NULL, &info)
                              : MatLUFactorSymbolic(factor, matrix, NULL, NULL, &info);
}

/* The matching that moves large entries to the diagonal fails where there is none. */
static PetscErrorCode run_analysis(ExternalSession *session, const Analysis *analysis, Reports *reports) {
    for (bool matches = true;; matches = false) {
        PetscCall(MatDestroy(&session->factor));
        if (session->factored != NULL)
            PetscCall(order(session, analysis, matches));
        PetscCall(read_reports(session, reports));
        if (!matches || reports->outcome != STRUCTURALLY_SINGULAR)
            return check_outcome(reports);
    }
}

static PetscErrorCode plan(ExternalSession *session, const Analysis *analysis, ExternalCost *cost) {
    const bool first = session->factored == NULL && session->to_first == NULL;
    if (first && !session->symmetric) /* MUMPS's own few sweeps leave rows of very different sizes unequal */
        PetscCall(matrix_scale_rows(session));
    if (first)
        PetscCall(session->job->ranks > 1 && (double)session->nonzeros <= SMALL_ENTRIES ? gather(session)
                                                                                        : leave_distributed(session));
    Reports reports;
    PetscCall(run_analysis(session, analysis, &reports));
    session->large = reports.operations > SMALL_OPERATIONS;
    if (session->large && session->to_first != NULL) {
        PetscCall(leave_distributed(session));
        PetscCall(run_analysis(session, analysis, &reports));
    }
    const double entries = (double)reports.factor_nonzeros;
    *cost = (ExternalCost){.operations = reports.operations,
                           .factor_nonzeros = entries < 0 ? -1e6 * entries : entries,
                           .bytes = INT64_C(1000000) * reports.megabytes};
    return 0;
}

static int wanted_threads(const ExternalSession *session) {
    return session->large ? session->job->threads : 1;
}

static Status analyse(ExternalSession *session, const Analysis *analysis, ExternalCost *cost) {
    session->analysis = *analysis;
    session->threads = wanted_threads(session);
    return IN_SESSION(session, plan(session, analysis, cost));
}

/* Scaling by the matching magnifies a saddle point's small diagonal until it is pivoted on, which squares the condition
 * number. Sweeps leave it small, but all those pivots may then be delayed into one dense front. */
static PetscErrorCode scale_for_accuracy(ExternalSession *session) {
    enum { LARGEST_DENSE_FRONT = 5000 };
    PetscInt rows = 0;
    PetscCall(MatGetSize(session->matrix, &rows, NULL));
    return rows <= LARGEST_DENSE_FRONT ? MatMumpsSetIcntl(session->factor, SCALING, BY_SWEEPS) : 0;
}

static PetscErrorCode eliminate(ExternalSession *session, NullPivots dropped, bool *cramped, int64_t *null_pivots) {
    MatFactorInfo info;
    PetscCall(MatFactorInfoInitialize(&info));
    if (session->factor != NULL) {
        if (session->symmetric && dropped == NULL_PIVOTS_ZERO)
            PetscCall(scale_for_accuracy(session));
        PetscCall(MatMumpsSetCntl(session->factor, PIVOTING_THRESHOLD, PIVOTING[dropped]));
        /* A negative threshold is absolute. A positive one is relative to a norm that one dense row makes huge. */
        PetscCall(MatMumpsSetCntl(session->factor, NULL_PIVOT_THRESHOLD, -NULL_PIVOT[dropped]));
        PetscCall(session->symmetric ? MatCholeskyFactorNumeric(session->factor, session->factored, &info)
                                     : MatLUFactorNumeric(session->factor, session->factored, &info));
    }
    Reports reports;
    PetscCall(read_reports(session, &reports));
    *cramped = is_cramped(reports.outcome);
    *null_pivots = reports.null_pivots;
    return *cramped ? 0 : check_outcome(&reports);
}

static Status factorise(ExternalSession *session, NullPivots dropped, bool *cramped, int64_t *null_pivots) {
    /* Since 5.7, MUMPS factorises only with as many threads as it was analysed with. */
    int outdated = session->threads != wanted_threads(session);
    MPI_Allreduce(MPI_IN_PLACE, &outdated, 1, MPI_INT, MPI_LOR, session->comm);
    if (outdated)
        TRY(analyse(session, &session->analysis, &(ExternalCost){0}));
    return IN_SESSION(session, eliminate(session, dropped, cramped, null_pivots));
}

static PetscErrorCode move(const ExternalSession *session, Vec from, Vec to, ScatterMode direction) {
    PetscCall(VecScatterBegin(session->to_first, from, to, INSERT_VALUES, direction));
    return VecScatterEnd(session->to_first, from, to, INSERT_VALUES, direction);
}

static PetscErrorCode substitute(ExternalSession *session, const ExternalTask *task, Stop *stop) {
    if (session->to_first == NULL) {
        PetscCall(MatSolve(session->factor, session->r, session->d));
    } else {
        PetscCall(move(session, session->r, session->whole_r, SCATTER_FORWARD));
        if (session->factor != NULL)
            PetscCall(MatSolve(session->factor, session->whole_r, session->whole_d));
        PetscCall(move(session, session->whole_d, session->d, SCATTER_REVERSE));
    }
    *stop = STOP_CONVERGED;
    return matrix_observe(session, task, 1);
}

static Status solve(ExternalSession *session, const double *r, double *d, const ExternalTask *task, Stop *stop) {
    return matrix_solve(session, substitute, r, d, task, stop);
}

const DirectSteps direct_steps = {analyse, factorise, solve};
