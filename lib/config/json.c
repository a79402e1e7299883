/* The settings as JSON: a dotted key is a member of a nested object. */
#include "config/configure.h"
#include "config/settings.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

bool nested_insert(json_t *object, const char *key, json_t *value) {
    for (const char *dot = strchr(key, '.'); dot != NULL; dot = strchr(key, '.')) {
        const size_t length = (size_t)(dot - key);
        if (json_object_getn(object, key, length) == NULL)
            (void)json_object_setn_new(object, key, length, json_object());
        object = json_object_getn(object, key, length);
        key = dot + 1;
    }
    return json_object_set_new(object, key, value) == 0;
}

char *dump_shortest(const json_t *value, size_t flags) {
    size_t digits = DBL_DIG;
    for (; digits < DBL_DECIMAL_DIG; digits++) {
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
        json_t *again = json_loads(text, JSON_DECODE_ANY, NULL);
        const bool exact = json_equal(value, again);
        json_decref(again);
        free(text);
        if (exact)
            break;
    }
    return json_dumps(value, flags | JSON_REAL_PRECISION(digits));
}

char *config_to_json(const Config *config, bool basic) {
    json_t *object = json_object();
    bool whole = true;
    for (size_t i = 0; whole && setting_at(i) != NULL; i++) {
        const Setting *setting = setting_at(i);
        if (basic ? setting->basic : !setting->detail)
            whole = nested_insert(object, setting->key,
                                  setting->type->to_json(setting, (const char *)config + setting->offset));
    }
    char *text = whole ? dump_shortest(object, JSON_INDENT(2)) : NULL;
    json_decref(object);
    return text;
}
