#include "commands/bench.h"

#include "commands/hints.h"
#include "session/profile.h"
#include "session/report.h"
#include "session/steps.h"

#include <string.h>

static Line describe_traffic(const lamina_bench_result *result, double seconds, int64_t bytes) {
    const double rate = (double)bytes / seconds;
    return format_line("%-9s %9s moved, %.1f GB/s, %.0f%% of the memory rate", format_seconds(seconds).text,
                       format_bytes(bytes).text, rate / 1e9, 100 * rate / result->memory_bytes_per_second);
}

static void show_bus(Terminal *terminal, const lamina_bench_result *result) {
    const double rate = (double)result->streamed_bytes / result->multiply_seconds;
    const Line share = result->upload_bytes_per_second > 0
                           ? format_line(", %.0f%% of the bus rate", 100 * rate / result->upload_bytes_per_second)
                           : (Line){""};
    terminal_row(terminal, "", "%s streamed, %.1f GB/s%s; plain CSR would stream %s",
                 format_bytes(result->streamed_bytes).text, rate / 1e9, share.text,
                 format_bytes(result->streamed_csr_bytes).text);
}

static void show_bench(Terminal *terminal, const lamina_matrix_info *info, const lamina_bench_result *result) {
    terminal_gap(terminal);
    terminal_row(terminal, "memory", "%.1f GB/s, measured by reading", result->memory_bytes_per_second / 1e9);
    if (result->upload_bytes_per_second > 0)
        terminal_row(terminal, "bus", "%.1f GB/s, measured by uploading from pinned memory",
                     result->upload_bytes_per_second / 1e9);
    terminal_row(terminal, "packing", "%s", format_seconds(result->pack_seconds).text);
    terminal_row(terminal, "multiply", "%s",
                 describe_traffic(result, result->multiply_seconds, result->multiply_bytes).text);
    terminal_row(terminal, "", "%.1f GFLOP/s; differs from the host's CSR product by %.1e",
                 (info->is_complex ? 8e-9 : 2e-9) * (double)info->entries / result->multiply_seconds,
                 result->multiply_error);
    if (result->streamed_bytes > 0)
        show_bus(terminal, result);
    if (result->cg_seconds > 0) {
        terminal_row(terminal, "iteration", "%s", describe_traffic(result, result->cg_seconds, result->cg_bytes).text);
        terminal_row(terminal, "", "of %s", format_method("cg", 0, result->preconditioner).text);
    } else {
        terminal_row(terminal, "iteration", "not timed: CG cannot run on this matrix");
    }
    if (result->rank_weights[0] != '\0')
        terminal_row(terminal, "balance", "the ranks multiply at different speeds; try --rank-weights %s",
                     result->rank_weights);
}

static lamina_status bench(Session *session) {
    TRY(session_load_matrix(session));
    TRY(hints_read(session));
    session_lap(session, PHASE_READ);
    /* Else the set-up might build what only a solve would use. */
    lamina_error error;
    const char *pc = json_string_value(json_object_get(session->settings, "pc")); /* NULL if it has settings */
    if (pc != NULL && strcmp(pc, "auto") == 0)
        TRY(lamina_config_set(session->config, "pc", "jacobi", &error));
    TRY(session_create_solver(session));
    terminal_transient(&session->terminal, "timing", "the memory, the SpMV and a CG iteration");
    lamina_bench_result result;
    TRY(session_blame_usage(session, lamina_solver_bench(session->solver, &result)));
    session_lap(session, PHASE_SOLVE);

    const bool right = result.multiply_error <= result.multiply_tolerance; /* false for NaN */
    show_bench(&session->terminal, lamina_matrix_describe(session->matrix), &result);
    TRY(report_solver(session));
    report_text(session, "status", right ? "checked" : "wrong-product");
    report_bench(session, &result);
    hints_report(session);
    TRY(session_gather_peaks(session));
    TRY(profile_publish(session));
    TRY(report_write(session));
    const Line complaint = format_line("the product differs from the host's by %.1e, more than %.0e, so these times "
                                       "do not count; compare with --backend cpu",
                                       result.multiply_error, result.multiply_tolerance);
    return lamina_context_agree(session->context, right ? LAMINA_OK : LAMINA_NOT_CONVERGED, complaint.text);
}

const Command bench_command = {
    .name = "bench",
    .summary = "time the SpMV and a CG iteration",
    .description = "Times y = A x and a CG iteration, and sets the bytes that they move against the\n"
                   "measured memory rate. Exits with status 1 if the product is wrong.",
    .takes_matrix = true,
    .takes_settings = true,
    .runs_on_devices = true,
    .own_flags = FLAG_BIT(FLAG_NEAR_NULLSPACE) | FLAG_BIT(FLAG_COORDINATES) | FLAG_BIT(FLAG_FIELDS) |
                 FLAG_BIT(FLAG_GRADIENT) | FLAG_BIT(FLAG_BLOCK_SIZE) | FLAG_BIT(FLAG_TRACE),
    .run = bench,
};
