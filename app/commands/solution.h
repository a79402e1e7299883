/* What becomes of x, of the file that it replaces, and of the checkpoint. Every function is collective. */
#ifndef LAMINA_APP_COMMANDS_SOLUTION_H
#define LAMINA_APP_COMMANDS_SOLUTION_H

#include "session/session.h"

/* Before the work: says so if x will not be kept. */
void solution_announce(Session *session);

/* The result's reason, with how to resume from x where that will be written and is worth it. */
Line solution_advise(const Session *session, const lamina_result *result);

/* Writes x where -o says. An earlier file there is kept, unless x solves a b that the user gave. */
lamina_status solution_write(Session *session, bool solved, bool random_rhs);

/* After a solved system's x and reports are written: removes the checkpoint, unless x went nowhere. */
void solution_remove_checkpoint(Session *session);

#endif
