/* The state of one run of a command. After a failure the context holds the message. */
#ifndef LAMINA_APP_SESSION_SESSION_H
#define LAMINA_APP_SESSION_SESSION_H

#include "common/phases.h"
#include "session/options.h"

#include <jansson.h>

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
    lamina_rank_info *rank_info; /* rank 0's, with an element for each rank; else NULL */
};

/* Local, and before MPI has started. The first lap begins. */
Session session_create(const Options *options, Terminal terminal);
void session_destroy(Session *session);

/* Adds the time since the last lap to a phase. Local. */
void session_lap(Session *session, Phase phase);

/* Collective. For the status of a call that reads no file: its refusal begins with the program's name, as all bad usage
 * does. */
lamina_status session_blame_usage(Session *session, lamina_status status);

#endif
