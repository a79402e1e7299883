#include "terminal/progress.h"

#include <math.h>

enum { TEXT_COLUMNS = 68, WIDEST_BAR = 30 };

/* In seconds. A log gets a line after a second, and in the end one a minute. */
static double pause_after(const Progress *progress) {
    return progress->terminal->columns > 0 ? 0.1 : fmin(fmax(progress->shown_at, 1), 60);
}

/* Only the residual check can tell that a solve is done. */
static Line describe(const lamina_progress *sample, const Estimate *estimate) {
    const Phrase left = format_seconds(estimate->seconds_left);
    const char *ending = estimate->limited ? "to the limit" : "left";
    return format_line("%3.0f%%  iteration %s  residual %.1e  %s", fmin(floor(100 * estimate->fraction), 99),
                       format_count(sample->iteration).text, sample->residual,
                       isfinite(estimate->seconds_left) && estimate->seconds_left > 0
                           ? format_line("%s %s", left.text, ending).text
                           : "");
}

void progress_update(void *user, const lamina_progress *sample) {
    Progress *progress = user;
    Terminal *terminal = progress->terminal;
    if (!terminal->speaks)
        return;
    forecast_add(&progress->forecast, sample);
    if (sample->seconds < progress->shown_at + pause_after(progress))
        return;
    progress->shown_at = sample->seconds;

    const Estimate estimate = forecast_estimate(&progress->forecast);
    const Line text = describe(sample, &estimate);
    if (terminal->columns == 0) {
        terminal_row(terminal, "solving", "%s", text.text);
        return;
    }
    /* The bar stands in the label's place, so that the row fits in 80 columns. */
    const int width = (int)fmin(fmax(terminal->columns - TEXT_COLUMNS, LABEL_WIDTH - 1), WIDEST_BAR);
    terminal_transient(terminal, terminal_bar(estimate.fraction, width).text, "%s", text.text);
}
