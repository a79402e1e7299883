#include "session/session.h"

#include "session/paths.h"
#include "session/profile.h"
#include "session/report.h"
#include "session/withdraw.h"
#include "terminal/launcher.h"
#include "terminal/show.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *const phase_names[PHASE_COUNT] = {"start", "read", "partition", "setup", "solve", "write"};

/* MPI_Wtime cannot time MPI's own start. */
static double now(void) {
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void session_lap(Session *session, Phase phase) {
    const double ended = now();
    session->seconds[phase] += ended - session->lap_began;
    session->lap_began = ended;
}

double session_total_seconds(const Session *session) {
    double total = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        total += session->seconds[phase];
    return total;
}

lamina_status session_load_matrix(Session *session) {
    const char *source = session->options->matrix;
    terminal_transient(&session->terminal, "reading", "%s", source);
    const Command *command = session->options->command;
    const bool runs_on_devices = command == &solve_command || command == &bench_command;
    TRY(lamina_matrix_load_for(session->context, source, runs_on_devices ? session->config : NULL, &session->matrix));
    const lamina_matrix_info *info = lamina_matrix_describe(session->matrix);
    session_lap(session, PHASE_READ);
    const double partition = fmin(info->partition_seconds, session->seconds[PHASE_READ]);
    session->seconds[PHASE_READ] -= partition;
    session->seconds[PHASE_PARTITION] += partition;
    show_matrix(&session->terminal, source, info);
    return LAMINA_OK;
}

lamina_status session_blame_usage(Session *session, lamina_status status) {
    if (status != LAMINA_BAD_INPUT)
        return status;
    return lamina_context_agree(session->context, status,
                                format_line("lamina: %s", lamina_context_message(session->context)).text);
}

static lamina_status gather_placement(Session *session) {
    free(session->placement);
    session->placement = NULL;
    return lamina_solver_ranks(session->solver, &session->placement);
}

lamina_status session_create_solver(Session *session) {
    terminal_transient(&session->terminal, "setting up", "choosing devices and packing the matrix");
    TRY(session_blame_usage(session, lamina_solver_create(session->matrix, session->config, &session->solver)));
    TRY(profile_prepare(session));
    TRY(gather_placement(session));
    session_lap(session, PHASE_SETUP);
    const lamina_arrangement *arrangement = lamina_solver_arrangement(session->solver);
    const double arranging = fmin(arrangement->seconds, session->seconds[PHASE_SETUP]);
    session->seconds[PHASE_SETUP] -= arranging;
    session->seconds[PHASE_PARTITION] += arranging;
    show_arrangement(&session->terminal, arrangement);
    report_arrangement(session, arrangement);
    if (session->placement != NULL)
        show_placement(&session->terminal, session->placement, session->ranks);
    return LAMINA_OK;
}

lamina_status session_gather_peaks(Session *session) {
    TRY(gather_placement(session));
    if (session->placement != NULL)
        show_peaks(&session->terminal, session->placement, session->ranks);
    return LAMINA_OK;
}

static lamina_status run_command(Session *session) {
    if (session->options->command->takes_settings)
        TRY(settings_read(session));
    TRY(paths_check(session));
    report_begin(session);
    session_lap(session, PHASE_START);
    return session->options->command->run(session);
}

/* Of `typed` and what rank 0 typed in its place; either may be NULL. */
static bool differs_from_first(const char *typed) {
    char own[2 * PATH_MAX] = "";
    char first[sizeof own];
    if (typed != NULL)
        (void)snprintf(own, sizeof own, "=%s", typed);
    MPI_Bcast(memcpy(first, own, sizeof own), sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    return strcmp(own, first) != 0;
}

/* Ranks that did different things would wait for one another, or solve a system that nobody named. */
static lamina_status agree_on_task(const Session *session) {
    const unsigned free_flags =
        FLAG_BIT(FLAG_PRESET) | FLAG_BIT(FLAG_CONFIG) | FLAG_BIT(FLAG_QUIET) | FLAG_BIT(FLAG_VERBOSE);
    const Options *options = session->options;
    Line what = {""};
    for (int id = 0; id < FLAG_COUNT; id++)
        if ((free_flags & FLAG_BIT(id)) == 0 && differs_from_first(options->given[id]))
            what = format_line("--%s", flags[id].name);
    if (differs_from_first(options->target))
        what = format_line("the file to write");
    if (differs_from_first(options->matrix))
        what = format_line("the matrix");
    if (differs_from_first(options->command->name))
        what = format_line("the command");
    return lamina_context_agree(
        session->context, what.text[0] != '\0' ? LAMINA_BAD_INPUT : LAMINA_OK,
        format_line("rank %d and rank 0 differ in %s; give it to every rank alike", session->rank, what.text).text);
}

static lamina_status run_and_explain(Session *session, lamina_status parsed) {
    if (lamina_context_create(MPI_COMM_WORLD, terminal_log, &session->terminal, &session->context) != LAMINA_OK) {
        terminal_complain(&session->terminal, "lamina: ", "out of memory");
        return LAMINA_UNAVAILABLE;
    }
    /* Ranks can differ in their flags, in a job of several programs. */
    lamina_status usage = lamina_context_agree(session->context, parsed, session->options->complaint.text);
    if (usage == LAMINA_OK)
        usage = agree_on_task(session);
    const lamina_status status = usage == LAMINA_OK ? run_command(session) : usage;
    /* A fault in a file begins with FILE:LINE, where editors look for it. */
    const bool in_file = usage == LAMINA_OK && status == LAMINA_BAD_INPUT;
    if (status != LAMINA_OK)
        terminal_complain(&session->terminal, in_file ? "" : "lamina: ", lamina_context_message(session->context));
    return status;
}

static void session_destroy(Session *session) {
    free(session->placement);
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

lamina_status session_run(const Options *options, lamina_status parsed) {
    const Verbosity verbosity = parsed == LAMINA_OK ? options_verbosity(options) : VERBOSITY_QUIET;
    Session session = {
        .options = options, .terminal = terminal_create(verbosity, paths_summary_stream(options)), .lap_began = now()};
    launcher_shorten_start();
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &session.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &session.ranks);
    session.terminal.speaks = session.rank == 0;

    const lamina_status status = run_and_explain(&session, parsed);
    if (session.rank == 0 && (status == LAMINA_BAD_INPUT || status == LAMINA_UNAVAILABLE)) {
        session.terminal.verbosity = options_verbosity(options);
        withdraw_reports(options, &session.terminal);
    }

    session_destroy(&session);
    /* A launcher ends the job when the first rank exits with a failure, so rank 0 must have spoken by then. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}
