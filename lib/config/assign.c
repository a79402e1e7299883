/* Settings from the defaults, text and the environment, and their agreement between ranks. */
#include "base/text.h"
#include "config/key.h"
#include "config/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char variable_prefix[] = "LAMINA_";

static void *member_of(Config *config, const Setting *setting) {
    return (char *)config + setting->offset;
}

Config config_defaults(void) {
    Config config = {0};
    Error unused;
    for (size_t i = 0; setting_at(i) != NULL; i++)
        if (setting_at(i)->size > 0)
            (void)setting_at(i)->type->parse(setting_at(i), setting_at(i)->initial, member_of(&config, setting_at(i)),
                                             &unused);
    return config;
}

static bool setting_equal(const Setting *setting, const Config *one, const Config *other) {
    if (setting->size == 0)
        return spec_is(&one->tree, setting->key, spec_get(&other->tree, setting->key).text);
    return memcmp((const char *)one + setting->offset, (const char *)other + setting->offset, setting->size) == 0;
}

bool config_equal(const Config *one, const Config *other) {
    for (size_t i = 0; setting_at(i) != NULL; i++)
        if (!setting_equal(setting_at(i), one, other))
            return false;
    return spec_equal(&one->tree, &other->tree);
}

/* Equal values get one spelling. Returns false without memory. */
static bool spell(const Setting *setting, const SpecField *field, SpecValue *value) {
    json_t *json = setting->type->to_json(setting, field);
    char *number = json_is_number(json) ? dump_shortest(json, JSON_ENCODE_ANY) : NULL;
    const char *text = number != NULL ? number : json_string_value(json);
    if (text != NULL)
        text_format(value->text, sizeof value->text, "%s", text);
    const bool is_spelt = text != NULL;
    free(number);
    json_decref(json);
    return is_spelt;
}

/* The top node's own few settings do not count, so that the flags of whatever `auto` builds are accepted again. */
static size_t nested_bytes(const OpSpec *tree) {
    SpecEntry entry;
    size_t bytes = 0;
    for (size_t place = 0; spec_next(tree, &place, &entry);)
        bytes += key_is_nested(entry.key) ? strlen(entry.key) + strlen(entry.value.text) + strlen("= ") : 0;
    return bytes;
}

static Status set_in_tree(OpSpec *tree, const Setting *setting, const char *text, Error *error) {
    enum { MOST_BYTES = SPEC_SIZE - 124 }; /* leaves room for the top node */
    const SpecField initial = setting_in(&(OpSpec){""}, setting);
    SpecField field = {0};
    SpecValue value = {""};
    SpecValue by_default = {""};
    TRY(setting->type->parse(setting, text, &field, error));
    if (!spell(setting, &field, &value) || !spell(setting, &initial, &by_default))
        return FAIL(error, LAMINA_UNAVAILABLE, "out of memory");
    OpSpec changed = *tree;
    if (!spec_set(&changed, setting->key, strcmp(value.text, by_default.text) != 0 ? value.text : "") ||
        nested_bytes(&changed) > MOST_BYTES)
        return FAIL(error, LAMINA_BAD_INPUT, "%s does not fit: the nested settings may take %d bytes in all",
                    setting->key, MOST_BYTES);
    *tree = changed;
    return LAMINA_OK;
}

Status config_set(Config *config, const char *key, const char *text, Error *error) {
    const KeyMatch match = key_match(key);
    if (match.edits > 0)
        return key_refuse(key, error);
    Setting setting = *match.setting;
    setting.key = match.key;
    return setting.size > 0 ? setting.type->parse(&setting, text, member_of(config, &setting), error)
                            : set_in_tree(&config->tree, &setting, text, error);
}

static bool names_label(const char *variable) {
    return strstr(variable, "DISPATCH_") == variable;
}

/* Clusters define variables such as LAMINA_ROOT for their own use, so an unknown name is an error only where it is a
 * slip of the hand: at most one edit in five letters away from a key, or an unknown name under DISPATCH or PC. */
static Status apply_variable(Config *config, const char *name, const char *text, Error *error) {
    enum { LETTERS_PER_SLIP = 5 };
    const bool foreign =
        key_match(name).edits * LETTERS_PER_SLIP > strlen(name) && !names_label(name) && strstr(name, "PC_") != name;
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
    const char *key = spec_equal(&own->tree, &first->tree) ? NULL : "a nested setting";
    for (size_t i = 0; setting_at(i) != NULL; i++)
        if ((setting_at(i)->shared || setting_at(i)->size == 0) && !setting_equal(setting_at(i), own, first))
            key = setting_at(i)->key;
    if (key != NULL)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%s differs between rank 0 and rank %d; give every rank the same value (a flag reaches all "
                    "hosts, a variable may not)",
                    key, job->rank);
    return config_check(own, &job->error);
}

Status config_agree(Job *job, const Config *config) {
    Config first = *config;
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, job->comm);
    return job_agree(job, compare_with_first(job, config, &first));
}
