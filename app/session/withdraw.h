/* After a run that failed: no report or page may stand where a script would take it for this run's. */
#ifndef LAMINA_APP_SESSION_WITHDRAW_H
#define LAMINA_APP_SESSION_WITHDRAW_H

#include "session/options.h"

/* Local. Renames the files of --report and --html, if they are Lamina's, to NAME.previous. */
void withdraw_reports(const Options *options, Terminal *terminal);

#endif
