#include "config/key.h"

#include "base/integer.h"
#include "base/macros.h"
#include "base/text.h"
#include "config/schema.h"
#include "config/settings.h"
#include "config/spelling.h"

#include <stdlib.h>
#include <string.h>

/* A nested name without its parent, such as "graphs", is one edit away. */
static size_t edits_to_setting(const char *name, const Setting *setting) {
    const char *dot = strrchr(setting->key, '.');
    const size_t whole = spelling_edits(name, setting->key);
    const size_t last = dot != NULL ? spelling_edits(name, dot + 1) + 1 : whole;
    return last < whole ? last : whole;
}

static KeyMatch nearest_of(const char *name, const Setting *(*row_at)(size_t)) {
    KeyMatch nearest = {.setting = row_at(0), .edits = SIZE_MAX};
    for (size_t i = 0; nearest.edits > 0 && row_at(i) != NULL; i++)
        nearest = spelling_matches(name, row_at(i)->key) ? (KeyMatch){.setting = row_at(i)} : nearest;
    for (size_t i = 0; nearest.edits > 0 && row_at(i) != NULL; i++) {
        const size_t edits = edits_to_setting(name, row_at(i));
        if (edits < nearest.edits)
            nearest = (KeyMatch){.setting = row_at(i), .edits = edits};
    }
    text_format(nearest.key, sizeof nearest.key, "%s", nearest.setting->key);
    return nearest;
}

/* The name of a child that is at most two edits away from `word`, or an empty one. */
static SpecValue nearest_child(const char *word, size_t *edits) {
    SpecValue child = {""};
    *edits = 3;
    if (word[0] != '\0' && word[strspn(word, "0123456789")] == '\0') { /* too high, or with a leading zero */
        text_format(child.text, sizeof child.text, "%d",
                    (int)smaller(strtol(word, NULL, 10), MAX_NUMBERED_CHILDREN - 1));
        *edits = 1;
    }
    for (size_t i = 0; registry_schema(i) != NULL; i++) {
        const OpSchema *schema = registry_schema(i);
        if (schema_slot(schema, word) != NULL) {
            text_format(child.text, sizeof child.text, "%s", word);
            *edits = 0;
        }
        for (const ChildSlot *slot = schema->children; slot != NULL && slot->name != NULL; slot++) {
            if (strlen(slot->name) > 2 && strlen(word) > 2 && spelling_edits(word, slot->name) < *edits) {
                text_format(child.text, sizeof child.text, "%s", slot->name);
                *edits = spelling_edits(word, slot->name);
            }
        }
    }
    return child;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the name is long */
static KeyMatch match_in_node(const char *name, const Setting *(*row_at)(size_t)) {
    const KeyMatch own = nearest_of(name, row_at);
    if (own.edits == 0 || !spelling_begins(name, "pc."))
        return own;
    const char *start = name + strlen("pc."), *end = start + strcspn(start, "._-");
    char word[VALUE_SIZE];
    size_t edits = 0;
    text_format(word, sizeof word, "%.*s", (int)(end - start), start);
    const SpecValue child = nearest_child(word, &edits);
    if (child.text[0] == '\0')
        return own;
    const KeyMatch below = match_in_node(*end != '\0' ? end + 1 : "pc", nested_setting_at);
    KeyMatch match = {.setting = below.setting, .edits = edits + below.edits + (*end == '\0')};
    text_format(match.key, sizeof match.key, "pc.%s.%s", child.text, below.key);
    return match.edits <= own.edits || edits == 0 ? match : own;
}

KeyMatch key_match(const char *name) {
    return strlen(name) + 1 < KEY_SIZE ? match_in_node(name, setting_at) : nearest_of(name, setting_at);
}

bool key_is_nested(const char *key) {
    return strncmp(key, "pc.", strlen("pc.")) == 0;
}

const char *key_for_synonym(const char *name) {
    static const char *const synonyms[][2] = {{"preconditioner", "pc"},
                                              {"precond", "pc"},
                                              {"pc_type", "pc"},
                                              {"solver", "method"},
                                              {"ksp_type", "method"},
                                              {"tol", "rtol"},
                                              {"tolerance", "rtol"},
                                              {"ksp_rtol", "rtol"},
                                              {"maxiter", "max_iterations"},
                                              {"ksp_max_it", "max_iterations"},
                                              {"iterations", "max_iterations"},
                                              {"device", "backend"},
                                              {"gpu", "backend"}};
    enum { LETTERS_PER_SLIP = 7 };
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (spelling_edits(name, synonyms[i][0]) * LETTERS_PER_SLIP <= strlen(name))
            return synonyms[i][1];
    return NULL;
}

Status key_refuse(const char *name, Error *error) {
    const char *usual = key_for_synonym(name);
    return FAIL(error, LAMINA_BAD_INPUT, "there is no setting \"%.200s\"; the nearest is %s", name,
                usual != NULL ? usual : key_match(name).key);
}
