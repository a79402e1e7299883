/* enable_profiling and --trace, for the commands that run a solver. Both functions are collective. */
#ifndef LAMINA_APP_SESSION_PROFILE_H
#define LAMINA_APP_SESSION_PROFILE_H

#include "session/session.h"

/* Starts the trace and the profile for the page, if they are wanted. */
lamina_status profile_prepare(Session *session);

/* Shows and reports the profile of the ranks that kept one, and writes the trace. */
lamina_status profile_publish(Session *session);

#endif
