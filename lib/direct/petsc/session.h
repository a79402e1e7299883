/* What the files of the PETSc module share. */
#ifndef LAMINA_DIRECT_PETSC_SESSION_H
#define LAMINA_DIRECT_PETSC_SESSION_H

#include "direct/petsc/module.h"
#include "direct/petsc/threads.h"

#include <petscksp.h>

/* The residuals of one solve, on their way to its task. */
typedef struct Watch {
    const ExternalTask *task;
    PetscReal initial; /* the norm of r */
    PetscReal scale;   /* from PETSc's norm to that; 0 where it computes none */
    PetscInt shown;    /* iterations */
} Watch;

struct ExternalSession {
    Job *job;
    MPI_Comm comm;
    PetscOptions options; /* in force during its steps, in place of those of the calling program */
    bool has_user_options;
    int threads; /* of the BLAS */
    ThreadCounts callers_threads;
    char cause[LAMINA_MESSAGE_SIZE]; /* PETSc's words for the error on its way up */

    Mat matrix;
    int64_t nonzeros;
    int64_t longest_line; /* no row or column has more nonzeros */
    bool symmetric;
    Vec row_scale; /* by which `matrix` and then each r have been multiplied, or NULL */
    Vec r, d, residual;

    /* The direct solver. With `to_first`, only rank 0 has the two matrices and anything in the two vectors. */
    Mat factored, factor;
    VecScatter to_first;
    Vec whole_r, whole_d;
    Analysis analysis; /* the latest */
    bool large;        /* by its count of operations */

    /* Any other solver. */
    KSP solver;
    Watch watch;
    bool has_user_rtol;
    PetscInt user_limit;
};

Status session_open(Job *job, MPI_Comm comm, ExternalSession **session);
void session_close(ExternalSession *session);

/* Evaluates a call that gives a PetscErrorCode under the session's options, threads and error handler. */
#define IN_SESSION(session, call) (session_enter(session), session_leave(session, call))
void session_enter(ExternalSession *session);
Status session_leave(ExternalSession *session, PetscErrorCode code);

/* ICNTL(control), for the analyses that follow. */
PetscErrorCode session_set_mumps_control(const ExternalSession *session, int control, int value);

Status matrix_copy(ExternalSession *session, const DistMatrix *matrix, bool symmetric);

/* Brings the largest magnitude in each row near 1, by a power of two. */
PetscErrorCode matrix_scale_rows(ExternalSession *session);

/* Turns session->r into session->d. */
typedef PetscErrorCode (*Solve)(ExternalSession *session, const ExternalTask *task, Stop *stop);
/* Runs `solve` on copies of the caller's arrays. A d that is not finite becomes 0. */
Status matrix_solve(ExternalSession *session, Solve solve, const double *r, double *d, const ExternalTask *task,
                    Stop *stop);
/* For a Solve whose iterations gave no residual: shows the final one `times` times. */
PetscErrorCode matrix_observe(ExternalSession *session, const ExternalTask *task, PetscInt times);

extern const DirectSteps direct_steps;
extern const IterativeSteps iterative_steps;

#endif
