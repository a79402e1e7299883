#include "terminal/terminal.h"

#include "terminal/launcher.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BOLD "\033[1m"
#define GREEN "\033[1;32m"
#define RED "\033[1;31m"
#define PLAIN "\033[0m"
#define ERASE_TO_END "\033[K"

static bool variable_is(const char *name, const char *value) {
    const char *text = getenv(name);
    return strcmp(text != NULL ? text : "", value) == 0;
}

Terminal terminal_create(Verbosity verbosity, FILE *rows) {
    const int columns = rows != stdout || variable_is("TERM", "dumb") ? 0 : launcher_terminal_columns();
    return (Terminal){
        .verbosity = verbosity, .rows = rows, .columns = columns, .colour = columns > 0 && variable_is("NO_COLOR", "")};
}

static bool shows_rows(const Terminal *terminal) {
    return terminal->speaks && terminal->rows != NULL && terminal->verbosity != VERBOSITY_QUIET;
}

static void erase_transient(Terminal *terminal) {
    if (terminal->transient_shown)
        (void)fputs("\r" ERASE_TO_END, terminal->rows);
    terminal->transient_shown = false;
}

/* Flushed at once, so that a job's log is current and keeps its order with standard error. */
static void print_row(Terminal *terminal, const char *style, const char *label, const char *text, const char *end) {
    if (!shows_rows(terminal))
        return;
    erase_transient(terminal);
    (void)fprintf(terminal->rows, "%s%-*s%s %s%s", terminal->colour ? style : "", LABEL_WIDTH - 1, label,
                  terminal->colour ? PLAIN : "", text, end);
    (void)fflush(terminal->rows);
}

void terminal_row(Terminal *terminal, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_row(terminal, BOLD, label, format_line_from(format, arguments).text, "\n");
    va_end(arguments);
}

void terminal_status(Terminal *terminal, bool good, const char *label, const char *format, ...) {
    terminal_gap(terminal);
    va_list arguments;
    va_start(arguments, format);
    print_row(terminal, good ? GREEN : RED, label, format_line_from(format, arguments).text, "\n");
    va_end(arguments);
}

void terminal_transient(Terminal *terminal, const char *label, const char *format, ...) {
    /* A row that wrapped could not be erased. */
    const int room = terminal->columns - (int)fmax(LABEL_WIDTH, (double)strlen(label) + 1) - 1;
    if (room <= 0 || !shows_rows(terminal))
        return;
    va_list arguments;
    va_start(arguments, format);
    const Line line = format_line_from(format, arguments);
    va_end(arguments);
    print_row(terminal, BOLD, label, format_line("%.*s", room, line.text).text, "");
    terminal->transient_shown = true;
}

void terminal_gap(Terminal *terminal) {
    erase_transient(terminal);
    if (shows_rows(terminal))
        (void)fputc('\n', terminal->rows);
}

void terminal_complain(Terminal *terminal, const char *prefix, const char *message) {
    if (!terminal->speaks)
        return;
    erase_transient(terminal);
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s%s\n", prefix, message);
}

void terminal_log(void *user, lamina_log_level level, const char *line) {
    Terminal *terminal = user;
    if (level == LAMINA_LOG_WARNING)
        terminal_complain(terminal, "warning: ", line);
    else if (level == LAMINA_LOG_HINT)
        terminal_row(terminal, "hint", "%s", line);
    else if (level == LAMINA_LOG_INFO)
        terminal_row(terminal, "plan", "%s", line);
    else if (terminal->verbosity == VERBOSITY_VERBOSE)
        terminal_row(terminal, "detail", "%s", line);
}

Phrase terminal_bar(double fraction, int width) {
    Phrase bar = {""};
    const double filled = round(fraction * width);
    for (int i = 0; i < width && i + 1 < (int)sizeof bar.text; i++)
        bar.text[i] = i < filled ? '#' : '.';
    return bar;
}
