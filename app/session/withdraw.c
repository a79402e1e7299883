/* A file is known by its contents, because a command line that was refused may name an input in a report's place. */
#include "session/withdraw.h"

#include "page/page.h"

#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

static bool is_report(FILE *file) {
    json_t *report = json_loadf(file, 0, NULL);
    const bool found =
        json_is_string(json_object_get(report, "status")) || json_is_string(json_object_get(report, "command"));
    json_decref(report);
    return found;
}

static bool is_page(FILE *file) {
    char end[128] = "";
    return fseek(file, 1 - (long)sizeof end, SEEK_END) == 0 && fread(end, sizeof end - 1, 1, file) == 1 &&
           strstr(end, PAGE_SIGNATURE) != NULL;
}

/* Opening a pipe would wait for its writer. */
static bool holds(const char *path, bool (*is_of_kind)(FILE *file)) {
    struct stat facts;
    FILE *file = path != NULL && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "re") : NULL;
    if (file == NULL)
        return false;
    const bool found = is_of_kind(file);
    (void)fclose(file);
    return found;
}

static void withdraw(Terminal *terminal, const char *label, const char *path, bool (*is_of_kind)(FILE *file)) {
    if (!holds(path, is_of_kind))
        return;
    lamina_path previous;
    lamina_error error;
    if (lamina_output_set_aside(path, &previous, &error) != LAMINA_OK)
        terminal_log(terminal, LAMINA_LOG_WARNING,
                     format_line("the %s does not show this failure: %s", label, error.message).text);
    else if (previous.text[0] != '\0')
        terminal_row(terminal, label, "none, as this run failed; %s is now %s", path, previous.text);
}

void withdraw_reports(const Options *options, Terminal *terminal) {
    withdraw(terminal, "report", options->given[FLAG_REPORT], is_report);
    withdraw(terminal, "page", options->given[FLAG_HTML], is_page);
}
