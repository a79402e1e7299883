/* One run of a command, with the steps that commands share. Every function is collective. After a failure the
 * context holds the message. */
#ifndef LAMINA_APP_SESSION_SESSION_H
#define LAMINA_APP_SESSION_SESSION_H

#include "session/options.h"

#include <jansson.h>

typedef enum Phase {
    PHASE_START,
    PHASE_READ,
    PHASE_PARTITION,
    PHASE_SETUP,
    PHASE_SOLVE,
    PHASE_WRITE,
    PHASE_COUNT
} Phase;

extern const char *const phase_names[PHASE_COUNT];

/* It owns every object that a command makes, so the commands have nothing to clean up. */
struct Session {
    const Options *options;
    Terminal terminal;
    int rank;
    int ranks;
    double seconds[PHASE_COUNT];
    double lap_began;

    lamina_config *config;
    json_t *settings; /* the same, as JSON */
    json_t *report;   /* rank 0's, under --report or --html; else NULL */
    bool report_incomplete;

    lamina_context *context;
    lamina_matrix *matrix;
    lamina_vector *b;
    lamina_vector *x;
    lamina_solver *solver;
    lamina_trace *trace;         /* under --trace */
    lamina_rank_info *placement; /* rank 0's, with an element for each rank; else NULL */
};

/* Starts MPI, runs the command unless some rank could not parse its options, and prints any failure once. */
lamina_status session_run(const Options *options, lamina_status parsed);

/* Adds the time since the last lap to a phase. Local. */
void session_lap(Session *session, Phase phase);
double session_total_seconds(const Session *session);

/* For the status of a call that reads no file: its refusal begins with the program's name, as all bad usage does. */
lamina_status session_blame_usage(Session *session, lamina_status status);

/* Each of these also shows what it did. */
lamina_status session_load_matrix(Session *session);
lamina_status session_create_solver(Session *session);
lamina_status session_gather_peaks(Session *session); /* brings `placement` up to date after the work */

/* Sets `config` and `settings`. */
lamina_status settings_read(Session *session);

#endif
