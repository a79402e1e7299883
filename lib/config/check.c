/* Settings that contradict one another. Each message names both keys. */
#include "config/config.h"

#include "base/text.h"
#include "config/key.h"
#include "config/schema.h"

#include <string.h>

static Status check_backend(const Config *config, Error *error) {
    const char *backend = backend_name(config->backend);
    const bool on_host = config->backend >= BACKEND_AVX512;
    if (!config->enabled && !on_host && config->backend != BACKEND_AUTO)
        return FAIL(error, LAMINA_BAD_INPUT, "enabled is false, but backend %s needs a GPU; drop one of the two",
                    backend);
    if (!config->enabled && !config->allow_cpu_fallback)
        return FAIL(
            error, LAMINA_BAD_INPUT,
            "enabled is false and so is allow_cpu_fallback, which leaves nothing to run on; drop one of the two");
    if (on_host && !config->allow_cpu_fallback)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "allow_cpu_fallback is false, but backend %s runs on the CPU; drop one of the two", backend);
    if ((on_host || !config->enabled) && config->precision == PRECISION_MIXED)
        return FAIL(error, LAMINA_BAD_INPUT, "precision mixed is for GPUs, but %s; drop one of the two",
                    on_host ? "backend names the CPU" : "enabled is false");
    for (int32_t i = 0; on_host && i < config->device_ordinal.count; i++)
        if (config->device_ordinal.ordinal[i] != 0)
            return FAIL(error, LAMINA_BAD_INPUT,
                        "device_ordinal names GPU %d, but backend %s runs on the CPU; drop one of the two",
                        config->device_ordinal.ordinal[i], backend);
    return LAMINA_OK;
}

static Status check_selection(const Config *config, Error *error) {
    const DeviceSelection selection = config->device_selection;
    const bool has_ordinal = config->device_ordinal.count > 0;
    if (has_ordinal && selection != SELECT_AUTO && selection != SELECT_ORDINAL)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "device_ordinal names the GPU, but device_selection %s would choose it; drop one of the two",
                    device_selection_name(selection));
    if (!has_ordinal && selection == SELECT_ORDINAL)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "device_selection is ordinal, but device_ordinal is unset; give it a GPU's number");
    return LAMINA_OK;
}

static Status check_memory(const Config *config, Error *error) {
    if (config->memory_strategy == MEMORY_STREAMING && !config->layer_streaming)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "memory_strategy is streaming, but layer_streaming is false; drop one of the two");
    if (config->memory_strategy == MEMORY_UNIFIED && config->pinned_host_bytes == 0)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "memory_strategy unified reads the matrix from pinned memory, but pinned_host_bytes is 0; drop one "
                    "of the two");
    return LAMINA_OK;
}

/* The first type that has this setting, or this child. */
static const OpSchema *owner_of(const char *key, const char *child) {
    size_t index = 0;
    while (registry_schema(index + 1) != NULL && !schema_has_setting(registry_schema(index), key) &&
           schema_slot(registry_schema(index), child) == NULL)
        index++;
    return registry_schema(index);
}

static bool method_takes_pc(const OpSpec *node) {
    const unsigned method = schema_method_properties(node);
    return !spec_has(node, "pc") || !spec_has(node, "method") ||
           ((method & PROPERTY_TAKES_NO_PC) == 0 && (schema_of_pc(node)->roles & ROLE_PC) != 0 &&
            ((method & PROPERTY_NEEDS_DIAGONAL) == 0 || (schema_pc_properties(node) & PROPERTY_DIAGONAL) != 0));
}

/* In the messages, `path` leads to the node. */
static Status check_pair(const OpSpec *node, const char *path, Error *error) {
    const unsigned method = schema_method_properties(node), pc = schema_pc_properties(node);
    const SpecValue method_name = spec_get(node, "method"), pc_name = spec_get(node, "pc");
    if (!method_takes_pc(node))
        return FAIL(error, LAMINA_BAD_INPUT, "%smethod %s does not take %spc %s; drop one of the two", path,
                    method_name.text, path, pc_name.text);
    if ((method & PROPERTY_NEEDS_SYMMETRY) != 0 && (pc & PROPERTY_NONSYMMETRIC) != 0)
        return FAIL(
            error, LAMINA_BAD_INPUT,
            "%smethod %s needs a symmetric preconditioner, and with its settings %spc %s is not; drop one of the two",
            path, method_name.text, path, pc_name.text);
    return LAMINA_OK;
}

