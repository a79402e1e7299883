/* MUMPS, in its four arithmetics. Its user's guide explains the numbered controls and reports, which count from 1. */
#include "direct/blas/threads.h"
#include "direct/factoriser.h"

#include <cmumps_c.h>
#include <dmumps_c.h>
#include <smumps_c.h>
#include <stdlib.h>
#include <string.h>
#include <zmumps_c.h>

typedef enum Task { START = -1, END = -2, ANALYSE = 1, FACTORISE = 2, SOLVE = 3 } Task; /* JOB */

enum { /* ICNTL */
       LAST_OF_PRINTING = 4,
       MATCHING = 6,
       ORDERING = 7,
       SCALING = 8,
       COMPRESSION = 12,
       ROOT_WITHOUT_SCALAPACK = 13,
       SPARE_PERCENT = 14,
       INPUT = 18,
       DETECT_NULL_PIVOTS = 24,
       SYMBOLIC = 58,
};
enum { PIVOTING_THRESHOLD = 1, NULL_PIVOT_THRESHOLD = 3 };                               /* CNTL */
enum { FORESEEN_WORK_SPACE = 8, FORESEEN_NONZEROS = 24, MEGABYTES = 15, NONZEROS = 27 }; /* INFO */
enum { OUTCOME = 1, DETAIL = 2, NULL_PIVOTS = 28 };                                      /* INFOG */
enum { GIVEN_ORDER = 1, QAMD = 6, STRUCTURALLY_SINGULAR = -6, BY_SWEEPS = 8, DISTRIBUTED = 3, BY_COLUMN_COUNTS = 2 };

static const double NULL_PIVOT[] = {[NULL_PIVOTS_SMALL] = SMALL_PIVOT, [NULL_PIVOTS_ZERO] = 1e-100};
/* A pivot's least share of its column. Small pivots that are kept must not drown in the growth of the factors. */
static const double PIVOTING[] = {[NULL_PIVOTS_SMALL] = 0.01, [NULL_PIVOTS_ZERO] = 0.5};

struct FactorSession {
    union {
        SMUMPS_STRUC_C s;
        DMUMPS_STRUC_C d;
        CMUMPS_STRUC_C c;
        ZMUMPS_STRUC_C z;
    } instance;
    void (*call)(FactorSession *session, Task task); /* NULL until the instance has started */
    MUMPS_INT *controls, *own_reports, *reports;     /* in the instance */
    FactorPlace place;
    FactorMatrix matrix;
    MUMPS_INT *row, *column, *position;
    int64_t nonzeros;
    int64_t foreseen_work_space; /* in numbers, as is the next */
    MUMPS_INT work_space_size;
    void *work_space; /* which holds the factors; NULL where MUMPS allocates it */
    PivotRequest request;
    void *vectors;
    int32_t nrhs;
};

/* A negative threshold for null pivots is absolute. A positive one is relative to a norm that one dense row makes huge.
 */
#define ARITHMETIC(letter, Real)                                                                                       \
    static void call_##letter(FactorSession *session, Task task) {                                                     \
        __typeof__(session->instance.letter) *id = &session->instance.letter;                                          \
        if (task == START) {                                                                                           \
            id->sym = session->matrix.form == FORM_GENERAL ? 0 : 2;                                                    \
            id->par = 1;                                                                                               \
            id->comm_fortran = MPI_Comm_c2f(session->place.comm);                                                      \
            session->controls = id->icntl, session->own_reports = id->info, session->reports = id->infog;              \
        }                                                                                                              \
        id->job = task;                                                                                                \
        if (task == ANALYSE) {                                                                                         \
            id->n = session->matrix.rows, id->perm_in = session->position;                                             \
            if (session->matrix.row_number != NULL)                                                                    \
                id->nnz_loc = session->nonzeros, id->irn_loc = session->row, id->jcn_loc = session->column;            \
            else                                                                                                       \
                id->nnz = session->nonzeros, id->irn = session->row, id->jcn = session->column;                        \
        }                                                                                                              \
        *(session->matrix.row_number != NULL ? &id->a_loc : &id->a) = session->matrix.value;                           \
        id->wk_user = session->work_space, id->lwk_user = session->work_space_size;                                    \
        id->rhs = session->vectors, id->nrhs = session->nrhs, id->lrhs = session->matrix.rows;                         \
        id->cntl[PIVOTING_THRESHOLD - 1] =                                                                             \
            session->request.takes_any_pivot ? 0 : (Real)PIVOTING[session->request.dropped];                           \
        id->cntl[NULL_PIVOT_THRESHOLD - 1] = (Real)-NULL_PIVOT[session->request.dropped];                              \
        letter##mumps_c(id);                                                                                           \
    }
