#include "config/schema.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const OpSchema *schema_find(const char *name, unsigned roles) {
    for (size_t i = 0; registry_schema(i) != NULL; i++)
        if ((registry_schema(i)->roles & roles) != 0 && strcasecmp(registry_schema(i)->name, name) == 0)
            return registry_schema(i);
    return NULL;
}

const OpSchema *schema_of_method(const OpSpec *node) {
    return schema_find(spec_get(node, "method").text, ROLE_METHOD);
}

const OpSchema *schema_of_pc(const OpSpec *node) {
    return schema_find(spec_get(node, "pc").text, ROLE_PC | ROLE_COARSE);
}

static bool is_child_number(const char *name) {
    char *end = NULL;
    const bool is_plain = name[0] >= '0' && name[0] <= '9' && (name[0] != '0' || name[1] == '\0');
    return is_plain && strtol(name, &end, 10) < MAX_NUMBERED_CHILDREN && *end == '\0';
}

const ChildSlot *schema_slot(const OpSchema *schema, const char *name) {
    for (const ChildSlot *slot = schema != NULL ? schema->children : NULL; slot != NULL && slot->name != NULL; slot++)
        if (strcmp(slot->name, is_child_number(name) ? "0" : name) == 0)
            return slot;
    return NULL;
}

unsigned schema_method_properties(const OpSpec *node) {
    const OpSchema *method = schema_of_method(node);
    return method != NULL ? method->properties : 0;
}

OpSpec schema_child(const OpSpec *node, const char *name) {
    OpSpec child = spec_child(node, name);
    const ChildSlot *slot = schema_slot(schema_of_pc(node), name);
    if (slot != NULL && !spec_has(&child, "pc") && (schema_method_properties(&child) & PROPERTY_TAKES_NO_PC) == 0)
        (void)spec_set(&child, "pc", slot->initial);
    return child;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static unsigned properties_of_child(const OpSpec *node, const char *name) {
    const OpSpec child = schema_child(node, name);
    return (schema_method_properties(&child) | schema_pc_properties(&child)) & PROPERTIES_OF_TREES;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
unsigned schema_pc_properties(const OpSpec *node) {
    const OpSchema *pc = schema_of_pc(node);
    if (pc == NULL)
        return 0;
    unsigned properties = pc->properties | (pc->properties_of != NULL ? pc->properties_of(node) : 0);
    for (const ChildSlot *slot = pc->children; slot != NULL && slot->name != NULL; slot++) {
        properties |= properties_of_child(node, slot->name);
        for (int64_t number = 1; is_child_number(slot->name) && number < MAX_NUMBERED_CHILDREN; number++)
            properties |= properties_of_child(node, text_count(number).text);
    }
    return properties;
}

bool schema_has_setting(const OpSchema *schema, const char *key) {
    for (const Setting *const *row = schema != NULL ? schema->settings : NULL; row != NULL && *row != NULL; row++)
        if (strcmp((*row)->key, key) == 0)
            return true;
    return false;
}

void schema_prune(OpSpec *node) {
    const OpSchema *method = schema_of_method(node), *pc = schema_of_pc(node);
    const OpSpec all = *node;
    SpecEntry entry;
    for (size_t place = 0; spec_next(&all, &place, &entry);)
        if (strncmp(entry.key, "pc", strlen("pc")) != 0 && strcmp(entry.key, "method") != 0 &&
            !schema_has_setting(method, entry.key) && !schema_has_setting(pc, entry.key))
            (void)spec_set(node, entry.key, "");
}

void schema_list_names(unsigned roles, char *text, size_t size) {
    for (size_t i = 0; registry_schema(i) != NULL; i++) {
        const size_t used = strlen(text);
        if ((registry_schema(i)->roles & roles) != 0)
            text_format(text + used, size - used, "%s%s", used > 0 ? "|" : "", registry_schema(i)->name);
    }
}
