#include "parse.h"

#include "commands/list.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What getopt_long returns: beyond any letter, an index into `flags` or into the settings table. */
enum { OPERAND = 1, FIRST_FLAG = 256, FIRST_SETTING = FIRST_FLAG + FLAG_COUNT };

/* What one command accepts, in getopt's terms. */
typedef struct Grammar {
    char letters[2 * FLAG_COUNT + 3];
    struct option *words;
    char **settings; /* their flags, which serve as keys too */
    size_t setting_count;
} Grammar;

#define REFUSE(options, ...) ((options)->complaint = format_line(__VA_ARGS__), LAMINA_BAD_INPUT)

static bool add_setting(Grammar *grammar, struct option **word, const char *name) {
    for (size_t i = 0; i < grammar->setting_count; i++)
        if (strcmp(grammar->settings[i], name) == 0)
            return true;
    char *copy = strdup(name);
    *(*word)++ = (struct option){copy, required_argument, NULL, FIRST_SETTING + (int)grammar->setting_count};
    grammar->settings[grammar->setting_count++] = copy;
    return copy != NULL;
}

/* Nested settings have no list, so those that were typed join the grammar, and the library checks them. */
static bool grammar_create(Grammar *grammar, const Command *command, int argc, char **argv) {
    lamina_setting_info info;
    size_t count = 0;
    while (command->takes_settings && lamina_setting_describe(count, &info))
        count++;
    /* "-" hands over operands in their place, and ":" tells a missing value from an unknown flag. */
    *grammar = (Grammar){.letters = "-:",
                         .words = calloc(FLAG_COUNT + count + (size_t)argc, sizeof *grammar->words),
                         .settings = calloc(count + (size_t)argc, sizeof *grammar->settings)};
    if (grammar->words == NULL || grammar->settings == NULL)
        return false;

    struct option *word = grammar->words;
    char *letter = strchr(grammar->letters, '\0');
    for (int id = 0; id < FLAG_COUNT; id++) {
        const Flag *flag = &flags[id];
        if (!command_takes(command, (FlagId)id))
            continue;
        *word++ = (struct option){flag->name, flag->value ? required_argument : no_argument, NULL, FIRST_FLAG + id};
        if (flag->letter != 0)
            *letter++ = flag->letter;
        if (flag->letter != 0 && flag->value != NULL)
            *letter++ = ':';
    }
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < count && lamina_setting_describe(i, &info); i++)
        has_memory = add_setting(grammar, &word, flag_of_setting(info.key).text);
    for (int i = 1; has_memory && command->takes_settings && i < argc; i++)
        if (strncmp(argv[i], "--pc.", strlen("--pc.")) == 0)
            has_memory =
                add_setting(grammar, &word, format_line("%.*s", (int)strcspn(argv[i] + 2, "="), argv[i] + 2).text);
    return has_memory;
}

static void grammar_destroy(Grammar *grammar) {
    for (size_t i = 0; i < grammar->setting_count; i++)
        free(grammar->settings[i]);
    free(grammar->settings);
    free(grammar->words);
}

/* Dice's coefficient: the share of pairs of adjacent letters that two words have in common. */
static double likeness(const char *typed, const char *known) {
    const size_t length = strcspn(typed, "=");
    size_t shared = typed[0] == known[0];
    for (size_t i = 0; i + 1 < length; i++)
        shared +=
            memmem(known, strlen(known), typed + i, 2) != NULL ||
            (i + 2 < strlen(known) && known[i] == typed[i + 1] && known[i + 1] == typed[i]); /* swapped in place */
    return 2.0 * (double)shared / (double)(length + strlen(known));
}

static lamina_status refuse_flag(Options *options, const Grammar *grammar, const char *typed) {
    const char *command = options->command->name;
    if (optopt >= FIRST_FLAG)
        return REFUSE(options, "--%s takes no value", flags[optopt - FIRST_FLAG].name);
    const char *name = typed + strspn(typed, "-");
    const char *nearest = NULL;
    double best = 0.25;
    for (const struct option *word = grammar->words; word->name != NULL; word++) {
        if (likeness(name, word->name) > best) {
            best = likeness(name, word->name);
            nearest = word->name;
        }
    }
    const char *key = lamina_setting_for_synonym(format_line("%.*s", (int)strcspn(name, "="), name).text);
    const Line usual = flag_of_setting(key != NULL ? key : "");
    nearest = key != NULL && options->command->takes_settings ? usual.text : nearest;
    if (nearest == NULL)
        return REFUSE(options, "%s has no option %.200s; see lamina %s --help-all", command, typed, command);
    return REFUSE(options, "%s has no option %.200s; the nearest is --%s (see lamina %s --help-all)", command, typed,
                  nearest, command);
}

