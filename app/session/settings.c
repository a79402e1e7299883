#include "session/settings.h"

#include <stdlib.h>

static lamina_status start_from_preset(Session *session, lamina_error *error) {
    const char *preset = session->options->given[FLAG_PRESET];
    session->config = lamina_config_create();
    if (session->config == NULL)
        return LAMINA_UNAVAILABLE;
    return preset != NULL ? lamina_config_preset(session->config, preset, error) : LAMINA_OK;
}

static lamina_status override(Session *session, lamina_error *error) {
    const Options *options = session->options;
    TRY(lamina_config_read_environment(session->config, error));
    for (size_t i = 0; i < options->setting_count; i++)
        TRY(lamina_config_set(session->config, options->settings[i].key, options->settings[i].value, error));
    TRY(lamina_config_check(session->config, error));
    char *text = lamina_config_to_json(session->config);
    session->settings = json_loads(text, 0, NULL);
    free(text);
    return session->settings != NULL ? LAMINA_OK : LAMINA_UNAVAILABLE;
}

/* A fault in the file begins with its name. These begin with the program's. */
static lamina_status on_every_rank(Session *session, lamina_status (*step)(Session *, lamina_error *)) {
    lamina_error error = {"out of memory"};
    const lamina_status status = step(session, &error);
    const char *prefix = status == LAMINA_BAD_INPUT ? "lamina: " : "";
    return lamina_context_agree(session->context, status, format_line("%s%s", prefix, error.message).text);
}

lamina_status settings_read(Session *session) {
    TRY(on_every_rank(session, start_from_preset));
    TRY(lamina_config_load(session->context, session->config, session->options->given[FLAG_CONFIG]));
    return on_every_rank(session, override);
}
