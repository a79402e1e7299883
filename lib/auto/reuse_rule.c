#include "auto/reuse_rule.h"

#include <math.h>

/* A few iterations show no pace, and one more is only rounding. */
void reuse_rule_note_run(ReuseRule *rule, Inheritance inheritance, SolvedRun run) {
    const double iterations = (double)run.iterations;
    rule->set_up_work = run.set_up_work;
    if (inheritance == INHERITS_PRECONDITIONER) {
        rule->lost_work += fmax(iterations - 1 - rule->pace * run.digits, 0) * run.iteration_work;
        rule->kept_solves++;
    } else if (rule->pace == 0 && run.iterations > 0) {
        rule->pace = iterations / fmax(run.digits, 1);
        rule->fresh_pace = inheritance == INHERITS_NOTHING ? rule->pace : rule->fresh_pace;
    }
}

void reuse_rule_note_renewal(ReuseRule *rule) {
    enum { LONGEST_PAUSE = 64 };
    rule->last_pause = rule->kept_solves > 1 ? 0 : (int32_t)clamp(2 * (int64_t)rule->last_pause, 1, LONGEST_PAUSE);
    rule->pause = rule->last_pause;
}

bool reuse_rule_keeps_preconditioner(ReuseRule *rule, const Config *config) {
    if (config->reuse != REUSE_AUTO)
        return config->reuse == REUSE_PRECONDITIONER;
    const bool pauses = rule->pause > 0;
    rule->pause -= pauses;
    return !pauses && rule->pace > 0 && !reuse_rule_is_spent(rule, config);
}

bool reuse_rule_is_spent(const ReuseRule *rule, const Config *config) {
    return config->reuse == REUSE_AUTO && rule->lost_work > rule->set_up_work;
}

bool reuse_rule_keeps_structure(const ReuseRule *rule, const Config *config) {
    return config->reuse == REUSE_AUTO ? rule->pace <= 1.25 * rule->fresh_pace : config->reuse != REUSE_NOTHING;
}

SwitchRule reuse_rule_for_run(const ReuseRule *rule, const Config *config, double digits, double iteration_work,
                              int64_t first_iteration) {
    const double afresh = rule->set_up_work + rule->fresh_pace * digits * iteration_work;
    return (SwitchRule){.alternative = config->reuse == REUSE_AUTO && rule->fresh_pace > 0 ? afresh : INFINITY,
                        .estimate_work = INFINITY,
                        .iteration_work = iteration_work,
                        .is_multigrid = true,
                        .is_on_trial = true,
                        .first_iteration = first_iteration};
}
