/* When one candidate gives way to another: once it has done half of the other's work, and would need more than all of
 * it. Multigrid shows its pace sooner, except on a solid and the like, and may give way from a fifth on if it would
 * need far more.
 */
#ifndef LAMINA_AUTO_SWITCH_RULE_H
#define LAMINA_AUTO_SWITCH_RULE_H

#include "auto/candidate.h"
#include "auto/problem.h"

typedef struct SwitchRule {
    double alternative; /* the work of the cheapest candidate that the running one may give way to, or infinity */
    double iteration_work;
    bool is_last_resort; /* and so gets little patience */
    bool is_multigrid;
    bool is_on_trial;     /* it has inherited from earlier values, and never runs for longer than the alternative */
    double margin;        /* how many times the alternative the latest forecast has to be */
    double estimate_work; /* of finding what a direct solve would really cost; infinity if that is of no use */
    int64_t first_iteration;
    int64_t next_look;
    double iterations_left; /* as last forecast */
} SwitchRule;

/* Collective, for a candidate that has been set up as `root`. */
SwitchRule switch_rule_for(const Problem *problem, const Candidates *candidates, const Candidate *running, LinOp *root,
                           int64_t first_iteration);

/* Collective: the candidate to run next, or NULL. */
Candidate *switch_next(const Problem *problem, Candidates *candidates);

/* The rest is local. */

static inline bool switch_rule_is_overdue(const SwitchRule *rule, int64_t iterations) {
    return rule->is_on_trial && (double)(iterations - rule->first_iteration) * rule->iteration_work > rule->alternative;
}

/* Whether it is time for a forecast, after so many iterations of the solve. */
bool switch_rule_looks(SwitchRule *rule, int64_t iterations);

/* Whether the guess at a direct solve's cost should give way to an estimate, since that is now small beside the work
 * done and far smaller than the work left. */
bool switch_rule_wants_estimate(const SwitchRule *rule, int64_t iterations, const double *history, int64_t length,
                                double target);

/* Whether to switch, if the best residual went on falling to `target` as it has over the second half of `history`. */
bool switch_rule_fires(SwitchRule *rule, const double *history, int64_t length, double target);

/* Notes that a candidate was too slow, and would have taken `forecast`. Untried ones as weak as it are no better. */
void switch_set_aside(Candidates *candidates, Candidate *slow, double forecast);

#endif
