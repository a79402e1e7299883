#include "session/profile.h"

#include "session/report.h"

#include <stdlib.h>

#define COLUMNS "%-18s %9s %9s %9s %6s%s"

static Line describe_spread(const lamina_profile_row *row, int ranks) {
    if (ranks == 1)
        return (Line){""};
    if (row->ranks == 1)
        return format_line("  rank %d only", row->slowest_rank);
    const Line some = row->ranks < ranks ? format_line(", %d ranks", row->ranks) : (Line){""};
    return format_line("  %s to %s (rank %d)%s", format_seconds(row->least_seconds).text,
                       format_seconds(row->most_seconds).text, row->slowest_rank, some.text);
}

static void show_profile(Terminal *terminal, const lamina_profile_row *rows, size_t count, int ranks) {
    terminal_gap(terminal);
    terminal_row(terminal, "profile", COLUMNS, ranks > 1 ? "mean of a rank" : "", "calls", "time", "bytes", "GB/s",
                 ranks > 1 ? "  spread of the time" : "");
    for (const lamina_profile_row *row = rows; row < rows + count; row++)
        terminal_row(terminal, "", COLUMNS, row->label, format_count(row->calls / row->ranks).text,
                     format_seconds(row->mean_seconds).text, format_bytes(row->bytes / row->ranks).text,
                     format_line("%.1f", row->bytes_per_second / 1e9).text, describe_spread(row, ranks).text);
}

/* Whether the profile is kept only for the page. A GPU's never is, since timing each launch would rule out graphs. */
static bool is_for_page(const Session *session) {
    return session->options->given[FLAG_HTML] != NULL &&
           !json_is_true(json_object_get(session->settings, "enable_profiling"));
}

lamina_status profile_prepare(Session *session) {
    if (session->options->given[FLAG_HTML] != NULL)
        TRY(lamina_solver_profile_cpus(session->solver));
    return session->options->given[FLAG_TRACE] != NULL ? lamina_trace_create(session->solver, &session->trace)
                                                       : LAMINA_OK;
}

lamina_status profile_publish(Session *session) {
    const char *file = session->options->given[FLAG_TRACE];
    if (file != NULL) {
        terminal_transient(&session->terminal, "writing", "%s", file);
        TRY(lamina_trace_save(session->trace, file));
        session_lap(session, PHASE_WRITE);
        terminal_row(&session->terminal, "trace", "written to %s; open it in Perfetto", file);
    }
    report_text(session, "trace", file);

    lamina_profile_row *rows = NULL;
    size_t count = 0;
    TRY(lamina_solver_profile(session->solver, &rows, &count));
    if (count > 0 && !is_for_page(session))
        show_profile(&session->terminal, rows, count, session->ranks);
    if (count > 0)
        report_profile(session, rows, count);
    free(rows);
    return LAMINA_OK;
}
