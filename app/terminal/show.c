#include "terminal/show.h"

#include <string.h>

void show_matrix(Terminal *terminal, const char *source, const lamina_matrix_info *info) {
    const Line size = info->source_bytes > 0 ? format_line(", %s", format_bytes(info->source_bytes).text) : (Line){""};
    terminal_row(terminal, "matrix", "%s (%s, %s %s%s)", source, info->format, info->field, info->symmetry, size.text);
    terminal_row(terminal, "", "%s x %s, %s %s (%.1f a row)", format_count(info->rows).text,
                 format_count(info->columns).text, format_count(info->entries).text,
                 info->entries == 1 ? "nonzero" : "nonzeros", ratio(info->entries, info->rows));
    if (info->duplicates > 0)
        terminal_row(terminal, "", "%s summed", format_counted(info->duplicates, "duplicate").text);
}

static bool same_kind(const lamina_rank_info *a, const lamina_rank_info *b) {
    return strcmp(a->backend, b->backend) == 0 && strcmp(a->name, b->name) == 0;
}

/* Prints nothing unless rank `first` is the first of its kind. */
static void show_kind(Terminal *terminal, const lamina_rank_info *ranks, int count, int first) {
    int64_t members = 0;
    int64_t threads = 0;
    for (int rank = 0; rank < count; rank++) {
        if (!same_kind(&ranks[rank], &ranks[first]))
            continue;
        if (rank < first)
            return;
        members++;
        threads += ranks[rank].threads;
    }
    terminal_row(terminal, first == 0 ? "device" : "", "%s: %s, %s, %s%s", ranks[first].backend, ranks[first].name,
                 format_counted(members, "rank").text, format_counted(threads, "thread").text,
                 members > 1 ? " in all" : "");
}

static Line describe_rank(const lamina_rank_info *rank) {
    return format_line("%s %d (%s) on %s, %s", rank->backend, rank->ordinal, rank->name, rank->host,
                       format_counted(rank->threads, "thread").text);
}

static void show_share(Terminal *terminal, const lamina_rank_info *rank) {
    const Line streamed = rank->streamed_bytes > 0
                              ? format_line(" resident, %s streamed", format_bytes(rank->streamed_bytes).text)
                              : (Line){""};
    terminal_row(terminal, format_line("rank %d", rank->rank).text, "%s: %s, %s%s", describe_rank(rank).text,
                 format_counted(rank->rows, "row").text, format_bytes(rank->resident_bytes).text, streamed.text);
}

void show_permutation(Terminal *terminal, const lamina_arrangement *permutation) {
    const Line halo =
        format_line("; the halo is %s, from %s in the file's order", format_bytes(permutation->halo_bytes).text,
                    format_bytes(permutation->given_halo_bytes).text);
    if (permutation->seconds > 0)
        terminal_row(terminal, "rows", "%s%s%s",
                     permutation->by_graph ? "partitioned by their graph" : "shared out in the file's order",
                     permutation->reordered ? ", and reordered on each rank" : "",
                     permutation->halo_bytes != permutation->given_halo_bytes ? halo.text : "");
}

static void show_halo(Terminal *terminal, const lamina_rank_info *ranks, int count) {
    const char *path = ranks[0].halo;
    int direct = 0;
    for (int rank = 0; rank < count; rank++) {
        if (strcmp(ranks[rank].halo, "staged") != 0) {
            path = ranks[rank].halo;
            direct++;
        }
    }
    terminal_row(terminal, "halo", "%s%s; sums %s", path,
                 direct > 0 && direct < count ? format_line(" on %d of %d ranks", direct, count).text : "",
                 ranks[0].sums_on_device ? "on the devices" : "through MPI");
}

void show_rank_info(Terminal *terminal, const lamina_rank_info *ranks, int count) {
    int64_t nonzeros = 0;
    int64_t packed = 0;
    int64_t streamed = 0;
    int streaming_ranks = 0;
    for (int rank = 0; rank < count; rank++) {
        show_kind(terminal, ranks, count, rank);
        nonzeros += ranks[rank].entries;
        packed += ranks[rank].resident_bytes + ranks[rank].streamed_bytes;
        streamed += ranks[rank].streamed_bytes;
        streaming_ranks += ranks[rank].streamed_bytes > 0;
    }
    terminal_row(terminal, "packed", "%s (%.1f bytes a nonzero)", format_bytes(packed).text, ratio(packed, nonzeros));
    if (streamed > 0)
        terminal_row(terminal, "streamed", "%s of that (%.0f%%) crosses the bus in every SpMV%s",
                     format_bytes(streamed).text, 100 * ratio(streamed, packed),
                     count > 1 ? format_line(", on %d of %d ranks", streaming_ranks, count).text : "");
    if (count > 1)
        show_halo(terminal, ranks, count);
    for (int rank = 0; rank < count && terminal->verbosity == VERBOSITY_VERBOSE; rank++)
        show_share(terminal, &ranks[rank]);
}

