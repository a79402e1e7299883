/* Where the time went: by phase, and by kernel. */
#include "page/sections.h"

static void write_bar(FILE *out, double share) {
    html(out, "<td class=\"wide\"><div class=\"bar\"><i class=\"c0\" style=\"width:%.1f%%\"></i></div></td>", share);
}

static void list_phases(FILE *out, json_t *seconds) {
    const double total = number_at(seconds, "total");
    html(out, "<table id=\"phases\">\n"
              "<tr><th>Phase, on rank 0</th><th class=\"n\">Time</th><th class=\"n\">Share</th><th></th></tr>\n");
    const char *phase = NULL;
    const json_t *value = NULL;
    json_object_foreach(seconds, phase, value) {
        if (strcmp(phase, "total") == 0)
            continue;
        const double share = percent(number_of(value), total);
        html(out, "<tr><td>%s</td><td class=\"n\">%s</td><td class=\"n\">%.0f%%</td>", phase,
             format_seconds(number_of(value)).text, share);
        write_bar(out, share);
        html(out, "</tr>\n");
    }
    html(out, "<tr><td><b>total</b></td><td class=\"n\"><b>%s</b></td><td></td><td></td></tr>\n</table>\n",
         format_seconds(total).text);
}

static void write_kernel(FILE *out, const json_t *row, int64_t ranks, double longest) {
    const int64_t users = count_at(row, "ranks");
    html(out, "<tr><td>%s", text_at(row, "label"));
    if (users < ranks)
        html(out, "<small>on %s</small>", format_counted(users, "rank").text);
    html(out, "</td><td class=\"n\">%s</td><td class=\"n more\">%s</td><td class=\"n\">%.1f</td>",
         format_count(count_at(row, "calls") / users).text, format_bytes(count_at(row, "bytes") / users).text,
         number_at(row, "bytes_per_second") / 1e9);
    if (ranks > 1)
        html(out, "<td class=\"n more\">%s (rank %d)</td>", format_seconds(number_at(row, "most_seconds")).text,
             (int)count_at(row, "slowest_rank"));
    html(out, "<td class=\"n\">%s</td>", format_seconds(number_at(row, "mean_seconds")).text);
    write_bar(out, percent(number_at(row, "mean_seconds"), longest));
    html(out, "</tr>\n");
}

static void list_kernels(FILE *out, const json_t *profile, int64_t ranks) {
    double longest = 0;
    for (size_t i = 0; i < json_array_size(profile); i++)
        longest = fmax(longest, number_at(json_array_get(profile, i), "mean_seconds"));
    html(out, "<table id=\"kernels\">\n<tr><th>Label</th><th class=\"n\">Calls</th><th class=\"n more\">Bytes</th>"
              "<th class=\"n\">GB/s</th>");
    if (ranks > 1)
        html(out, "<th class=\"n more\">Slowest</th>");
    html(out, "<th class=\"n\">Time</th><th></th></tr>\n");
    for (size_t i = 0; i < json_array_size(profile); i++)
        write_kernel(out, json_array_get(profile, i), ranks, longest);
    html(out,
         "</table>\n<p class=\"note\">%sWork can overlap, and the host's own is not listed, so the times do not add "
         "up to a phase's.</p>\n",
         ranks > 1 ? "The figures are the mean of a rank. " : "");
}

void page_times(FILE *out, const json_t *report) {
    const json_t *profile = json_object_get(report, "profile");
    html(out, "<section id=\"time\">\n<h2>Time</h2>\n");
    list_phases(out, json_object_get(report, "seconds"));
    html(out, "<h3>Kernels, copies and exchanges</h3>\n");
    if (profile != NULL)
        list_kernels(out, profile, count_at(report, "ranks"));
    else
        html(out, "<p>None was timed. A GPU's are timed only with "
                  "<code>--enable-profiling true</code>, since that slows the solve.</p>\n");
    html(out, "</section>\n");
}
