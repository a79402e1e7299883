#include "commands/solution.h"

#include "session/paths.h"
#include "session/report.h"

#include <string.h>
#include <unistd.h>

void solution_announce(Session *session) {
    if (session->options->given[FLAG_OUTPUT] == NULL)
        terminal_row(&session->terminal, "x", "will not be kept; add -o FILE to write it");
}

/* Another host may see other files than rank 0's. */
static bool as_on_first_rank(bool answer) {
    MPI_Bcast(&answer, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    return answer;
}

Line solution_advise(const Session *session, const lamina_result *result) {
    const char *file = session->options->given[FLAG_OUTPUT];
    const bool resumes = file != NULL && session->options->given[FLAG_CHECKPOINT] == NULL &&
                         strcmp(result->stop, "iteration-limit") == 0 && result->residual < 1 &&
                         strstr(result->reason, "--max-iterations") != NULL &&
                         !as_on_first_rank(paths_is_null_device(file));
    return resumes ? format_line("%s, or resume with -x %s", result->reason, file) : format_line("%s", result->reason);
}

static lamina_status save_keeping(Session *session, const char *file, const char *why) {
    lamina_path previous = {""};
    const lamina_status status = lamina_vector_save_keeping(session->x, file, &previous);
    if (previous.text[0] != '\0') {
        terminal_log(&session->terminal, LAMINA_LOG_WARNING,
                     format_line("%s, so the earlier %s is kept as %s", why, file, previous.text).text);
        report_text(session, "previous", previous.text);
    }
    return status;
}

lamina_status solution_write(Session *session, bool solved, bool random_rhs) {
    const char *file = session->options->given[FLAG_OUTPUT];
    if (file == NULL) {
        terminal_row(&session->terminal, "x", "not kept; add -o FILE to write it");
        return LAMINA_OK;
    }
    terminal_transient(&session->terminal, "writing", "%s", file);
    if ((solved && !random_rhs) || as_on_first_rank(paths_output_is_guess(session->options)))
        TRY(lamina_vector_save(session->x, file));
    else
        TRY(save_keeping(session, file,
                         random_rhs ? "this x is for a random b, as -b was not given" : "this x has not converged"));
    session_lap(session, PHASE_WRITE);
    terminal_row(&session->terminal, "x", "%swritten to %s", solved ? "" : "the best one found, ", file);
    return LAMINA_OK;
}

void solution_remove_checkpoint(Session *session) {
    const char *file = session->options->given[FLAG_OUTPUT];
    const char *checkpoint = session->options->given[FLAG_CHECKPOINT];
    if (checkpoint == NULL)
        return;
    if (file == NULL || as_on_first_rank(paths_is_null_device(file))) {
        if (session->rank == 0 && access(checkpoint, F_OK) == 0)
            terminal_row(&session->terminal, "checkpoint",
                         "%s stays, since x was not kept; add -o FILE to resume from it", checkpoint);
    } else if (lamina_solver_remove_checkpoint(session->solver) != LAMINA_OK) {
        terminal_log(&session->terminal, LAMINA_LOG_WARNING, lamina_context_message(session->context));
    }
}