static lamina_status take_operand(Options *options, const char *operand) {
    const Command *command = options->command;
    if (!command->takes_matrix)
        return REFUSE(options, "%s takes no file, but got \"%.200s\"", command->name, operand);
    if (options->matrix != NULL && command->takes_target && options->target == NULL) {
        options->target = operand;
        return LAMINA_OK;
    }
    if (options->matrix != NULL)
        return REFUSE(options, "%s takes one matrix%s, but got \"%.200s\" too%s", command->name,
                      command->takes_target ? " and one file to write" : "", operand,
                      command_takes(command, FLAG_RHS) ? "; a right-hand side goes after -b" : "");
    options->matrix = operand;
    return LAMINA_OK;
}

static lamina_status take_flag(Options *options, int code) {
    for (int id = 0; id < FLAG_COUNT; id++) {
        const Flag *flag = &flags[id];
        if (code != FIRST_FLAG + id && code != flag->letter)
            continue;
        /* A forgotten value would otherwise make the next flag the name of a file. */
        const bool piped = (id == FLAG_RHS || id == FLAG_GUESS) && names_standard_input(optarg);
        if (flag->value != NULL && !piped && (optarg[0] == '\0' || optarg[0] == '-'))
            return REFUSE(options, "--%s needs %s after it, not \"%.200s\"", flag->name, flag->value, optarg);
        /* One would expect two files to add up, and never learn that the first was not read. */
        if (id == FLAG_CONFIG && options->given[id] != NULL)
            return REFUSE(options, "--config takes one file, but got a second; join the two, or override with flags");
        options->given[id] = flag->value != NULL ? optarg : "";
    }
    return LAMINA_OK;
}

static void take_setting(Options *options, const char *key, const char *value) {
    GivenSetting *setting = &options->settings[options->setting_count++];
    (void)snprintf(setting->key, sizeof setting->key, "%s", key);
    setting->value = value;
}

/* The words become the setting petsc_options. PETSc splits it at spaces, except between double quotes. */
static lamina_status pass_on(Options *options, int count, char **words) {
    size_t size = 0;
    FILE *joined = open_memstream(&options->passed_on, &size);
    if (joined == NULL)
        return LAMINA_UNAVAILABLE;
    for (int i = 0; i < count; i++) {
        const char *quote = words[i][0] != '-' && strchr(words[i], ' ') != NULL ? "\"" : "";
        (void)fprintf(joined, "%s%s%s%s", i > 0 ? " " : "", quote, words[i], quote);
    }
    if (fclose(joined) != 0)
        return LAMINA_UNAVAILABLE;
    take_setting(options, "petsc_options", options->passed_on);
    return LAMINA_OK;
}

/* argv[0] is the command. */
static lamina_status read_words(Options *options, Grammar *grammar, int argc, char **argv) {
    for (;;) {
        const char *typed = argv[optind];
        const int code = getopt_long(argc, argv, grammar->letters, grammar->words, NULL);
        if (code == -1)
            break;
        if (code == '?')
            return refuse_flag(options, grammar, typed);
        if (code == ':')
            return REFUSE(options, "%.200s needs a value; see lamina %s --help-all", typed, argv[0]);
        if (code >= FIRST_SETTING)
            take_setting(options, grammar->settings[code - FIRST_SETTING], optarg);
        else
            TRY(code == OPERAND ? take_operand(options, optarg) : take_flag(options, code));
    }
    /* After "--": a matrix that is still missing, whose name may begin with a dash, and then PETSc's options. */
    const Command *command = options->command;
    int next = optind;
    while (next < argc && (!command->takes_settings || (command->takes_matrix && options->matrix == NULL)))
        TRY(take_operand(options, argv[next++]));
    return next < argc ? pass_on(options, argc - next, argv + next) : LAMINA_OK;
}

static lamina_status check_times(Options *options) {
    for (FlagId id = FLAG_CHECKPOINT_EVERY; id <= FLAG_TIME_LIMIT; id++)
        if (isnan(options_seconds(options, id)))
            return REFUSE(options, "--%s needs a positive number of seconds, not \"%.200s\"", flags[id].name,
                          options->given[id]);
    if (options->given[FLAG_CHECKPOINT_EVERY] != NULL && options->given[FLAG_CHECKPOINT] == NULL)
        return REFUSE(options, "--checkpoint-every needs a file to write; add --checkpoint FILE");
    return LAMINA_OK;
}

