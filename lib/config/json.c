/* The settings as JSON: a dotted key is a member of a nested object. */
#include "config/key.h"
#include "config/members.h"
#include "config/settings.h"

static json_t *value_of(const Config *config, const Setting *setting) {
    if (setting->size > 0)
        return setting->type->to_json(setting, (const char *)config + setting->offset);
    const SpecField field = setting_in(&config->tree, setting);
    return setting->type->to_json(setting, &field);
}

/* Only what has been set. */
static bool insert_nested(json_t *object, const Config *config) {
    SpecEntry entry;
    bool whole = true;
    for (size_t place = 0; whole && spec_next(&config->tree, &place, &entry);) {
        Setting setting = *key_match(entry.key).setting;
        setting.key = entry.key;
        whole = !key_is_nested(entry.key) || members_insert(object, entry.key, value_of(config, &setting));
    }
    return whole;
}

char *config_to_json(const Config *config, bool basic) {
    json_t *object = json_object();
    bool whole = true;
    for (size_t i = 0; whole && setting_at(i) != NULL; i++) {
        const Setting *setting = setting_at(i);
        if (basic ? setting->basic : !setting->detail && !key_is_nested(setting->key))
            whole = members_insert(object, setting->key, value_of(config, setting));
    }
    char *text = whole && (basic || insert_nested(object, config)) ? dump_shortest(object, JSON_INDENT(2)) : NULL;
    json_decref(object);
    return text;
}
