#include "commands/solve.h"

#include "commands/hints.h"
#include "commands/interrupt.h"
#include "commands/solution.h"
#include "page/page.h"
#include "session/profile.h"
#include "session/report.h"
#include "session/steps.h"
#include "terminal/progress.h"
#include "terminal/show.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { KNOWN_SOLUTION_SEED = 1, USUAL_CHECKPOINT_SECONDS = 600 };

/* Without -b, the x from which b is made. It is drawn again for the comparison, to keep it out of memory meanwhile. */
static lamina_status draw_known_solution(Session *session, lamina_vector **known) {
    TRY(lamina_vector_create_shaped(session->matrix, LAMINA_SOLUTION, lamina_vector_describe(session->b), known));
    lamina_vector_randomize(*known, KNOWN_SOLUTION_SEED);
    return LAMINA_OK;
}

static lamina_status multiply_known_solution(Session *session) {
    lamina_vector *known = NULL;
    lamina_status status = draw_known_solution(session, &known);
    if (status == LAMINA_OK)
        status = lamina_matrix_multiply(session->matrix, known, session->b);
    lamina_vector_destroy(known);
    return status;
}

static lamina_status compare_with_known_solution(Session *session) {
    lamina_vector *known = NULL;
    double error = 0;
    lamina_status status = draw_known_solution(session, &known);
    if (status == LAMINA_OK)
        status = lamina_vector_distance(session->x, known, &error);
    lamina_vector_destroy(known);
    TRY(status);
    terminal_row(&session->terminal, "error in x", "%.2e, relative to the random vector that made b%s", error,
                 lamina_vector_describe(session->x).columns > 1 ? ", for the worst right-hand side" : "");
    report_number(session, "solution_error", error);
    return LAMINA_OK;
}

/* --columns asks for made right-hand sides. */
static bool uses_included_rhs(const Session *session) {
    const char *const *given = session->options->given;
    return given[FLAG_RHS] == NULL && given[FLAG_COLUMNS] == NULL && lamina_matrix_describe(session->matrix)->has_rhs;
}

static lamina_status make_rhs(Session *session) {
    const char *file = options_rhs_file(session->options);
    const char *origin = file;
    if (file != NULL) {
        TRY(lamina_vector_load(session->matrix, LAMINA_RIGHT_HAND_SIDE, file, &session->b));
    } else if (uses_included_rhs(session)) {
        TRY(lamina_vector_load_included(session->matrix, LAMINA_RIGHT_HAND_SIDE, &session->b));
        origin = "the one that came with the matrix";
    } else {
        TRY(lamina_vector_create_shaped(session->matrix, LAMINA_RIGHT_HAND_SIDE,
                                        (lamina_vector_shape){.columns = options_nrhs(session->options)}, &session->b));
        const bool ones = session->options->given[FLAG_RHS] != NULL;
        if (ones)
            lamina_vector_fill(session->b, 1);
        else
            TRY(multiply_known_solution(session));
        origin = ones ? "all ones" : "A times a seeded random vector, since -b was not given";
    }
    show_rhs(&session->terminal, origin, lamina_vector_describe(session->b));
    return LAMINA_OK;
}

/* The matrix's own guess is for its own b. One that does not fit, as with a rectangular matrix, is no reason to stop.
 */
static bool take_included_guess(Session *session) {
    if (!uses_included_rhs(session) || !lamina_matrix_describe(session->matrix)->has_guess ||
        lamina_vector_load_included(session->matrix, LAMINA_SOLUTION, &session->x) != LAMINA_OK)
        return false;
    const lamina_vector_shape b = lamina_vector_describe(session->b);
    const lamina_vector_shape x = lamina_vector_describe(session->x);
    if (x.columns == b.columns && x.is_complex == b.is_complex)
        return true;
    lamina_vector_destroy(session->x);
    session->x = NULL;
    return false;
}

