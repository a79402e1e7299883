/* The setting `dispatch` as a whole: a JSON object over the table's rows for each label. */
#include "config/members.h"
#include "config/settings.h"

#include <string.h>

static Status parse_dispatch(const Setting *setting, const char *text, void *field, Error *error) {
    json_error_t fault;
    json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    if (object == NULL)
        return FAIL(error, LAMINA_BAD_INPUT, "%s must be JSON such as {\"spmv\": {\"work_groups\": 100}}: %s",
                    setting->key, fault.text);
    Config changed = {0};
    memcpy(changed.dispatch, field, sizeof changed.dispatch);
    const Status status = members_read(&changed, setting->key, object, error);
    json_decref(object);
    if (status == LAMINA_OK)
        memcpy(field, changed.dispatch, sizeof changed.dispatch);
    return status;
}

/* Only what is overridden. */
static json_t *dispatch_to_json(const Setting *setting, const void *field) {
    json_t *object = json_object();
    for (size_t i = 0; setting_at(i) != NULL; i++) {
        const Setting *part = setting_at(i);
        const int64_t value =
            part->detail ? *(const int64_t *)((const char *)field + (part->offset - setting->offset)) : 0;
        if (value != 0 && !members_insert(object, strchr(part->key, '.') + 1, json_integer(value))) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

/* In a file it is a group like any other, so it takes no JSON type of its own. */
const SettingType dispatch_type = {parse_dispatch, dispatch_to_json, 0, NULL};
