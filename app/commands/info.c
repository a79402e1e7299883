#include "commands/info.h"

#include "commands/picture.h"
#include "commands/sizing.h"
#include "session/report.h"
#include "session/steps.h"

static const char *describe_symmetry(const lamina_matrix_info *info, const lamina_matrix_traits *traits) {
    if (info->rows != info->columns)
        return "none: the matrix is not square";
    if (traits->hermitian)
        return info->is_complex ? "Hermitian, exactly" : "symmetric, exactly";
    if (traits->symmetric)
        return "complex symmetric, exactly";
    if (traits->nearly_hermitian)
        return info->is_complex ? "Hermitian but for rounding" : "symmetric but for rounding";
    if (traits->nearly_symmetric)
        return "complex symmetric but for rounding";
    return info->is_complex ? "neither Hermitian nor symmetric" : "not symmetric";
}

static void show_traits(Terminal *terminal, const lamina_matrix_info *info, const lamina_matrix_traits *traits) {
    if (info->has_rhs || info->has_guess)
        terminal_row(terminal, "with it", "%s",
                     !info->has_guess ? "a right-hand side"
                     : info->has_rhs  ? "a right-hand side and a guess"
                                      : "a guess");
    terminal_row(terminal, "symmetry", "%s", describe_symmetry(info, traits));
    terminal_row(
        terminal, "diagonal", "%s positive, %s negative, %s zero%s", format_count(traits->positive_diagonals).text,
        format_count(traits->negative_diagonals).text, format_count(traits->zero_diagonals).text,
        info->is_complex ? format_line(", %s not real", format_count(traits->nonreal_diagonals).text).text : "");
    terminal_row(terminal, "rows", "%s to %s nonzeros long, %s empty", format_count(traits->shortest_row).text,
                 format_count(traits->longest_row).text, format_count(traits->empty_rows).text);
    terminal_row(terminal, "bandwidth", "%s", format_count(traits->bandwidth).text);
}

static Line describe_dominance(lamina_dominance dominance, int64_t rows) {
    if (dominance.strict_rows == rows)
        return format_line("the diagonal dominates every row strictly");
    if (dominance.weak_rows == 0)
        return format_line("the diagonal dominates no row");
    return format_line(
        "the diagonal dominates %s, %s of them strictly",
        dominance.weak_rows == rows
            ? "every row"
            : format_line("%s of %s rows", format_count(dominance.weak_rows).text, format_count(rows).text).text,
        format_count(dominance.strict_rows).text);
}

static void show_plan(Session *session, const lamina_preview *dry_run) {
    Terminal *terminal = &session->terminal;
    terminal_row(terminal, "first plan", "%s: %s",
                 format_method(dry_run->method, dry_run->restart, dry_run->preconditioner).text, dry_run->why);
    terminal_row(terminal, "", "for %s on %s (%s)%s", format_counted(session->ranks, "rank").text,
                 dry_run->gpu_assumed ? "a typical GPU, since this host has none"
                 : dry_run->on_gpu    ? "this host's GPU"
                                      : "this host's CPU",
                 dry_run->backend,
                 !dry_run->depends_on_device ? ""
                 : dry_run->on_gpu           ? "; --backend cpu shows a CPU's"
                                             : "; --backend cuda shows a GPU's");
}

/* `obstacle` is why there is no candidate, or NULL. */
static void show_dry_run(Session *session, const lamina_preview *dry_run, const char *obstacle) {
    Terminal *terminal = &session->terminal;
    const lamina_matrix_info *info = lamina_matrix_describe(session->matrix);
    const bool square = info->rows == info->columns;
    if (square && info->rows > 0)
        terminal_row(terminal, "dominance", "%s", describe_dominance(dry_run->dominance, info->rows).text);
    if (dry_run->backend != NULL)
        terminal_row(terminal, "packed", "%s (%.1f bytes a nonzero), against %s as plain CSR%s",
                     format_bytes(dry_run->packed_bytes).text, ratio(dry_run->packed_bytes, info->entries),
                     format_bytes(dry_run->csr_bytes).text, square ? "" : "; a solve adds the transpose");
    if (obstacle == NULL)
        show_plan(session, dry_run);
    else
        terminal_row(terminal, "first plan", "none: %s", obstacle);
}

/* The file is good, so a solve that could not begin is only one more fact about it. */
static void publish_dry_run(Session *session) {
    terminal_transient(&session->terminal, "dry run", "packing the matrix");
    lamina_preview dry_run;
    const bool planned = lamina_matrix_preview(session->matrix, session->config, &dry_run) == LAMINA_OK;
    const char *obstacle = planned ? NULL : lamina_context_message(session->context);
    show_dry_run(session, &dry_run, obstacle);
    report_dry_run(session, &dry_run, obstacle);
}

static lamina_status info(Session *session) {
    lamina_machine machine;
    TRY(sizing_read_machine(session, &machine));
    TRY(session_load_matrix(session));
    lamina_matrix_traits traits;
    TRY(lamina_matrix_examine(session->matrix, &traits));
    show_traits(&session->terminal, lamina_matrix_describe(session->matrix), &traits);
    publish_dry_run(session);
    terminal_row(&session->terminal, "read in", "%s",
                 format_seconds(session->seconds[PHASE_READ] + session->seconds[PHASE_PARTITION]).text);
    report_traits(session, &traits);
    TRY(picture_show(session));
    session_lap(session, PHASE_SETUP);
    if (session->options->given[FLAG_RANKS] != NULL)
        TRY(sizing_publish(session, &machine));
    return report_write(session);
}

const Command info_command = {
    .name = "info",
    .summary = "read a matrix and describe it, or size a job for it",
    .description = "Reads the whole matrix and describes its size, symmetry, diagonal and rows, its bytes\n"
                   "once packed, and the candidate that a solve with the same settings would start with. It draws\n"
                   "where the nonzeros lie. With --backend cuda it is a GPU's, even on a host without one.\n"
                   "With --ranks it also sizes a job: memory, balance, halos and a modelled time for an\n"
                   "iteration. That needs no GPU, and any number of ranks may work it out.",
    .takes_matrix = true,
    .takes_settings = true,
    .own_flags = SIZING_FLAGS,
    .run = info,
};
