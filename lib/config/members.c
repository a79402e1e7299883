/* A value's type is checked here, and its range by the parser that flags use. */
#include "config/members.h"

#include "base/text.h"
#include "config/key.h"
#include "config/settings.h"

#include <stdlib.h>
#include <string.h>

static const char *type_in_words(const json_t *value) {
    static const char *const words[] = {[JSON_OBJECT] = "an object",
                                        [JSON_ARRAY] = "a list",
                                        [JSON_STRING] = "a string in quotes",
                                        [JSON_INTEGER] = "a number",
                                        [JSON_REAL] = "a number with a point or an exponent",
                                        [JSON_TRUE] = "true",
                                        [JSON_FALSE] = "false",
                                        [JSON_NULL] = "null"};
    return words[json_typeof(value)];
}

static Status read_value(Config *config, const char *key, const json_t *value, Error *error) {
    const KeyMatch match = key_match(key);
    const SettingType *type = match.setting->type;
    if (strcmp(match.key, key) != 0)
        return key_refuse(key, error);
    if ((type->json_types & JSON_BIT(json_typeof(value))) == 0)
        return FAIL(error, LAMINA_BAD_INPUT, "%s must be %s, not %s", key, type->in_json, type_in_words(value));
    if (json_is_string(value))
        return config_set(config, key, json_string_value(value), error);
    if (json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0))
        return config_set(config, key, "unset", error);
    /* Without its brackets, a list is what a user would type. */
    char *text = dump_shortest(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_EMBED);
    if (text == NULL)
        return FAIL(error, LAMINA_UNAVAILABLE, "out of memory");
    const Status status = config_set(config, key, text, error);
    free(text);
    return status;
}

static bool names_pc(const char *key) {
    const char *dot = strrchr(key, '.');
    return strcmp(dot != NULL ? dot + 1 : key, "pc") == 0;
}

/* In the tree a child is an object, and a preconditioner is a name or an object. */
static bool is_group(const char *key, const json_t *value) {
    const size_t length = strlen(key);
    if (strcmp(key, "pc") == 0 || key_is_nested(key)) {
        char pc[KEY_SIZE + sizeof ".pc"];
        text_format(pc, sizeof pc, "%s%s", key, names_pc(key) ? "" : ".pc");
        return json_is_object(value) && strcmp(key_match(pc).key, pc) == 0;
    }
    for (size_t i = 0; setting_at(i) != NULL; i++)
        if (strncmp(setting_at(i)->key, key, length) == 0 && setting_at(i)->key[length] == '.')
            return true;
    return false;
}

/* A file has one spelling for each key, so that the parser's check for duplicates finds them all. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than a key is long
Status members_read(Config *config, const char *group, json_t *value, Error *error) {
    if (!json_is_object(value))
        return FAIL(error, LAMINA_BAD_INPUT, "%s must be an object in braces, not %s",
                    *group != '\0' ? group : "the settings", type_in_words(value));
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach(value, name, member) {
        char key[KEY_SIZE];
        text_format(key, sizeof key, "%s%s%s", group, *group != '\0' ? "." : "", name);
        if (strchr(name, '.') != NULL)
            return FAIL(error, LAMINA_BAD_INPUT, "\"%s\" has a dot; in JSON, put the part after it in a nested object",
                        key);
        if (strcmp(name, "type") == 0 && names_pc(group))
            TRY(read_value(config, group, member, error));
        else
            TRY(is_group(key, member) ? members_read(config, key, member, error)
                                      : read_value(config, key, member, error));
    }
    return LAMINA_OK;
}

bool members_insert(json_t *object, const char *key, json_t *value) {
    for (const char *dot = strchr(key, '.'); dot != NULL; dot = strchr(key, '.')) {
        const size_t length = (size_t)(dot - key);
        json_t *member = json_object_getn(object, key, length);
        if (!json_is_object(member))
            (void)json_object_setn_new(object, key, length, json_pack("{sO*}", "type", member));
        object = json_object_getn(object, key, length);
        key = dot + 1;
    }
    return json_object_set_new(object, key, value) == 0;
}
