/* A stop reason in words, and what the user can do about it. */
#ifndef LAMINA_DRIVER_EXPLAIN_H
#define LAMINA_DRIVER_EXPLAIN_H

#include "driver/refinement.h"

/* The word in the report. */
const char *explain_stop_name(Stop stop);

void explain_stop(const Refinement *refinement, const Rhs *rhs, const OpSpec *spec, char text[LAMINA_MESSAGE_SIZE]);
const char *explain_advice(const Refinement *refinement, const Rhs *rhs);

/* Advice where the user has named a method that needs a symmetry which the matrix lacks; else NULL. */
const char *explain_mismatch(const Solver *solver);

#endif
