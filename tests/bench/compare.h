/* Lamina and another library on the same matrix, in the same process, timed the same way. */
#ifndef LAMINA_BENCH_COMPARE_H
#define LAMINA_BENCH_COMPARE_H

#include "command.h"
#include "sparse/matrix.h"

/* Few enough that rounding has not yet driven two correct implementations of CG apart. */
enum { CHECKED_ITERATIONS = 5 };

/* What a peer is given. The matrix is square, and the vectors are this rank's parts. */
typedef struct Problem {
    Job *job;
    const DistMatrix *matrix;
    const double *b;       /* random; both the vector to multiply and the right-hand side */
    const double *product; /* A b on the host */
    const double *iterate; /* x after CHECKED_ITERATIONS of CG from 0 on the host; NULL where CG is not compared */
    json_t *multiply;      /* seconds, by the name of each variant */
    json_t *cg;
} Problem;

typedef struct Peer {
    bool jacobi; /* its CG is preconditioned */
    /* Checks and times each variant, and writes the library's name and version. */
    Status (*measure)(const Problem *problem, char name[LAMINA_NAME_SIZE]);
} Peer;

/* Lamina alone where the trial has its option set. */
Status compare(const Trial *trial, const Peer *peer);

/* Runs `count` operations back to back, waits for the last, and gives the time on the host's clock. */
typedef Status (*Batch)(void *state, int count, double *seconds);

/* Collective: sets times[name] to the slowest rank's time for one operation, in the median batch. */
Status problem_time(const Problem *problem, Batch batch, void *state, json_t *times, const char *name);

/* Collective: fail unless the values are the host's, up to rounding. */
Status problem_check_product(const Problem *problem, const double *values, const char *name);
Status problem_check_iterate(const Problem *problem, const double *values, const char *name);

#endif