static lamina_status check_files(Options *options) {
    const Command *command = options->command;
    const char *bits = options->given[FLAG_INDEX_BITS];
    if (command->takes_matrix && (options->matrix == NULL || options->matrix[0] == '\0'))
        return REFUSE(options, "%s needs a matrix: a file, or a model problem such as gen:poisson7:50", command->name);
    if (command->takes_target && (options->target == NULL || options->target[0] == '\0'))
        return REFUSE(options, "%s needs a file to write after the matrix, such as A.petsc or A.mtx.gz", command->name);
    if (names_standard_input(options->matrix) + names_standard_input(options->given[FLAG_RHS]) +
            names_standard_input(options->given[FLAG_GUESS]) >
        1)
        return REFUSE(options, "standard input can be read only once; name a file in place of one \"-\"");
    if (bits != NULL && strcmp(bits, "32") != 0 && strcmp(bits, "64") != 0)
        return REFUSE(options, "--index-bits needs 32 or 64, not \"%.200s\"", bits);
    return LAMINA_OK;
}

static lamina_status read_command(Options *options, Grammar *grammar, int argc, char **argv) {
    TRY(read_words(options, grammar, argc, argv));
    if (options->given[FLAG_HELP_ALL] != NULL)
        options->given[FLAG_HELP] = "";
    if (options->given[FLAG_HELP] != NULL || options->given[FLAG_VERSION] != NULL)
        return LAMINA_OK;
    TRY(check_files(options));
    if (options->given[FLAG_QUIET] != NULL && options->given[FLAG_VERBOSE] != NULL)
        return REFUSE(options, "--quiet and --verbose contradict each other; drop one of the two");
    TRY(check_times(options));
    if (options_nrhs(options) == 0)
        return REFUSE(options, "--columns needs a whole number from 1 to %d, not \"%.200s\"", LAMINA_MOST_COLUMNS,
                      options->given[FLAG_COLUMNS]);
    if (options_count(options, FLAG_BLOCK_SIZE, INT32_MAX) == 0)
        return REFUSE(options, "--block-size needs a positive whole number, not \"%.200s\"",
                      options->given[FLAG_BLOCK_SIZE]);
    if (options->given[FLAG_COLUMNS] != NULL && options->given[FLAG_RHS] != NULL)
        return REFUSE(options, "--columns shapes the b that is made without -b; drop one of the two");
    return LAMINA_OK;
}

static lamina_status read_first_word(Options *options, const char *word) {
    Line names = {""};
    for (size_t i = 0; command_at(i) != NULL; i++) {
        if (strcmp(word, command_at(i)->name) == 0)
            options->command = command_at(i);
        names = format_line("%s%s%s", names.text, i > 0 ? ", " : "", command_at(i)->name);
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        options->given[FLAG_HELP] = "";
    else if (strcmp(word, "--version") == 0)
        options->given[FLAG_VERSION] = "";
    else if (word[0] == '\0')
        return REFUSE(options, "name a command (%s); see lamina --help", names.text);
    else if (options->command == NULL)
        return REFUSE(options, "the first word must be a command (%s), not \"%.200s\"; see lamina --help", names.text,
                      word);
    return LAMINA_OK;
}

static lamina_status read_line(Options *options, int argc, char **argv) {
    TRY(read_first_word(options, argc > 1 ? argv[1] : ""));
    if (options->command == NULL)
        return options->given[FLAG_HELP] != NULL && argc > 2 ? read_first_word(options, argv[2]) : LAMINA_OK;

    Grammar grammar;
    const bool ready = grammar_create(&grammar, options->command, argc, argv) && options->settings != NULL;
    const lamina_status status = ready ? read_command(options, &grammar, argc - 1, argv + 1) : LAMINA_UNAVAILABLE;
    grammar_destroy(&grammar);
    return status;
}

/* Reading stops at the first fault, and the reports to withdraw may be named after it. */
static void find_reports(Options *options, int argc, char **argv) {
    const struct option words[] = {{flags[FLAG_REPORT].name, required_argument, NULL, FIRST_FLAG + FLAG_REPORT},
                                   {flags[FLAG_HTML].name, required_argument, NULL, FIRST_FLAG + FLAG_HTML},
                                   {0}};
    optind = 0; /* starts afresh */
    for (int code = 0; code != -1; code = getopt_long(argc, argv, "-:", words, NULL))
        if (code >= FIRST_FLAG)
            options->given[code - FIRST_FLAG] = optarg;
}

lamina_status options_parse(Options *options, int argc, char **argv) {
    *options = (Options){.settings = calloc((size_t)argc, sizeof *options->settings), .complaint = {"out of memory"}};
    const lamina_status status = read_line(options, argc, argv);
    if (status != LAMINA_OK)
        find_reports(options, argc, argv);
    return status;
}
