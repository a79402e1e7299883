#include "auto/switch_rule.h"

#include "auto/cost.h"
#include "auto/direct_cost.h"
#include "auto/last_resorts.h"

#include <math.h>

enum { LEAST_ITERATIONS = 30, LEAST_CYCLES = 12 };

/* An untried candidate has a forecast only where a lighter one of its kind has been slow. */
static double work_of(const Problem *problem, const Candidate *candidate, int32_t nrhs) {
    if (candidate->state == CANDIDATE_SET_ASIDE)
        return candidate->forecast;
    const double usual = candidate->strength == STRENGTH_CHEAP ? 0 : last_resorts_cost(problem, candidate, nrhs);
    return fmax(usual, fmin(candidate->forecast, 20 * usual));
}

Candidate *switch_next(const Problem *problem, Candidates *candidates) {
    Candidate *best = NULL;
    double least = INFINITY;
    FOR_EACH_CANDIDATE (other, candidates) {
        if (other->state == CANDIDATE_SPENT || (other->strength == STRENGTH_LAST_RESORT && best != NULL))
            continue;
        const double work =
            other->strength == STRENGTH_LAST_RESORT ? INFINITY : work_of(problem, other, candidates->nrhs);
        if (best == NULL || work < least) {
            best = other;
            least = work;
        }
    }
    return best;
}

/* Under multigrid, while the Krylov method finds the few vectors that the levels miss. */
static bool starts_slowly(const Features *features) {
    return features->is_solid || features->edges.are_found || features->is_markov_chain ||
           features_are_coupled(features);
}

/* A candidate goes back to a weaker one only on its first run, so that two cannot take turns for ever. A cheap one is
 * the likelier to end in a direct solve, which uses the estimate's work again. */
SwitchRule switch_rule_for(const Problem *problem, const Candidates *candidates, const Candidate *running, LinOp *root,
                           int64_t first_iteration) {
    SwitchRule rule = {.alternative = INFINITY,
                       .estimate_work = INFINITY,
                       .iteration_work = cost_of_iteration(problem, root),
                       .is_last_resort = running->strength == STRENGTH_LAST_RESORT,
                       .is_multigrid = running->strength == STRENGTH_MULTIGRID && !starts_slowly(problem->features),
                       .first_iteration = first_iteration};
    FOR_EACH_CANDIDATE (other, candidates) {
        const bool is_stronger = other->state == CANDIDATE_UNTRIED && other->strength > running->strength &&
                                 other->strength != STRENGTH_LAST_RESORT;
        if (is_stronger && other->strength == STRENGTH_DIRECT && problem->direct == NULL && problem_is_square(problem))
            rule.estimate_work = (running->strength == STRENGTH_CHEAP ? 0.5 : 1) * direct_cost_of_estimate(problem);
        if (is_stronger || (other->state == CANDIDATE_SET_ASIDE && running->state == CANDIDATE_UNTRIED))
            rule.alternative = fmin(rule.alternative, work_of(problem, other, candidates->nrhs));
    }
    return rule;
}

bool switch_rule_looks(SwitchRule *rule, int64_t iterations) {
    const int64_t done = iterations - rule->first_iteration;
    if (done < larger(rule->next_look, rule->is_multigrid ? LEAST_CYCLES : LEAST_ITERATIONS) ||
        (double)done * rule->iteration_work < (rule->is_multigrid ? 0.2 : 0.5) * rule->alternative)
        return false;
    rule->next_look = done + done / 8;
    rule->margin = fmax(0.5 * rule->alternative / ((double)done * rule->iteration_work), 1);
    return true;
}

static double iterations_left(const double *history, int64_t length, double target) {
    const int64_t half = length / 2;
    double earlier = INFINITY;
    double best = INFINITY;
    for (int64_t i = 0; i < length; i++) {
        best = fmin(best, history[i]);
        earlier = i <= half ? best : earlier;
    }
    if (best <= target)
        return 0;
    return best < earlier ? (double)(length - 1 - half) * log(best / fmax(target, 1e-16)) / log(earlier / best)
                          : INFINITY;
}

bool switch_rule_wants_estimate(const SwitchRule *rule, int64_t iterations, const double *history, int64_t length,
                                double target) {
    const int64_t done = iterations - rule->first_iteration;
    return (double)done * rule->iteration_work > 4 * rule->estimate_work && done >= LEAST_ITERATIONS &&
           iterations_left(history, length, target) * rule->iteration_work > 8 * rule->estimate_work;
}

/* A correction that has only just begun shows no pace yet. */
bool switch_rule_fires(SwitchRule *rule, const double *history, int64_t length, double target) {
    if (length < LEAST_CYCLES)
        return false;
    rule->iterations_left = iterations_left(history, length, target);
    return rule->iterations_left * rule->iteration_work > rule->margin * rule->alternative;
}

/* Smoothing the finest prolongator gains CG only a small factor, where a smoother for convection may gain any. What
 * slows a multigrid that does converge slows Jacobi too. */
void switch_set_aside(Candidates *candidates, Candidate *slow, double forecast) {
    FOR_EACH_CANDIDATE (other, candidates) {
        if (other == slow || (other->state == CANDIDATE_UNTRIED && other->strength == slow->strength)) {
            other->state = CANDIDATE_SET_ASIDE;
            other->forecast = other == slow ? forecast : INFINITY;
        } else if (other->state == CANDIDATE_SET_ASIDE &&
                   (other->strength == slow->strength ||
                    (other->strength == STRENGTH_MULTIGRID && slow->strength == STRENGTH_HEAVY_MULTIGRID &&
                     isinf(forecast)))) {
            other->forecast = fmax(other->forecast, forecast);
        } else if (other->state == CANDIDATE_UNTRIED && other->strength == STRENGTH_HEAVY_MULTIGRID &&
                   slow->strength == STRENGTH_MULTIGRID && spec_is(&other->spec, "method", "cg")) {
            other->forecast = forecast / 4;
        } else if (other->state == CANDIDATE_SET_ASIDE && other->strength == STRENGTH_CHEAP &&
                   slow->strength == STRENGTH_MULTIGRID && isfinite(forecast)) {
            other->forecast = fmax(other->forecast, fmin(4 * other->forecast, forecast));
        }
    }
}
