/* The frame of the page, with the status at its head and the files and settings at its foot. */
#include "page/page.h"

#include "page/sections.h"

#include <stdlib.h>

static const char *status_of(const json_t *report) {
    return says(report, "status", "solved")         ? "Solved"
           : says(report, "status", "checkpointed") ? "Checkpointed"
                                                    : "Not converged";
}

/* A reason reads "what happened; what to try". */
static void write_reason(FILE *out, const char *reason) {
    const char *advice = strstr(reason, "; ");
    const int length = (int)(advice != NULL ? (size_t)(advice - reason) : strlen(reason));
    html(out, "<dt>Why</dt><dd>%s</dd>\n", format_line("%.*s", length, reason).text);
    if (advice != NULL)
        html(out, "<dt>What to try</dt><dd>%s</dd>\n", advice + 2);
}

static void write_figure(FILE *out, const json_t *report, const char *key, const char *name) {
    const double value = number_at(report, key);
    if (isnan(value))
        html(out, "<div><dt>%s</dt><dd>not finite</dd></div>\n", name);
    else
        html(out, "<div><dt>%s</dt><dd>%.2e</dd></div>\n", name, value);
}

static void write_status(FILE *out, const json_t *report) {
    const bool solved = says(report, "status", "solved");
    html(out, "<header id=\"status\" class=\"%s\">\n<p class=\"source\">%s</p>\n<h1>%s</h1>\n<p>%s %s",
         text_at(report, "status"), text_at(json_object_get(report, "matrix"), "source"), status_of(report),
         solved ? "in" : "after", format_counted(count_at(report, "iterations"), "iteration").text);
    const size_t steps = json_array_size(json_object_get(report, "steps"));
    if (steps > 1)
        html(out, " over %d candidates", (int)steps);
    else if (steps == 1)
        html(out, " of %s", method_of(report).text);
    html(out, ", on %s (%s)</p>\n<dl class=\"facts\">\n", format_counted(count_at(report, "ranks"), "rank").text,
         text_at(report, "backend"));
    if (solved && says(report, "stop", "rounding-floor"))
        html(out,
             "<dt>Accuracy</dt><dd>Solved to working precision: rounding x to doubles leaves this residual</dd>\n");
    if (!solved)
        write_reason(out, text_at(report, "reason"));
    else if (!says(report, "flags", ""))
        html(out, "<dt>Next time</dt><dd><code>%s</code> goes straight to this method</dd>\n",
             text_at(report, "flags"));

    const bool square = says(report, "residual_of", "system");
    const bool several = json_array_size(json_object_get(report, "residuals")) > 1;
    html(out, "</dl>\n<dl class=\"figures\">\n");
    write_figure(out, report, "residual", several ? "Worst residual" : "Residual");
    if (square)
        write_figure(out, report, "scaled_residual", "By rows");
    write_figure(out, report, "target", "Target");
    write_figure(out, report, "backward_error", "Backward error");
    if (!square)
        write_figure(out, report, "misfit", "‖b − A x‖ / ‖b‖");
    if (json_object_get(report, "solution_error") != NULL)
        write_figure(out, report, "solution_error", "Error in x");
    html(out, "<div><dt>Time</dt><dd>%s</dd></div>\n</dl>\n",
         format_seconds(number_at(json_object_get(report, "seconds"), "total")).text);
    html(out, "<p class=\"note\">The residual is %s, recomputed from A, b and x.</p>\n</header>\n",
         square ? "‖b − A x‖ / ‖b‖" : "that of the normal equations, ‖Aᴴ (b − A x)‖ / ‖Aᴴ b‖");
}

static bool write_run(FILE *out, const json_t *report) {
    static const struct {
        const char *key;
        const char *name;
        const char *absent; /* or NULL to leave the row out */
    } files[] = {{"rhs", "b", "A times a seeded random vector"},
                 {"guess", "Guess", NULL},
                 {"near_nullspace", "Near-null vectors", NULL},
                 {"coordinates", "Coordinates", NULL},
                 {"fields", "Fields", NULL},
                 {"gradient", "Gradient", NULL},
                 {"output", "x", "not written"},
                 {"previous", "Earlier x", NULL},
                 {"checkpoint", "Checkpoint", NULL},
                 {"trace", "Trace", NULL}};
    html(out, "<section id=\"run\">\n<h2>Files and settings</h2>\n<dl class=\"facts\">\n");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!says(report, files[i].key, ""))
            html(out, "<dt>%s</dt><dd><code>%s</code></dd>\n", files[i].name, text_at(report, files[i].key));
        else if (files[i].absent != NULL)
            html(out, "<dt>%s</dt><dd>%s</dd>\n", files[i].name, files[i].absent);
    }
    char *settings = json_dumps(json_object_get(report, "config"), JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    if (settings == NULL)
        return false;
    html(out, "</dl>\n<details><summary>The settings in force</summary><pre>");
    for (char *rest = settings; rest != NULL;)
        html(out, "%s\n", strsep(&rest, "\n"));
    html(out, "</pre></details>\n</section>\n");
    free(settings);
    return true;
}

char *page_render(const json_t *report, const Pattern *given, const Pattern *permuted) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (out == NULL)
        return NULL;
    html(out,
         "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
         "<title>%s: %s</title>\n<style>\n",
         status_of(report), text_at(json_object_get(report, "matrix"), "source"));
    (void)fputs(page_style, out);
    html(out, "</style>\n</head>\n<body>\n");
    write_status(out, report);
    page_convergence(out, report);
    page_matrix(out, report, given, permuted);
    page_times(out, report);
    bool whole = page_devices(out, report) && write_run(out, report);
    html(out, PAGE_SIGNATURE "%s</footer>\n</body>\n</html>\n", text_at(report, "version"));
    whole &= !ferror(out);
    whole &= fclose(out) == 0;
    if (whole)
        return text;
    free(text);
    return NULL;
}