/* The name of the child that a key leads into, or an empty one. */
static SpecValue child_in(const char *key) {
    const char *dot = key_is_nested(key) ? strchr(key + strlen("pc."), '.') : NULL;
    SpecValue child = {""};
    if (dot != NULL)
        text_format(child.text, sizeof child.text, "%.*s", (int)((size_t)(dot - key) - strlen("pc.")),
                    key + strlen("pc."));
    return child;
}

/* At the top, `auto` may come to use any setting that is not under `pc`. */
static Status check_ownership(const OpSpec *node, const char *path, const char *key, Error *error) {
    const SpecValue child = child_in(key);
    const OpSchema *pc = schema_of_pc(node);
    if (strcmp(key, "method") == 0 || strcmp(key, "pc") == 0 || schema_has_setting(schema_of_method(node), key) ||
        schema_has_setting(pc, key) || schema_slot(pc, child.text) != NULL ||
        (*path == '\0' && strchr(key, '.') == NULL))
        return LAMINA_OK;
    const OpSchema *owner = owner_of(key, child.text);
    const char *role = (owner->roles & ROLE_PC) != 0 ? "pc" : "method";
    const SpecValue named = spec_get(node, role);
    if (named.text[0] == '\0')
        return FAIL(error, LAMINA_BAD_INPUT, "%s%s is for a %s such as %s, but %s%s is %s; set it", path, key, role,
                    owner->name, path, role, *path == '\0' ? "auto" : "none");
    return FAIL(error, LAMINA_BAD_INPUT, "%s%s is for a %s such as %s, but %s%s is %s; drop one of the two", path, key,
                role, owner->name, path, role, named.text);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static Status check_node(const OpSpec *node, const char *path, unsigned roles, Error *error) {
    const OpSchema *pc = schema_of_pc(node);
    if (pc != NULL && (pc->roles & (spec_has(node, "method") ? ROLE_PC : roles)) == 0)
        return FAIL(error, LAMINA_BAD_INPUT, "%spc %s serves only as multigrid's coarse solver, without a method", path,
                    pc->name);
    TRY(check_pair(node, path, error));
    SpecEntry entry;
    SpecValue last = {""};
    for (size_t place = 0; spec_next(node, &place, &entry);) {
        const SpecValue name = child_in(entry.key);
        TRY(check_ownership(node, path, entry.key, error));
        if (name.text[0] == '\0' || strcmp(name.text, last.text) == 0)
            continue;
        const OpSpec child = schema_child(node, name.text);
        char below[KEY_SIZE];
        text_format(below, sizeof below, "%spc.%s.", path, name.text);
        const OpSpec given = spec_child(node, name.text);
        if (!spec_has(&given, "pc") && !method_takes_pc(&child))
            return FAIL(error, LAMINA_BAD_INPUT, "%smethod %s does not take the default, %spc %s; name another", below,
                        spec_get(&child, "method").text, below, spec_get(&child, "pc").text);
        TRY(check_node(&child, below, ROLE_PC | schema_slot(pc, name.text)->more_roles, error));
        last = name;
    }
    return LAMINA_OK;
}

static Status check_tree(const Config *config, Error *error) {
    const SpecValue method = spec_get(&config->tree, "method");
    if (config->petsc_options[0] != '\0' && !schema_tree_has(&config->tree, PROPERTY_TAKES_PETSC_OPTIONS))
        return FAIL(error, LAMINA_BAD_INPUT,
                    "petsc_options, or the words after --, are for method petsc, but method is %s; add --method petsc",
                    method.text[0] != '\0' ? method.text : "auto");
    return check_node(&config->tree, "", ROLE_PC, error);
}

Status config_check(const Config *config, Error *error) {
    TRY(check_tree(config, error));
    TRY(check_backend(config, error));
    TRY(check_selection(config, error));
    return check_memory(config, error);
}
