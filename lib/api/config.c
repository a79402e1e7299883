#include "api/objects.h"

#include "auto/candidates.h"
#include "config/key.h"
#include "config/settings.h"

#include <string.h>

lamina_config *lamina_config_create(void) {
    const Config defaults = config_defaults();
    return lamina_config_copy(&defaults);
}

lamina_config *lamina_config_copy(const lamina_config *config) {
    Config *copy = config != NULL ? malloc(sizeof *copy) : NULL;
    if (copy != NULL)
        *copy = *config;
    return copy;
}

void lamina_config_destroy(lamina_config *config) {
    free(config);
}

bool lamina_config_equal(const lamina_config *one, const lamina_config *other) {
    return one != NULL && other != NULL && config_equal(one, other);
}

void lamina_config_tolerances(const lamina_config *config, double *rtol, double *atol, int64_t *max_iterations) {
    const Config read = config != NULL ? *config : config_defaults();
    if (rtol != NULL)
        *rtol = config_rtol(&read);
    if (atol != NULL)
        *atol = read.atol;
    if (max_iterations != NULL)
        *max_iterations = read.max_iterations;
}

lamina_status lamina_config_preset(lamina_config *config, const char *name, lamina_error *error) {
    REQUIRE_LOCALLY(error, config != NULL && name != NULL);
    return config_preset(config, name, error);
}

lamina_status lamina_config_set(lamina_config *config, const char *key, const char *value, lamina_error *error) {
    REQUIRE_LOCALLY(error, config != NULL && key != NULL && value != NULL);
    return config_set(config, key, value, error);
}

lamina_status lamina_config_read_environment(lamina_config *config, lamina_error *error) {
    REQUIRE_LOCALLY(error, config != NULL);
    return config_read_environment(config, error);
}

lamina_status lamina_config_check(const lamina_config *config, lamina_error *error) {
    REQUIRE_LOCALLY(error, config != NULL);
    return config_check(config, error);
}

char *lamina_config_to_json(const lamina_config *config) {
    return config != NULL ? config_to_json(config, false) : NULL;
}

char *lamina_config_to_basic_json(const lamina_config *config) {
    return config != NULL ? config_to_json(config, true) : NULL;
}

lamina_status lamina_config_from_json(lamina_config *config, const char *json, lamina_error *error) {
    REQUIRE_LOCALLY(error, config != NULL && json != NULL);
    return config_from_json(config, "JSON", json, strlen(json), error);
}

lamina_status lamina_config_load(lamina_context *context, lamina_config *config, const char *path) {
    REQUIRE_OBJECT(context);
    REQUIRE_GIVEN(&context->job, config != NULL);
    return config_load(&context->job, config, path);
}

static bool describe(const Setting *setting, lamina_setting_info *info) {
    if (setting != NULL && info != NULL)
        *info = (lamina_setting_info){setting->key, setting->values, setting->initial, setting->help, setting->detail};
    return setting != NULL;
}

const char *lamina_setting_for_synonym(const char *name) {
    return name != NULL ? key_for_synonym(name) : NULL;
}

bool lamina_setting_describe(size_t index, lamina_setting_info *info) {
    return describe(setting_at(index), info);
}

bool lamina_setting_describe_nested(size_t index, lamina_setting_info *info) {
    return describe(nested_setting_at(index), info);
}

bool lamina_child_describe(size_t index, lamina_child_info *info) {
    for (size_t i = 0; registry_schema(i) != NULL; i++) {
        const OpSchema *parent = registry_schema(i);
        for (const ChildSlot *slot = parent->children; slot != NULL && slot->name != NULL; slot++) {
            if (index-- > 0)
                continue;
            if (info != NULL)
                *info = (lamina_child_info){parent->name, slot->name, slot->initial,
                                            strcmp(slot->name, "0") == 0 ? MAX_NUMBERED_CHILDREN : 0};
            return true;
        }
    }
    return false;
}

bool lamina_config_takes_hint(const lamina_config *config, lamina_hint hint) {
    const Config read = config != NULL ? *config : config_defaults();
    if (hint == LAMINA_HINT_GRADIENT)
        return chooses_pc(&read) || schema_tree_has(&read.tree, PROPERTY_TAKES_GRADIENT);
    return candidates_may_have(&read,
                               hint == LAMINA_HINT_FIELDS ? PROPERTY_TAKES_FIELDS : PROPERTY_TAKES_NEAR_NULLSPACE);
}
