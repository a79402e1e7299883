/* How much of a set-up new values keep. A preconditioner stays until the iterations that it has added have cost as much
 * as a new one, which is the best moment where it worsens steadily, and never costs over twice the best. It counts
 * work and never looks at the clock. Everything is local, and alike on all ranks. */
#ifndef LAMINA_AUTO_REUSE_RULE_H
#define LAMINA_AUTO_REUSE_RULE_H

#include "auto/switch_rule.h"

/* What the operators have of earlier values. */
typedef enum Inheritance { INHERITS_NOTHING, INHERITS_STRUCTURE, INHERITS_PRECONDITIONER } Inheritance;

typedef struct ReuseRule {
    double pace;       /* iterations a digit, with the values that the preconditioner was made from; 0 if unknown */
    double fresh_pace; /* the same, of the last that inherited nothing */
    double set_up_work;
    double lost_work;
    int32_t kept_solves;
    int32_t pause;      /* so many more sets of values keep no preconditioner, */
    int32_t last_pause; /* and twice as many once that has been tried in vain again */
} ReuseRule;

/* A run of a method that solved the system. */
typedef struct SolvedRun {
    int64_t iterations;
    double digits;
    double iteration_work;
    double set_up_work;
} SolvedRun;

void reuse_rule_note_run(ReuseRule *rule, Inheritance inheritance, SolvedRun run);

/* A kept preconditioner is given up, because it is spent or did not solve the system. */
void reuse_rule_note_renewal(ReuseRule *rule);

/* Once for each set of new values. */
bool reuse_rule_keeps_preconditioner(ReuseRule *rule, const Config *config);

bool reuse_rule_is_spent(const ReuseRule *rule, const Config *config);
bool reuse_rule_keeps_structure(const ReuseRule *rule, const Config *config);

/* When operators that have inherited something give way to fresh ones, in a solve that needs so many digits. */
SwitchRule reuse_rule_for_run(const ReuseRule *rule, const Config *config, double digits, double iteration_work,
                              int64_t first_iteration);

#endif
