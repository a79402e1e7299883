#include "commands/config.h"

#include "session/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool print_settings(const Session *session) {
    const bool basic = session->options->given[FLAG_BASIC] != NULL;
    char *text = basic ? lamina_config_to_basic_json(session->config) : lamina_config_to_json(session->config);
    const bool printed = text != NULL && puts(text) >= 0 && fflush(stdout) == 0;
    free(text);
    return printed;
}

static lamina_status config(Session *session) {
    const bool failed = session->rank == 0 && !print_settings(session);
    const Line complaint = format_line("the settings could not be printed: %s", strerror(errno));
    TRY(lamina_context_agree(session->context, failed ? LAMINA_UNAVAILABLE : LAMINA_OK, complaint.text));
    return report_write(session);
}

const Command config_command = {
    .name = "config",
    .summary = "print the settings in force as JSON",
    .description = "Prints rank 0's settings as JSON, which --config reads back unchanged.",
    .takes_settings = true,
    .own_flags = FLAG_BIT(FLAG_BASIC),
    .run = config,
};
