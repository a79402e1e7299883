/* Settings from the defaults, text and the environment, and their agreement between ranks. */
#include "config/configure.h"

#include "base/text.h"
#include "config/settings.h"

#include <string.h>
#include <unistd.h>

static const char variable_prefix[] = "LAMINA_";

Status setting_apply(Config *config, const Setting *setting, const char *text, Error *error) {
    return setting->type->parse(setting, text, (char *)config + setting->offset, error);
}

Config config_defaults(void) {
    Config config = {0};
    Error unused;
    for (size_t i = 0; setting_at(i) != NULL; i++)
        (void)setting_apply(&config, setting_at(i), setting_at(i)->initial, &unused);
    return config;
}

static bool setting_equal(const Setting *setting, const Config *one, const Config *other) {
    return memcmp((const char *)one + setting->offset, (const char *)other + setting->offset, setting->size) == 0;
}

bool config_equal(const Config *one, const Config *other) {
    for (size_t i = 0; setting_at(i) != NULL; i++)
        if (!setting_equal(setting_at(i), one, other))
            return false;
    return true;
}

Status setting_refuse_unknown(const char *name, Error *error) {
    size_t edits = 0;
    return FAIL(error, LAMINA_BAD_INPUT, "there is no setting \"%.200s\"; the nearest is %s", name,
                setting_nearest(name, &edits)->key);
}

Status config_set(Config *config, const char *key, const char *text, Error *error) {
    size_t edits = 0;
    const Setting *setting = setting_nearest(key, &edits);
    return edits == 0 ? setting_apply(config, setting, text, error) : setting_refuse_unknown(key, error);
}

static bool names_label(const char *variable) {
    return strstr(variable, "DISPATCH_") == variable;
}

/* Clusters define variables such as LAMINA_ROOT for their own use, so an unknown name is an error only where it is a
 * slip of the hand: at most one edit in five letters away from a key, or an unknown label under DISPATCH. */
static Status apply_variable(Config *config, const char *name, const char *text, Error *error) {
    enum { LETTERS_PER_SLIP = 5 };
    size_t edits = 0;
    (void)setting_nearest(name, &edits);
    const bool foreign = edits * LETTERS_PER_SLIP > strlen(name) && !names_label(name);
    Error cause;
    if (foreign || config_set(config, name, text, &cause) == LAMINA_OK)
        return LAMINA_OK;
    return FAIL(error, LAMINA_BAD_INPUT, "%s%s: %s", variable_prefix, name, cause.message);
}

static Status apply_variables(Config *config, bool labels, Error *error) {
    const size_t prefix_length = strlen(variable_prefix);
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        const char *equals = strchr(*entry, '=');
        if (strncmp(*entry, variable_prefix, prefix_length) != 0 || equals == NULL || equals[1] == '\0')
            continue;
        const char *start = *entry + prefix_length;
        char name[KEY_SIZE];
        text_format(name, sizeof name, "%.*s", (int)(equals - start), start);
        if (names_label(name) == labels)
            TRY(apply_variable(config, name, equals + 1, error));
    }
    return LAMINA_OK;
}

/* Variables have no order, so one for a label always wins over LAMINA_DISPATCH. */
Status config_read_environment(Config *config, Error *error) {
    Config changed = *config;
    TRY(apply_variables(&changed, false, error));
    TRY(apply_variables(&changed, true, error));
    *config = changed;
    return LAMINA_OK;
}

static Status compare_with_first(Job *job, const Config *own, const Config *first) {
    for (size_t i = 0; setting_at(i) != NULL; i++) {
        const Setting *setting = setting_at(i);
        if (setting->shared && !setting_equal(setting, own, first))
            return FAIL(&job->error, LAMINA_BAD_INPUT,
                        "%s differs between rank 0 and rank %d; give every rank the same value (a flag reaches all "
                        "hosts, a variable may not)",
                        setting->key, job->rank);
    }
    return config_check(own, &job->error);
}

Status config_agree(Job *job, const Config *config) {
    Config first = *config;
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, job->comm);
    return job_agree(job, compare_with_first(job, config, &first));
}
