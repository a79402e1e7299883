#include "session/entries.h"

#include "session/flags.h"

#include <string.h>

const char nested_settings_help[] =
    "A preconditioner's children are solvers, with flags under --pc.CHILD. to any depth, as in\n"
    "--pc fieldsplit --pc.0.method cg --pc.0.pc amg --pc.0.pc.cycle w, or LAMINA_PC_0_PC_CYCLE.\n"
    "A child takes these, and the settings of its own method and preconditioner.\n";

static void write_setting(FILE *out, EntryWriter write, const char *prefix, const lamina_setting_info *info) {
    write(out, format_line("--%s%s", prefix, flag_of_setting(info->key).text).text, info->values,
          info->initial[0] != '\0' ? format_line("%s [%s]", info->help, info->initial).text : info->help);
}

void entries_of_settings(FILE *out, EntryWriter write) {
    lamina_setting_info info;
    for (size_t i = 0; lamina_setting_describe(i, &info); i++)
        if (!info.detail)
            write_setting(out, write, "", &info);
}

void entry_of_setting(FILE *out, EntryWriter write, const char *key) {
    lamina_setting_info info;
    for (size_t i = 0; lamina_setting_describe(i, &info); i++)
        if (strcmp(info.key, key) == 0)
            write_setting(out, write, "", &info);
}

static bool is_also_at_top(const lamina_setting_info *nested) {
    lamina_setting_info info;
    for (size_t i = 0; lamina_setting_describe(i, &info); i++)
        if (strcmp(info.key, nested->key) == 0)
            return strcmp(info.help, nested->help) == 0;
    return false;
}

void entries_of_children(FILE *out, EntryWriter write) {
    lamina_setting_info info;
    for (size_t i = 0; lamina_setting_describe_nested(i, &info); i++)
        if (!is_also_at_top(&info))
            write_setting(out, write, "pc.CHILD.", &info);
    lamina_child_info child;
    for (size_t i = 0; lamina_child_describe(i, &child); i++) {
        const Line which = child.count > 0 ? format_line(", which has up to %d, by number", child.count) : (Line){""};
        write(out, format_line("--pc.%s.pc", child.name).text, "NAME",
              format_line("a child of %s%s [%s]", child.parent, which.text, child.initial).text);
    }
}
