#include "session/session.h"

#include <stdlib.h>
#include <time.h>

/* MPI_Wtime cannot time MPI's own start. */
static double now(void) {
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

Session session_create(const Options *options, Terminal terminal) {
    return (Session){.options = options, .terminal = terminal, .lap_began = now()};
}

void session_destroy(Session *session) {
    free(session->rank_info);
    lamina_trace_destroy(session->trace);
    lamina_solver_destroy(session->solver);
    lamina_vector_destroy(session->x);
    lamina_vector_destroy(session->b);
    lamina_matrix_destroy(session->matrix);
    lamina_context_destroy(session->context);
    lamina_config_destroy(session->config);
    json_decref(session->report);
    json_decref(session->settings);
}

void session_lap(Session *session, Phase phase) {
    const double ended = now();
    session->seconds[phase] += ended - session->lap_began;
    session->lap_began = ended;
}

lamina_status session_blame_usage(Session *session, lamina_status status) {
    if (status != LAMINA_BAD_INPUT)
        return status;
    return lamina_context_agree(session->context, status,
                                format_line("lamina: %s", lamina_context_message(session->context)).text);
}
