#include "support/backend_suite.h"

#include "base/text.h"
#include "device/select.h"

#include <stdio.h>
#include <string.h>

static char settings[LAMINA_MESSAGE_SIZE];

const char *settings_under_test(void) {
    return settings;
}

int backend_suite_run(int argc, char **argv, const struct CMUnitTest *tests, size_t count) {
    Config config = config_defaults();
    Error error = {"usage: PROGRAM BACKEND [KEY=VALUE ...]"};
    if (argc < 2 || config_set(&config, "backend", argv[1], &error) != LAMINA_OK) {
        fprintf(stderr, "%s\n", error.message);
        return LAMINA_BAD_INPUT;
    }
    const Backend *backend = NULL;
    char reason[BACKEND_REASON_SIZE];
    if (registry_find(config.backend, &backend, reason) == 0) {
        printf("skipped, %s: %s\n", argv[1], reason);
        return EXIT_SKIPPED;
    }
    text_format(settings, sizeof settings, "backend=%s", argv[1]);
    for (int i = 2; i < argc; i++) {
        if (strncmp(argv[i], "only=", 5) == 0)
            cmocka_set_test_filter(argv[i] + 5);
        else if (strncmp(argv[i], "skip=", 5) == 0)
            cmocka_set_skip_filter(argv[i] + 5);
        else
            text_format(settings + strlen(settings), sizeof settings - strlen(settings), " %s", argv[i]);
    }
    return harness_run(tests, count);
}
