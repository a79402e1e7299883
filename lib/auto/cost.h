/* Work, counted in bytes, launches and messages, and expressed as seconds on a nominal device of each kind. It never
 * looks at the clock, the threads or what streams, so the same command decides alike on every run. Every function is
 * collective. */
#ifndef LAMINA_AUTO_COST_H
#define LAMINA_AUTO_COST_H

#include "auto/candidate.h"
#include "auto/problem.h"

/* Of a solver that has been set up; 0 for one that runs on the host. */
double cost_of_iteration(const Problem *problem, LinOp *root);

/* Of making a Krylov solver like this one again, from new values. */
double cost_of_set_up(const Problem *problem, const LinOp *root);

/* Of a residual check on the host. */
double cost_of_host_check(const Problem *problem);

/* Of a method with a diagonal preconditioner, before it is set up. */
double cost_of_cheap_iteration(const Problem *problem, const OpSpec *spec, int32_t nrhs);

/* A prediction for a whole solve, with its set-up. */
double cost_of_candidate(const Problem *problem, const Candidate *candidate, int32_t nrhs);

/* What a rank loses to its numbering, beyond what a cube of as many rows would. */
typedef struct Losses {
    double halo; /* seconds in each SpMV, as is the next */
    double scatter;
    double ghost_nonzeros; /* of the rows behind those ghosts */
    double nonzeros;       /* all that it has */
} Losses;

/* Local: `part` needs only its ghosts and the lengths of its rows. */
Losses cost_losses(const DistMatrix *part, int64_t neighbours, double lines_per_entry, bool on_gpu);
Losses cost_worst_losses(const Job *job, Losses own);
/* Local: for a job of any size. It reads only the problem's settings, matrix and features. */
bool cost_partition_pays(const Problem *problem, int ranks, Losses worst);

/* Local: whether a new order is worth keeping. */
bool cost_has_fallen(Losses before, Losses after);

/* The worst of the problem's own ranks, once the devices are chosen. */
Losses cost_of_numbering(const Problem *problem);
/* Whether a solve is expected to win back the work. */
bool cost_repays_partition(const Problem *problem);
bool cost_repays_reordering(const Problem *problem);

#endif
