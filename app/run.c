#include "run.h"

#include "session/paths.h"
#include "session/report.h"
#include "session/settings.h"
#include "session/withdraw.h"
#include "terminal/launcher.h"

#include <lamina/tools.h>

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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
    const uint64_t free_flags =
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

/* A fault in a file begins with FILE:LINE, where editors look for it. */
static bool has_label(const char *message) {
    const size_t length = strcspn(message, ":("); /* an archive's member follows in brackets */
    const Line label = format_line("%.*s", (int)length, message);
    return message[length] != '\0' && (strchr(label.text, ' ') == NULL || access(label.text, F_OK) == 0 ||
                                       strcmp(label.text, "standard input") == 0);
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
    const char *message = lamina_context_message(session->context);
    const bool is_labelled = usage == LAMINA_OK && status == LAMINA_BAD_INPUT && has_label(message);
    if (status != LAMINA_OK)
        terminal_complain(&session->terminal, is_labelled ? "" : "lamina: ", message);
    return status;
}

/* Each would solve the whole system, and write the same files. */
static lamina_status refuse_singletons(Session *session) {
    session->terminal.speaks = launcher_is_first();
    terminal_complain(&session->terminal, "lamina: ",
                      format_line("the launcher started %d processes, but MPI has not joined them; use the mpirun of "
                                  "Lamina's MPI, or srun --mpi=pmix (pmi2 for MPICH)",
                                  lamina_launcher_size())
                          .text);
    if (!session->terminal.speaks) /* a launcher may end the first at another's exit */
        sleep(1);
    return LAMINA_UNAVAILABLE;
}

lamina_status run_program(const Options *options, lamina_status parsed) {
    const Verbosity verbosity = parsed == LAMINA_OK ? options_verbosity(options) : VERBOSITY_QUIET;
    Session session = session_create(options, terminal_create(verbosity, paths_summary_stream(options)));
    launcher_shorten_start();
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &session.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &session.ranks);
    session.terminal.speaks = session.rank == 0;

    const lamina_status status = session.ranks == 1 && lamina_launcher_size() > 1 ? refuse_singletons(&session)
                                                                                  : run_and_explain(&session, parsed);
    if (session.terminal.speaks && (status == LAMINA_BAD_INPUT || status == LAMINA_UNAVAILABLE)) {
        session.terminal.verbosity = options_verbosity(options);
        withdraw_reports(options, &session.terminal);
    }

    session_destroy(&session);
    /* A launcher ends the job when the first rank exits with a failure, so rank 0 must have spoken by then. */
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}