static lamina_status make_guess(Session *session) {
    const char *file = session->options->given[FLAG_GUESS];
    if (file == NULL && take_included_guess(session)) {
        terminal_row(&session->terminal, "guess", "the one that came with the matrix");
        return LAMINA_OK;
    }
    TRY(lamina_vector_create_shaped(session->matrix, LAMINA_SOLUTION, lamina_vector_describe(session->b), &session->x));
    if (file == NULL)
        return LAMINA_OK;
    TRY(lamina_vector_read(session->x, file));
    terminal_row(&session->terminal, "guess", "%s", file);
    return LAMINA_OK;
}

static void arrange_checkpoints(Session *session) {
    const Options *options = session->options;
    const char *path = options->given[FLAG_CHECKPOINT];
    const double every = options_seconds(options, FLAG_CHECKPOINT_EVERY);
    const double limit = options_seconds(options, FLAG_TIME_LIMIT);
    const lamina_checkpointing checkpointing = {
        .path = path,
        .every = every > 0 ? every : USUAL_CHECKPOINT_SECONDS,
        .time_limit = limit > 0 ? fmax(limit - phases_total(session->seconds), DBL_MIN) : 0,
        .interrupted = path != NULL ? interrupt_has_come : NULL};
    if (path != NULL)
        interrupt_listen();
    lamina_solver_set_checkpointing(session->solver, &checkpointing);
}

static lamina_status iterate(Session *session, lamina_result *result) {
    const int64_t max_iterations = json_integer_value(json_object_get(session->settings, "max_iterations"));
    Progress progress = {.terminal = &session->terminal, .forecast = {.max_iterations = max_iterations}};
    lamina_solver_on_progress(session->solver, progress_update, &progress);
    arrange_checkpoints(session);
    const lamina_status status = lamina_solver_solve(session->solver, session->b, session->x, result);
    lamina_solver_on_progress(session->solver, NULL, NULL);
    const char *checkpoint = session->options->given[FLAG_CHECKPOINT];
    const bool in_file =
        checkpoint != NULL && strncmp(lamina_context_message(session->context), checkpoint, strlen(checkpoint)) == 0;
    return in_file ? status : session_blame_usage(session, status);
}

/* The page is drawn from the report, whose times include the counting of the patterns. */
static lamina_status write_reports(Session *session) {
    const char *file = session->options->given[FLAG_HTML];
    if (file == NULL)
        return report_write(session);
    const lamina_arrangement *permutation = lamina_solver_arrangement(session->solver);
    const bool is_permuted = permutation->by_graph || permutation->reordered;
    Pattern given, permuted;
    pattern_shape(&given, lamina_matrix_describe(session->matrix), PATTERN_MOST_CELLS, PAGE_LEAST_CELLS);
    permuted = given;
    TRY(lamina_matrix_pattern(session->matrix, given.height, given.width, given.counts));
    if (is_permuted)
        TRY(lamina_solver_pattern(session->solver, permuted.height, permuted.width, permuted.counts));
    session_lap(session, PHASE_WRITE);
    TRY(report_write(session));
    const bool draws = session->rank == 0 && !session->report_incomplete;
    TRY(report_save(session, file,
                    draws ? page_render(session->report, &given, is_permuted ? &permuted : NULL) : NULL));
    terminal_row(&session->terminal, "page", "written to %s", file);
    return LAMINA_OK;
}

