#include "config/spec.h"

#include "base/text.h"

#include <string.h>

bool spec_next(const OpSpec *spec, size_t *place, SpecEntry *entry) {
    const char *start = spec->text + *place;
    const size_t length = strcspn(start, " "), key = strcspn(start, "= ");
    if (key == length)
        return false;
    text_format(entry->key, sizeof entry->key, "%.*s", (int)key, start);
    text_format(entry->value.text, sizeof entry->value.text, "%.*s", (int)(length - key - 1), start + key + 1);
    *place += length + (start[length] == ' ');
    return true;
}

SpecValue spec_get(const OpSpec *spec, const char *key) {
    SpecEntry entry;
    for (size_t place = 0; spec_next(spec, &place, &entry);)
        if (strcmp(entry.key, key) == 0)
            return entry.value;
    return (SpecValue){""};
}

bool spec_is(const OpSpec *spec, const char *key, const char *value) {
    return strcmp(spec_get(spec, key).text, value) == 0;
}

bool spec_has(const OpSpec *spec, const char *key) {
    return !spec_is(spec, key, "");
}

bool spec_equal(const OpSpec *one, const OpSpec *other) {
    return strcmp(one->text, other->text) == 0;
}

static bool append(OpSpec *spec, const char *key, const char *value) {
    const size_t used = strlen(spec->text);
    if (used + strlen(key) + strlen(value) + 2 >= sizeof spec->text)
        return false;
    if (value[0] != '\0')
        text_format(spec->text + used, sizeof spec->text - used, "%s%s=%s", used > 0 ? " " : "", key, value);
    return true;
}

bool spec_set(OpSpec *spec, const char *key, const char *value) {
    OpSpec changed = {""};
    SpecEntry entry;
    bool fits = true;
    bool is_placed = false;
    for (size_t place = 0; spec_next(spec, &place, &entry);) {
        const int order = strcmp(entry.key, key);
        if (order >= 0 && !is_placed)
            fits = append(&changed, key, value) && fits;
        is_placed = order >= 0;
        if (order != 0)
            fits = append(&changed, entry.key, entry.value.text) && fits;
    }
    if (!fits || !(is_placed || append(&changed, key, value)))
        return false;
    *spec = changed;
    return true;
}

OpSpec spec_child(const OpSpec *node, const char *name) {
    OpSpec child = {""};
    SpecEntry entry;
    char prefix[KEY_SIZE];
    text_format(prefix, sizeof prefix, "pc.%s.", name);
    for (size_t place = 0; spec_next(node, &place, &entry);)
        if (strncmp(entry.key, prefix, strlen(prefix)) == 0)
            (void)append(&child, entry.key + strlen(prefix), entry.value.text);
    return child;
}

void spec_write_flags(const OpSpec *spec, char *text, size_t size) {
    SpecEntry entry;
    text[0] = '\0';
    for (size_t place = 0; spec_next(spec, &place, &entry);) {
        for (char *letter = strchr(entry.key, '_'); letter != NULL; letter = strchr(letter, '_'))
            *letter = '-';
        const size_t used = strlen(text);
        text_format(text + used, size - used, "%s--%s %s", used > 0 ? " " : "", entry.key, entry.value.text);
    }
}
