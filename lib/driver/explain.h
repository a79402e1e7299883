/* A stop reason in words, and what the user can do about it. */
#ifndef LAMINA_DRIVER_EXPLAIN_H
#define LAMINA_DRIVER_EXPLAIN_H

#include "driver/refinement.h"

/* The word in the report. */
const char *explain_stop_name(Stop stop);

void explain_stop(const Refinement *refinement, const Rhs *rhs, const OpSpec *spec, char text[LAMINA_MESSAGE_SIZE]);

/* Collective: why the whole solve has failed, with advice. */
void explain_failure(const Refinement *refinement, const Rhs *rhs, const OpSpec *spec, char text[LAMINA_MESSAGE_SIZE]);

/* Collective: warns of what the matrix shows before any solve, such as an empty column or a method that it rules out.
 */
void explain_doubts(const Solver *solver);

typedef struct Clause {
    char text[96];
} Clause;

/* Why the right-hand side's target is tighter than its tolerance. */
Clause explain_hidden_error(const Rhs *rhs);

#endif
