/* The objects behind the public header's opaque names. */
#ifndef LAMINA_API_OBJECTS_H
#define LAMINA_API_OBJECTS_H

#include "lamina/lamina.h"

#include "base/memory.h"
#include "io/io.h"
#include "sparse/assembly/triplets.h"
#include "sparse/host_operator.h"
#include "sparse/traits.h"

struct lamina_context {
    Job job;
};

struct lamina_matrix {
    Job *job;
    DistMatrix dist;
    lamina_matrix_info info;
    Inclusions inclusions;
    char *source;
    HostOperator host;
    EarlyUpload *early;   /* or NULL. Until the first solver has taken it, `dist` keeps its arrays and values. */
    Origin origin;        /* empty unless it was made from rows or triplets */
    Summation summation;  /* from triplets to the values that `origin` describes */
    int64_t revision;     /* counts the changes, so that each solver notices them */
    int64_t updates;      /* those of them that changed only values */
    lamina_solver *ahead; /* whose device has newer values than `dist`, or NULL */
    bool has_lost_values;
    bool examined;
    Traits traits;
    double *row_scales; /* which `traits` and the solvers borrow until the next revision */
};

struct lamina_vector {
    Job *job;
    DistVector dist;
    VectorRole role; /* for its files */
};

/* Collective: refuses a call of `function`, saying `what`, unless the condition holds on every rank. */
Status require(Job *job, bool holds, const char *function, const char *what);

/* Collective. */
bool ranks_agree_on(const Job *job, int64_t value);

/* Each returns from a public function. Without its object there is no way to the other ranks, nor to a message. */
#define REQUIRE_OBJECT(object) TRY((object) != NULL ? LAMINA_OK : LAMINA_BAD_INPUT)
#define REQUIRE(job, condition, what)                                                                                  \
    do {                                                                                                               \
        const bool holds_ = (condition);                                                                               \
        if (require(job, holds_, __func__, what) != LAMINA_OK || !holds_)                                              \
            return LAMINA_BAD_INPUT;                                                                                   \
    } while (0)
#define REQUIRE_GIVEN(job, condition) REQUIRE(job, condition, "an argument is NULL")

/* For a local function, whose `error` is then never NULL. */
#define REQUIRE_LOCALLY(error, condition)                                                                              \
    Error unwanted_;                                                                                                   \
    (error) = (error) != NULL ? (error) : &unwanted_;                                                                  \
    TRY((condition) ? LAMINA_OK : FAIL(error, LAMINA_BAD_INPUT, "%s: an argument is NULL", __func__))

/* So that what a failed call was to make can be destroyed all the same. */
#define CLEAR(made) ((made) != NULL ? (void)(*(made) = NULL) : (void)0)

/* Local: `ahead` is the solver whose device has them, or NULL for the host. */
void matrix_note_new_values(lamina_matrix *matrix, lamina_solver *ahead);

/* Local, before the host reads the values. */
Status matrix_fetch_values(lamina_matrix *matrix);
#define REQUIRE_VALUES(matrix) TRY(job_agree((matrix)->job, matrix_fetch_values(matrix)))

/* Local. */
bool solver_has_new_hints(const lamina_solver *solver);
/* Collective, before every use of the matrix on the host. */
Status solver_catch_up(lamina_solver *solver);

/* Local: keeps a solve's outcome for the report, and returns its status. */
Status solver_record(lamina_solver *solver, Status status, const lamina_result *result);

bool arrays_overlap(const double *one, int64_t one_count, const double *other, int64_t other_count);

/* Collective: a DistVector's `adjacent`. */
int32_t matrix_adjacent_unknowns(const lamina_matrix *matrix);

/* Collective. `upload` may be NULL. */
const Traits *matrix_traits(lamina_matrix *matrix, Upload *upload);

/* Collective. */
Status vector_check_shape(Job *job, lamina_vector_shape shape);

/* Collective: refuses vectors that were not made for this matrix, are one and the same, or differ in shape. */
Status vectors_check(Job *job, const DistMatrix *matrix, const lamina_vector *b, const lamina_vector *x);

#endif
