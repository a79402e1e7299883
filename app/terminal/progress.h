/* A solve's progress: a bar on a terminal, ever sparser lines in a log. */
#ifndef LAMINA_APP_TERMINAL_PROGRESS_H
#define LAMINA_APP_TERMINAL_PROGRESS_H

#include "terminal/forecast.h"
#include "terminal/terminal.h"

typedef struct Progress {
    Terminal *terminal;
    Forecast forecast;
    double shown_at; /* seconds into the solve */
} Progress;

/* A lamina_progress_function, for a Progress. */
void progress_update(void *user, const lamina_progress *sample);

#endif
