#include "session/steps.h"

#include "session/profile.h"
#include "terminal/show.h"

#include <math.h>
#include <stdlib.h>

lamina_status session_load_matrix(Session *session) {
    const char *source = session->options->matrix;
    terminal_transient(&session->terminal, "reading", "%s", source);
    const lamina_config *config = session->options->command->runs_on_devices ? session->config : NULL;
    TRY(lamina_matrix_load_as(session->context, source, session->options->given[FLAG_SYMMETRY], config,
                              &session->matrix));
    const lamina_matrix_info *info = lamina_matrix_describe(session->matrix);
    session_lap(session, PHASE_READ);
    const double partition = fmin(info->partition_seconds, session->seconds[PHASE_READ]);
    session->seconds[PHASE_READ] -= partition;
    session->seconds[PHASE_PARTITION] += partition;
    show_matrix(&session->terminal, source, info);
    return LAMINA_OK;
}

static lamina_status gather_rank_info(Session *session) {
    free(session->rank_info);
    session->rank_info = NULL;
    return lamina_solver_ranks(session->solver, &session->rank_info);
}

lamina_status session_create_solver(Session *session) {
    terminal_transient(&session->terminal, "setting up", "choosing devices and packing the matrix");
    TRY(session_blame_usage(session, lamina_solver_create(session->matrix, session->config, &session->solver)));
    TRY(profile_prepare(session));
    TRY(gather_rank_info(session));
    session_lap(session, PHASE_SETUP);
    const lamina_arrangement *permutation = lamina_solver_arrangement(session->solver);
    const double permuting = fmin(permutation->seconds, session->seconds[PHASE_SETUP]);
    session->seconds[PHASE_SETUP] -= permuting;
    session->seconds[PHASE_PARTITION] += permuting;
    show_permutation(&session->terminal, permutation);
    if (session->rank_info != NULL)
        show_rank_info(&session->terminal, session->rank_info, session->ranks);
    return LAMINA_OK;
}

lamina_status session_gather_peaks(Session *session) {
    TRY(gather_rank_info(session));
    if (session->rank_info != NULL)
        show_peaks(&session->terminal, session->rank_info, session->ranks);
    return LAMINA_OK;
}