static lamina_status solve(Session *session) {
    const Options *options = session->options;
    if (options->given[FLAG_RHS] != NULL)
        solution_announce(session);
    TRY(session_load_matrix(session));
    if (uses_included_rhs(session))
        solution_announce(session);
    const bool random_rhs = options->given[FLAG_RHS] == NULL && !uses_included_rhs(session);
    TRY(make_rhs(session));
    TRY(make_guess(session));
    TRY(hints_read(session));
    session_lap(session, PHASE_READ);
    TRY(session_create_solver(session));

    lamina_result result;
    const lamina_status outcome = iterate(session, &result);
    if (outcome != LAMINA_OK && outcome != LAMINA_NOT_CONVERGED && outcome != LAMINA_CHECKPOINTED)
        return outcome;
    const bool solved = outcome == LAMINA_OK;
    const Line reason = solution_advise(session, &result); /* the result's texts end with the solver's next call */
    result.reason = reason.text;
    const lamina_matrix_info *info = lamina_matrix_describe(session->matrix);
    if (result.resumed && options->given[FLAG_GUESS] != NULL)
        terminal_log(&session->terminal, LAMINA_LOG_WARNING,
                     "the guess was not used: the checkpoint's x took its place");
    show_result(&session->terminal, info, solved, &result, lamina_solver_accuracy(session->solver));
    TRY(report_solver(session));
    /* With more unknowns than equations, the x that made b is only one of many. */
    if (random_rhs && info->rows >= info->columns)
        TRY(compare_with_known_solution(session));
    TRY(session_gather_peaks(session));
    session_lap(session, PHASE_SOLVE);

    report_text(session, "previous", NULL);
    /* x comes first: a report on disk means that its x is there too. */
    if (outcome == LAMINA_CHECKPOINTED)
        terminal_row(&session->terminal, "x", "in the checkpoint, %s", options->given[FLAG_CHECKPOINT]);
    else
        TRY(solution_write(session, solved, random_rhs));
    TRY(profile_publish(session));
    report_text(session, "rhs", uses_included_rhs(session) ? options->matrix : options->given[FLAG_RHS]);
    report_text(session, "guess", options->given[FLAG_GUESS]);
    hints_report(session);
    report_text(session, "output", outcome == LAMINA_CHECKPOINTED ? NULL : options->given[FLAG_OUTPUT]);
    report_text(session, "checkpoint", options->given[FLAG_CHECKPOINT]);
    TRY(write_reports(session));
    if (solved)
        solution_remove_checkpoint(session);
    show_phases(&session->terminal, session->seconds);
    return lamina_context_agree(session->context, outcome, reason.text);
}

const Command solve_command = {
    .name = "solve",
    .summary = "solve A x = b",
    .description = "Solves A x = b. Exit status 0 means that ||b - A x|| <= max(rtol ||b||, atol), both as it\n"
                   "stands and with each row divided by its largest magnitude, recomputed from A, b and\n"
                   "the x that is written. The default tolerance gives way only to rounding. For a\n"
                   "rectangular A, x is the least-squares solution. With status 1, the best x found and\n"
                   "the report are still written.",
    .takes_matrix = true,
    .takes_settings = true,
    .runs_on_devices = true,
    .own_flags = FLAG_BIT(FLAG_RHS) | FLAG_BIT(FLAG_COLUMNS) | FLAG_BIT(FLAG_GUESS) | FLAG_BIT(FLAG_NEAR_NULLSPACE) |
                 FLAG_BIT(FLAG_COORDINATES) | FLAG_BIT(FLAG_FIELDS) | FLAG_BIT(FLAG_GRADIENT) |
                 FLAG_BIT(FLAG_BLOCK_SIZE) | FLAG_BIT(FLAG_OUTPUT) | FLAG_BIT(FLAG_CHECKPOINT) |
                 FLAG_BIT(FLAG_CHECKPOINT_EVERY) | FLAG_BIT(FLAG_TIME_LIMIT) | FLAG_BIT(FLAG_TRACE) |
                 FLAG_BIT(FLAG_HTML),
    .usual_flags = FLAG_BIT(FLAG_RHS) | FLAG_BIT(FLAG_GUESS) | FLAG_BIT(FLAG_OUTPUT) | FLAG_BIT(FLAG_COORDINATES) |
                   FLAG_BIT(FLAG_FIELDS) | FLAG_BIT(FLAG_GRADIENT) | FLAG_BIT(FLAG_REPORT) | FLAG_BIT(FLAG_VERBOSE),
    .usual_settings = (const char *const[]){"rtol", "method", "pc", "backend", NULL},
    .run = solve,
};
