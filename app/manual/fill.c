/* lamina_fill TEMPLATE OUT
 *
 * Copies a template, and puts a part made from the tables of commands, flags and settings in the place of each line
 * that holds the part's mark. */
#include "commands/list.h"
#include "session/entries.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The library does not list these, so a test checks them against the program's. */
static const char grid_models[] =
    "poisson7, poisson27, diffusion7, diffusion27, anisotropic, jumps, elasticity, convection, darcy";
static const char graph_models[] = "geometric, shuffled, powerlaw";

/* ---- The man page ---- */

/* Writes `text` so that roff prints it as it is, and leaves it fit to be copied into a shell. */
static void roff_text(FILE *out, const char *text) {
    static const char *const escapes[128] = {
        ['\\'] = "\\e",   ['-'] = "\\-",   ['^'] = "\\(ha", ['~'] = "\\(ti",
        ['\''] = "\\(aq", ['`'] = "\\(ga", ['|'] = "|\\:" /* a long list of choices may break there */};
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            (void)fputs("\\&", out);
        if (isascii(*at) && escapes[(int)*at] != NULL)
            (void)fputs(escapes[(int)*at], out);
        else
            (void)fputc(*at, out);
    }
}

/* A line of a bold term and its italic value, which may be NULL. */
static void roff_term(FILE *out, const char *term, const char *value) {
    (void)fputs("\\fB", out);
    roff_text(out, term);
    if (value != NULL) {
        (void)fputs(" \\fI", out);
        roff_text(out, value);
    }
    (void)fputs("\\fR\n", out);
}

static void roff_entry(FILE *out, const char *term, const char *value, const char *meaning) {
    (void)fputs(".TP\n", out);
    roff_term(out, term, value);
    roff_text(out, meaning);
    (void)fputc('\n', out);
}

static bool is_common(FlagId id) {
    for (size_t i = 0; command_at(i) != NULL; i++)
        if (!command_takes(command_at(i), id))
            return false;
    return true;
}

/* Those that only some commands take; with NULL, those that all do. */
static void page_flags(FILE *out, const Command *command) {
    for (FlagId id = 0; id < FLAG_COUNT; id++) {
        const Flag *flag = &flags[id];
        if (command == NULL ? !is_common(id) : is_common(id) || !command_takes(command, id))
            continue;
        const Line letter = flag->letter != 0 ? format_line("-%c, ", flag->letter) : (Line){""};
        roff_entry(out, format_line("%s--%s", letter.text, flag->name).text, flag->value, flag->help);
    }
}

static void page_title(FILE *out) {
    (void)fputs(".TH LAMINA 1 \"\" \"Lamina " LAMINA_VERSION "\" \"User Commands\"\n", out);
}

static void page_synopsis(FILE *out) {
    for (size_t i = 0; command_at(i) != NULL; i++) {
        const Command *command = command_at(i);
        const Line words =
            format_line("%s%s[OPTIONS]%s", command->takes_matrix ? "MATRIX " : "", command->takes_target ? "OUT " : "",
                        command->takes_settings ? " [SETTINGS]" : "");
        roff_term(out, format_line("lamina %s", command->name).text, words.text);
    }
}

static void page_commands(FILE *out) {
    for (size_t i = 0; command_at(i) != NULL; i++) {
        (void)fprintf(out, ".SS %s\n", command_at(i)->name);
        roff_text(out, command_at(i)->description);
        (void)fputc('\n', out);
        page_flags(out, command_at(i));
    }
}

static void page_common_flags(FILE *out) {
    page_flags(out, NULL);
}

static void page_settings(FILE *out) {
    entries_of_settings(out, roff_entry);
}

static void page_nested_settings(FILE *out) {
    roff_text(out, nested_settings_help);
    entries_of_children(out, roff_entry);
}

static void page_models(FILE *out) {
    roff_entry(out, "gen:NAME:M", NULL, format_line("on an M^3 grid: %s", grid_models).text);
    roff_entry(out, "gen:NAME:N", NULL, format_line("with about N rows: %s", graph_models).text);
}

/* ---- The completion. No text of the tables that goes here has a quote in it. ---- */

static void completion_flag(FILE *out, const Flag *flag) {
    const char *value = flag->value != NULL ? flag->value : "";
    (void)fprintf(out, "            [--%s]='%s'", flag->name, value);
    if (flag->letter != 0)
        (void)fprintf(out, " [-%c]='%s'", flag->letter, value);
    (void)fputc('\n', out);
}

static void completion_settings(FILE *out, const char *table, bool (*describe)(size_t, lamina_setting_info *)) {
    lamina_setting_info info;
    (void)fprintf(out, "    %s=(\n", table);
    for (size_t i = 0; describe(i, &info); i++)
        (void)fprintf(out, "        [--%s]='%s'\n", flag_of_setting(info.key).text, info.values);
    (void)fputs("    )\n", out);
}

static void completion_tables(FILE *out) {
    (void)fprintf(out, "    models='%s, %s'\n", grid_models, graph_models);
    completion_settings(out, "settings", lamina_setting_describe);
    completion_settings(out, "nested", lamina_setting_describe_nested);
    lamina_child_info child;
    for (size_t i = 0; lamina_child_describe(i, &child); i++)
        (void)fprintf(out, "    children+=(%s)\n", child.name);
    for (size_t i = 0; command_at(i) != NULL; i++) {
        const Command *command = command_at(i);
        (void)fprintf(out, "    commands+=(%s)\n    if [[ ${words[1]-} == %s ]]; then\n", command->name, command->name);
        (void)fprintf(out, "        operands=(%s%s) takes_settings=%s\n        flags=(\n",
                      command->takes_matrix ? "MATRIX" : "", command->takes_target ? " FILE" : "",
                      command->takes_settings ? "yes" : "");
        for (FlagId id = 0; id < FLAG_COUNT; id++)
            if (command_takes(command, id))
                completion_flag(out, &flags[id]);
        (void)fputs("        )\n    fi\n", out);
    }
}

/* ---- Filling ---- */

static void fill_line(FILE *out, const char *line) {
    static const struct {
        const char *mark;
        void (*write)(FILE *out);
    } parts[] = {{"@TITLE@", page_title},         {"@SYNOPSIS@", page_synopsis},     {"@COMMANDS@", page_commands},
                 {"@FLAGS@", page_common_flags},  {"@SETTINGS@", page_settings},     {"@MODELS@", page_models},
                 {"@TABLES@", completion_tables}, {"@NESTED@", page_nested_settings}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strstr(line, parts[i].mark) != NULL) {
            parts[i].write(out);
            return;
        }
    }
    (void)fputs(line, out);
}

static bool fill(FILE *template, const char *path) {
    FILE *out = fopen(path, "w");
    if (out == NULL)
        return false;
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, template) >= 0)
        fill_line(out, line);
    free(line);
    const bool whole = !ferror(template) && !ferror(out);
    return fclose(out) == 0 && whole;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fputs("usage: lamina_fill TEMPLATE OUT\n", stderr);
        return EXIT_FAILURE;
    }
    FILE *template = fopen(argv[1], "r");
    const bool filled = template != NULL && fill(template, argv[2]);
    if (!filled)
        perror(argv[template != NULL ? 2 : 1]);
    return template != NULL && fclose(template) == 0 && filled ? EXIT_SUCCESS : EXIT_FAILURE;
}