ARITHMETIC(s, float)
ARITHMETIC(d, double)
ARITHMETIC(c, float)
ARITHMETIC(z, double)

/* Since 5.7, MUMPS factorises only with as many threads as it was analysed with. */
static MUMPS_INT run(FactorSession *session, Task task) {
    const ThreadCounts callers = threads_exchange((ThreadCounts){session->place.threads, session->place.threads});
    session->call(session, task);
    (void)threads_exchange(callers);
    return session->reports[OUTCOME - 1];
}

/* MUMPS tells every rank of a failure on any. */
static Status status_of(const FactorSession *session, MUMPS_INT outcome) {
    if (outcome == -5 || outcome == -7 || outcome == -13)
        return FAIL(session->place.error, LAMINA_UNAVAILABLE,
                    "MUMPS ran out of memory; use more hosts, or another method");
    if (outcome == -10)
        return FAIL(session->place.error, LAMINA_UNAVAILABLE, "MUMPS met a zero pivot");
    if (outcome < 0)
        return FAIL(session->place.error, LAMINA_UNAVAILABLE,
                    "MUMPS failed with INFOG(1) = %d and INFOG(2) = %d; try another method", (int)outcome,
                    (int)session->reports[DETAIL - 1]);
    return LAMINA_OK;
}

/* It is in millions where negative. */
static int64_t own_count(const FactorSession *session, int report) {
    const int64_t count = session->own_reports[report - 1];
    return count < 0 ? -1000000 * count : count;
}

static Status open_session(const FactorPlace *place, FactorSession **session) {
    *session = calloc(1, sizeof **session);
    return *session != NULL ? LAMINA_OK : FAIL(place->error, LAMINA_UNAVAILABLE, "out of memory");
}

static void clear(FactorSession *session) {
    if (session->call != NULL)
        (void)run(session, END);
    free(session->work_space);
    free(session->row);
    memset(session, 0, sizeof *session);
}

static void close_session(FactorSession *session) {
    clear(session);
    free(session);
}

static bool list_entries(FactorSession *session) {
    const FactorMatrix *matrix = &session->matrix;
    session->nonzeros = matrix->row_begin[matrix->held_rows];
    session->row =
        session->place.allocate(session->place.error, 2 * session->nonzeros + matrix->rows, sizeof *session->row);
    if (session->row == NULL)
        return false;
    session->column = session->row + session->nonzeros;
    session->position = session->column + session->nonzeros;
    for (int32_t row = 0; row < matrix->rows; row++)
        session->position[row] = matrix->order->place[row] + 1;
    for (int32_t row = 0; row < matrix->held_rows; row++) {
        FOR_EACH_ENTRY (entry, matrix, row) {
            session->row[entry] = (matrix->row_number != NULL ? matrix->row_number[row] : row) + 1;
            session->column[entry] = matrix->column[entry] + 1;
        }
    }
    return true;
}

