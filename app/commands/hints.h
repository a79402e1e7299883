/* The files that tell a solver more of the matrix than its nonzeros. */
#ifndef LAMINA_APP_COMMANDS_HINTS_H
#define LAMINA_APP_COMMANDS_HINTS_H

#include "session/session.h"

/* Collective: gives the session's matrix those that the options name. */
lamina_status hints_read(Session *session);

void hints_report(Session *session);

#endif
