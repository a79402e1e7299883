#include "commands/convert.h"

#include "session/report.h"
#include "session/steps.h"

#include <string.h>

static lamina_status refuse(Session *session, const char *file, const char *reason) {
    return lamina_context_agree(session->context, LAMINA_BAD_INPUT, format_line("%s: %s", file, reason).text);
}

static lamina_status check_flags(Session *session, bool is_petsc) {
    const Options *options = session->options;
    const bool apart = options->given[FLAG_RHS_OUTPUT] != NULL;
    if (is_petsc && apart)
        return refuse(session, options->target, "b goes into a .petsc file itself; leave out --rhs-output");
    if (!is_petsc && options->given[FLAG_INDEX_BITS] != NULL)
        return refuse(session, options->target, "only a .petsc file has a width of indices; leave out --index-bits");
    if (!is_petsc && !apart && options->given[FLAG_RHS] != NULL)
        return refuse(session, options->target, "a Matrix Market file has no room for b; add --rhs-output FILE");
    return LAMINA_OK;
}

static void warn(Session *session, const char *line) {
    terminal_log(&session->terminal, LAMINA_LOG_WARNING, line);
}

static lamina_status load_given_rhs(Session *session) {
    const char *file = options_rhs_file(session->options);
    if (file != NULL)
        return lamina_vector_load(session->matrix, LAMINA_RIGHT_HAND_SIDE, file, &session->b);
    TRY(lamina_vector_create(session->matrix, LAMINA_RIGHT_HAND_SIDE, &session->b));
    lamina_vector_fill(session->b, 1);
    return LAMINA_OK;
}

/* Sets b and x to what is to be written with the matrix. */
static lamina_status load_vectors(Session *session, bool is_petsc) {
    const Options *options = session->options;
    const lamina_matrix_info *info = lamina_matrix_describe(session->matrix);
    const bool given = options->given[FLAG_RHS] != NULL;
    const bool apart = options->given[FLAG_RHS_OUTPUT] != NULL;
    if (given)
        TRY(load_given_rhs(session));
    else if (info->has_rhs && (is_petsc || apart))
        TRY(lamina_vector_load_included(session->matrix, LAMINA_RIGHT_HAND_SIDE, &session->b));
    else if (apart)
        return refuse(session, options->matrix, "no b came with the matrix; add -b FILE, or leave out --rhs-output");
    else if (info->has_rhs)
        warn(session, "the b that came with the matrix is left out; add --rhs-output FILE, or write a .petsc file");

    if (info->has_guess && info->has_rhs && is_petsc && !given)
        return lamina_vector_load_included(session->matrix, LAMINA_SOLUTION, &session->x);
    if (info->has_guess)
        warn(session, "the guess that came with the matrix is left out; only a .petsc file keeps it, with its own b");
    return LAMINA_OK;
}

static lamina_status write_files(Session *session, bool is_petsc) {
    const Options *options = session->options;
    const char *bits = options->given[FLAG_INDEX_BITS];
    const char *rhs_file = options->given[FLAG_RHS_OUTPUT];
    const lamina_save_options saving = {.rhs = is_petsc ? session->b : NULL,
                                        .guess = session->x,
                                        .index_bits = bits == NULL              ? 0
                                                      : strcmp(bits, "64") == 0 ? 64
                                                                                : 32};
    terminal_transient(&session->terminal, "writing", "%s", options->target);
    TRY(lamina_matrix_save(session->matrix, options->target, &saving));
    terminal_row(&session->terminal, "written", "%s%s%s", options->target, saving.rhs != NULL ? ", with b" : "",
                 saving.guess != NULL ? " and the guess" : "");
    if (rhs_file != NULL) {
        TRY(lamina_vector_save(session->b, rhs_file));
        terminal_row(&session->terminal, "b", "written to %s", rhs_file);
    }
    return LAMINA_OK;
}

static lamina_status convert(Session *session) {
    const Options *options = session->options;
    bool is_petsc = false;
    TRY(lamina_output_format(session->context, options->target, &is_petsc));
    TRY(check_flags(session, is_petsc));
    TRY(session_load_matrix(session));
    TRY(load_vectors(session, is_petsc));
    session_lap(session, PHASE_READ);
    TRY(write_files(session, is_petsc));
    session_lap(session, PHASE_WRITE);
    terminal_row(&session->terminal, "time", "%s to read, %s to write",
                 format_seconds(session->seconds[PHASE_READ] + session->seconds[PHASE_PARTITION]).text,
                 format_seconds(session->seconds[PHASE_WRITE]).text);
    report_text(session, "output", options->target);
    report_text(session, "rhs", options->given[FLAG_RHS]);
    report_text(session, "rhs_output", options->given[FLAG_RHS_OUTPUT]);
    return report_write(session);
}

const Command convert_command = {
    .name = "convert",
    .summary = "write a matrix in another format",
    .description = "Writes MATRIX to OUT, with every value exact. The end of the name gives the format:\n"
                   "  .mtx     Matrix Market; compressed as .mtx.gz, .mtx.bz2, .mtx.xz or .mtx.zst\n"
                   "  .petsc   PETSc binary, the fastest to read again; it holds b too",
    .takes_matrix = true,
    .takes_target = true,
    .own_flags = FLAG_BIT(FLAG_RHS) | FLAG_BIT(FLAG_RHS_OUTPUT) | FLAG_BIT(FLAG_INDEX_BITS),
    .run = convert,
};