static Status analyse(FactorSession *session, const FactorPlace *place, const FactorMatrix *matrix,
                      FactorMemory *memory) {
    clear(session);
    session->place = *place;
    session->matrix = *matrix;
    session->nrhs = 1;
    int is_listed = matrix->row_begin == NULL || list_entries(session);
    MPI_Allreduce(MPI_IN_PLACE, &is_listed, 1, MPI_INT, MPI_MIN, place->comm);
    if (!is_listed)
        return status_of(session, -7);
    session->call = matrix->is_complex ? (matrix->is_single ? call_c : call_z) : (matrix->is_single ? call_s : call_d);
    TRY(status_of(session, run(session, START)));
    MUMPS_INT *controls = session->controls;
    memset(controls, 0, LAST_OF_PRINTING * sizeof *controls);
    if (!matrix->is_raw) {
        controls[MATCHING - 1] = controls[SCALING - 1] = 0;
        controls[COMPRESSION - 1] = 1;
        controls[SYMBOLIC - 1] = BY_COLUMN_COUNTS;
    }
    controls[INPUT - 1] = matrix->row_number != NULL ? DISTRIBUTED : 0;
    controls[ORDERING - 1] = matrix->is_raw ? QAMD : GIVEN_ORDER;
    controls[DETECT_NULL_PIVOTS - 1] = 1;
    controls[ROOT_WITHOUT_SCALAPACK - 1] = 1; /* which would not detect them */
    controls[SPARE_PERCENT - 1] = 0;
    MUMPS_INT outcome = run(session, ANALYSE);
    if (outcome == STRUCTURALLY_SINGULAR) {
        controls[MATCHING - 1] = 0;
        outcome = run(session, ANALYSE);
    }
    TRY(status_of(session, outcome));
    session->foreseen_work_space = own_count(session, FORESEEN_WORK_SPACE);
    *memory = (FactorMemory){.host_bytes = INT64_C(1000000) * session->own_reports[MEGABYTES - 1],
                             .nonzeros = own_count(session, FORESEEN_NONZEROS)};
    return LAMINA_OK;
}

/* MUMPS's own lies on small pages, which it faults in anew for all new values. It is left to make one that it could not
 * count, and to report one for which there is no room. */
static void make_work_space(FactorSession *session, int32_t spare_percent) {
    enum { LEAST_NUMBERS = 1000000 };
    const double numbers = (double)session->foreseen_work_space * (1 + spare_percent / 100.0);
    if (numbers < LEAST_NUMBERS || numbers < session->work_space_size + 1.0)
        return;
    free(session->work_space);
    session->work_space = numbers < INT32_MAX ? session->place.allocate(session->place.error, (int64_t)numbers,
                                                                        factor_number_bytes(&session->matrix))
                                              : NULL;
    session->work_space_size = session->work_space != NULL ? (MUMPS_INT)numbers : 0;
}

static Status factorise(FactorSession *session, const PivotRequest *request, FactorOutcome *outcome) {
    make_work_space(session, request->spare_percent);
    session->request = *request;
    if (session->matrix.is_raw && session->matrix.form != FORM_GENERAL && session->matrix.rows <= LARGEST_DENSE_FRONT &&
        request->dropped == NULL_PIVOTS_ZERO)
        session->controls[SCALING - 1] = BY_SWEEPS;
    session->controls[SPARE_PERCENT - 1] = request->spare_percent;
    const MUMPS_INT code = run(session, FACTORISE);
    *outcome = (FactorOutcome){.is_cramped =
                                   code == -8 || code == -9 || code == -14 || code == -15 || code == -17 || code == -20,
                               .null_pivots = session->reports[NULL_PIVOTS - 1],
                               .nonzeros = own_count(session, NONZEROS)};
    return outcome->is_cramped ? LAMINA_OK : status_of(session, code);
}

static Status solve_several(FactorSession *session, void *vectors, int32_t count) {
    session->vectors = vectors;
    session->nrhs = count;
    return status_of(session, run(session, SOLVE));
}

static Status solve(FactorSession *session, void *vector) {
    return solve_several(session, vector, 1);
}

__attribute__((visibility("default"))) const Factoriser lamina_factoriser = {
    FACTORISER_VERSION, open_session, close_session, analyse, factorise, solve, solve_several};