void show_peaks(Terminal *terminal, const lamina_rank_info *ranks, int count) {
    int64_t device = 0;
    int64_t pinned = 0;
    bool streams = false;
    for (const lamina_rank_info *rank = ranks; rank < ranks + count; rank++) {
        device = rank->device_bytes > device ? rank->device_bytes : device;
        pinned = rank->pinned_bytes > pinned ? rank->pinned_bytes : pinned;
        streams |= rank->streamed_bytes > 0;
    }
    if (streams)
        terminal_row(terminal, "peak", "%s on the device, %s pinned%s", format_bytes(device).text,
                     format_bytes(pinned).text, count > 1 ? ", the most of any rank" : "");
}

void show_rhs(Terminal *terminal, const char *origin, lamina_vector_shape shape) {
    if (shape.columns == 1 && !shape.is_complex)
        terminal_row(terminal, "b", "%s", origin);
    else
        terminal_row(
            terminal, "b", "%s (%s)", origin,
            format_counted(shape.columns, shape.is_complex ? "complex right-hand side" : "right-hand side").text);
}

static void show_residuals(Terminal *terminal, const lamina_result *result) {
    enum { RESIDUALS_A_ROW = 4 };
    for (int32_t first = 0; first < result->columns; first += RESIDUALS_A_ROW) {
        Line row = {""};
        for (int32_t column = first; column < first + RESIDUALS_A_ROW && column < result->columns; column++)
            row = format_line("%s%s%*d: %.2e", row.text, column > first ? "   " : "",
                              (int)strlen(format_line("%d", result->columns).text), column + 1,
                              result->residuals[column]);
        terminal_row(terminal, first == 0 ? "by column" : "", "%s", row.text);
    }
}

void show_result(Terminal *terminal, const lamina_matrix_info *info, bool solved, const lamina_result *result,
                 const lamina_accuracy *accuracy) {
    const Line work = format_line("%s of %s", format_counted(result->iterations, "iteration").text,
                                  format_method(result->method, 0, result->preconditioner).text);
    if (solved)
        terminal_status(terminal, true, "solved", "in %s", work.text);
    else
        terminal_status(terminal, false, "stopped", "%s after %s",
                        result->checkpointed ? "checkpointed" : "not converged", work.text);
    if (solved && accuracy->working_precision)
        terminal_row(terminal, "", "solved to working precision: rounding x to doubles leaves this residual");
    terminal_row(terminal, "residual", "%.2e of %s%s, recomputed from A, b and x; backward error %.2e",
                 result->residual, info->rows == info->columns ? "||b||" : "||A^H b|| in the normal equations",
                 result->columns > 1 ? " at worst" : "", result->backward_error);
    if (info->rows == info->columns)
        terminal_row(terminal, "by rows", "%.2e, with each row divided by its largest magnitude",
                     accuracy->scaled_residual);
    else
        terminal_row(terminal, "misfit", "||b - A x|| is %.2e of ||b||", result->misfit);
    if (result->columns > 1)
        show_residuals(terminal, result);
    if (result->flags[0] != '\0')
        terminal_row(terminal, "next time", "%s goes straight to this method", result->flags);
}

void show_phases(Terminal *terminal, const double seconds[PHASE_COUNT]) {
    enum { BAR_WIDTH = 30 };
    const double total = phases_total(seconds);
    terminal_gap(terminal);
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        if (seconds[phase] > 0)
            terminal_row(terminal, phase_names[phase], "%-11s %s %3.0f%%", format_seconds(seconds[phase]).text,
                         terminal_bar(seconds[phase] / total, BAR_WIDTH).text, 100 * seconds[phase] / total);
    }
    terminal_row(terminal, "total", "%s", format_seconds(total).text);
}

void show_assignment(Terminal *terminal, const lamina_rank_info *ranks, int count) {
    terminal_gap(terminal);
    for (int rank = 0; rank < count; rank++)
        terminal_row(terminal, format_line("rank %d", rank).text, "would take %s", describe_rank(&ranks[rank]).text);
}
