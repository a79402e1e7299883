/* Later wins: preset, file, LAMINA_* variables, option. */
#include "settings.h"

#include "call.h"

#include <lamina/files.h>
#include <lamina/tools.h>

#include <string.h>
#include <strings.h>

enum { VALUE_SIZE = 4096 };

/* Ranks may differ in their variables and options, so one alone may fail. */
static PetscErrorCode check(lamina_status status, const char *source, const lamina_error *error) {
    PetscCheck(status == LAMINA_OK, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "%s: %s", source, error->message);
    return 0;
}

static PetscErrorCode is_named(const lamina_config *config, const char *key, bool *named) {
    lamina_config *by_default = lamina_config_copy(config);
    PetscCheck(by_default != NULL, PETSC_COMM_SELF, PETSC_ERR_MEM, "Lamina: out of memory");
    *named = lamina_config_set(by_default, key, "auto", NULL) != LAMINA_OK || !lamina_config_equal(by_default, config);
    lamina_config_destroy(by_default);
    return 0;
}

static PetscErrorCode note_choices(Settings *settings) {
    PetscCall(is_named(settings->config, "rtol", &settings->has_rtol));
    PetscCall(is_named(settings->config, "pc", &settings->has_pc));
    lamina_config_tolerances(settings->config, &settings->rtol, &settings->atol, &settings->max_iterations);
    return 0;
}

static PetscErrorCode read_environment(Settings *settings) {
    lamina_error error;
    return check(lamina_config_read_environment(settings->config, &error), "Lamina", &error);
}

PetscErrorCode settings_create(PC pc, Settings *settings) {
    *settings = (Settings){.config = lamina_config_create()};
    PetscCheck(settings->config != NULL, PetscObjectComm((PetscObject)pc), PETSC_ERR_MEM, "Lamina: out of memory");
    PetscCall(read_environment(settings));
    return note_choices(settings);
}

static PetscErrorCode read_setting(OptionItems PetscOptionsObject, const lamina_setting_info *info,
                                   Settings *settings) {
    char option[2 * LAMINA_NAME_SIZE], value[VALUE_SIZE] = "";
    PetscBool is_set = PETSC_FALSE;
    PetscCall(PetscSNPrintf(option, sizeof option, "-pc_lamina_%s", info->key));
    for (char *dot = strchr(option, '.'); dot != NULL; dot = strchr(dot, '.'))
        *dot = '_';
    if (info->detail) /* which -help leaves out */
        PetscCall(PetscOptionsGetString(PetscOptionsObject->options, PetscOptionsObject->prefix, option, value,
                                        sizeof value, &is_set));
    else
        PetscCall(PetscOptionsString(option, info->help, info->values, info->initial, value, sizeof value, &is_set));
    if (!is_set)
        return 0;
    const bool is_bare_switch = value[0] == '\0' && strstr(info->values, "true") != NULL;
    lamina_error error;
    return check(lamina_config_set(settings->config, info->key, is_bare_switch ? "true" : value, &error), option,
                 &error);
}

/* `option` has the PC's prefix, and `key` is its end. */
static PetscErrorCode read_nested(PetscOptions database, const char *option, const char *key, Settings *settings) {
    char value[VALUE_SIZE] = "";
    PetscBool is_set = PETSC_FALSE;
    lamina_error error;
    PetscCall(PetscOptionsGetString(database, NULL, option, value, sizeof value, &is_set));
    return is_set ? check(lamina_config_set(settings->config, key, value, &error), option, &error) : 0;
}

/* Nested settings have no list, so each option under -pc_lamina_pc_ goes to the library, which checks it. */
static PetscErrorCode read_all_nested(OptionItems PetscOptionsObject, Settings *settings) {
    const char *prefix = PetscOptionsObject->prefix;
    char start[VALUE_SIZE];
    char *all = NULL;
    PetscErrorCode read = 0;
    PetscCall(PetscSNPrintf(start, sizeof start, "-%spc_lamina_pc_", prefix != NULL ? prefix : ""));
    PetscCall(PetscOptionsGetAll(PetscOptionsObject->options, &all));
    for (char *rest = all; rest != NULL && read == 0;) {
        const char *word = strsep(&rest, " ");
        if (strncasecmp(word, start, strlen(start)) == 0)
            read = read_nested(PetscOptionsObject->options, word, word + strlen(start) - strlen("pc_"), settings);
    }
    PetscCall(PetscFree(all));
    return read;
}

PetscErrorCode settings_read(PC pc, OptionItems PetscOptionsObject, lamina_context *context, Settings *settings) {
    char value[VALUE_SIZE] = "";
    PetscBool has_preset = PETSC_FALSE, has_file = PETSC_FALSE;
    lamina_error error;
    PetscCall(PetscOptionsString("-pc_lamina_preset", "start from a preset", LAMINA_PRESETS, "", value, sizeof value,
                                 &has_preset));
    if (has_preset)
        PetscCall(check(lamina_config_preset(settings->config, value, &error), "-pc_lamina_preset", &error));
    PetscCall(PetscOptionsString("-pc_lamina_config", "read settings from a JSON file", "FILE", "", value, sizeof value,
                                 &has_file));
    CALL_LAMINA(pc, context, lamina_config_load(context, settings->config, has_file ? value : NULL));
    PetscCall(read_environment(settings));
    PetscBool is_linear = settings->is_linear ? PETSC_TRUE : PETSC_FALSE;
    PetscCall(PetscOptionsBool("-pc_lamina_linear", "apply Lamina's preconditioner once, in place of a solve", NULL,
                               is_linear, &is_linear, NULL));
    settings->is_linear = is_linear;
    lamina_setting_info info;
    for (size_t index = 0; lamina_setting_describe(index, &info); index++)
        PetscCall(read_setting(PetscOptionsObject, &info, settings));
    PetscCall(read_all_nested(PetscOptionsObject, settings));
    return note_choices(settings);
}
