#include "session/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const FlagId output_flags[] = {FLAG_OUTPUT, FLAG_RHS_OUTPUT, FLAG_CHECKPOINT,
                                      FLAG_TRACE,  FLAG_REPORT,     FLAG_HTML};

static bool same_node(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* For a file that need not exist: its directory and its last name. */
static bool find_place(const char *path, struct stat *directory, const char **name) {
    const char *slash = strrchr(path, '/');
    *name = slash != NULL ? slash + 1 : path;
    char *parent = slash != NULL ? strndup(path, (size_t)(*name - path)) : strdup(".");
    const bool found = parent != NULL && stat(parent, directory) == 0;
    free(parent);
    return found;
}

/* Whatever the spelling, and through links. A device such as /dev/null can take any number of outputs. */
static bool name_one_file(const char *one, const char *other) {
    if (one == NULL || other == NULL)
        return false;
    struct stat a;
    struct stat b;
    if (stat(one, &a) == 0 && stat(other, &b) == 0)
        return S_ISREG(a.st_mode) && same_node(&a, &b);
    const char *name_a = NULL;
    const char *name_b = NULL;
    return find_place(one, &a, &name_a) && find_place(other, &b, &name_b) && same_node(&a, &b) &&
           strcmp(name_a, name_b) == 0;
}

/* Standard input may come from a file, which must not be overwritten either. */
static const char *input_path(const char *name) {
    return names_standard_input(name) ? "/dev/stdin" : name;
}

bool paths_output_is_guess(const Options *options) {
    return name_one_file(options->given[FLAG_OUTPUT], input_path(options->given[FLAG_GUESS]));
}

/* Where an earlier x would be kept, or NULL where there is none. */
static const char *previous_path(const Options *options, Line *path) {
    char file[PATH_MAX];
    if (options->given[FLAG_OUTPUT] == NULL || realpath(options->given[FLAG_OUTPUT], file) == NULL)
        return NULL;
    (void)snprintf(path->text, sizeof path->text, "%s.previous", file);
    return path->text;
}

static lamina_status check_overwrites(const Options *options, Line *complaint) {
    Line previous;
    const struct {
        const char *path;
        const char *role;
        const char *flag; /* of an output */
    } files[] = {
        {input_path(options->matrix), "the matrix", NULL},
        {input_path(options_rhs_file(options)), "the right-hand side", NULL},
        {options->given[FLAG_NEAR_NULLSPACE], "the near-null vectors", NULL},
        {options->given[FLAG_COORDINATES], "the coordinates", NULL},
        {options->given[FLAG_FIELDS], "the fields", NULL},
        {options->given[FLAG_GRADIENT], "the gradient", NULL},
        {options->given[FLAG_CONFIG], "the settings", NULL},
        {options->target, "the converted matrix", "converting"},
        {options->given[FLAG_RHS_OUTPUT], "the converted right-hand side", "--rhs-output"},
        {options->given[FLAG_OUTPUT], "the solution", "-o"},
        /* Each output is checked against the files above it. -o may replace the guess: that resumes a solve. */
        {input_path(options->given[FLAG_GUESS]), "the guess", NULL},
        {previous_path(options, &previous), "the place where an earlier x is kept", NULL},
        {options->given[FLAG_CHECKPOINT], "the checkpoint", "--checkpoint"},
        {options->given[FLAG_TRACE], "the trace", "--trace"},
        {options->given[FLAG_REPORT], "the report", "--report"},
        {options->given[FLAG_HTML], "the page", "--html"},
    };
    for (size_t written = 0; written < COUNT_OF(files); written++) {
        for (size_t kept = 0; files[written].flag != NULL && kept < written; kept++) {
            if (name_one_file(files[written].path, files[kept].path)) {
                *complaint = format_line("%s: %s would overwrite %s; give it another name", files[written].path,
                                         files[written].flag, files[kept].role);
                return LAMINA_BAD_INPUT;
            }
        }
    }
    return LAMINA_OK;
}

static lamina_status check_readable(const char *path, const char *flag, Line *complaint) {
    if (path == NULL || names_standard_input(path) || access(path, R_OK) == 0)
        return LAMINA_OK;
    *complaint = format_line("%s: %s; check the path after %s", path, strerror(errno), flag);
    return LAMINA_BAD_INPUT;
}

static lamina_status check_names(const Options *options, Line *complaint) {
    TRY(check_readable(options_rhs_file(options), "-b", complaint));
    TRY(check_readable(options->given[FLAG_GUESS], "-x", complaint));
    TRY(check_readable(options->given[FLAG_NEAR_NULLSPACE], "--near-nullspace", complaint));
    TRY(check_readable(options->given[FLAG_COORDINATES], "--coordinates", complaint));
    TRY(check_readable(options->given[FLAG_FIELDS], "--fields", complaint));
    TRY(check_readable(options->given[FLAG_GRADIENT], "--gradient", complaint));
    return check_overwrites(options, complaint);
}

lamina_status paths_check(Session *session) {
    const Options *options = session->options;
    Line complaint = {""};
    const lamina_status names = session->rank == 0 ? check_names(options, &complaint) : LAMINA_OK;
    TRY(lamina_context_agree(session->context, names, complaint.text));
    for (size_t i = 0; i < COUNT_OF(output_flags); i++) {
        const char *path = options->given[output_flags[i]];
        const bool is_vector = output_flags[i] == FLAG_OUTPUT || output_flags[i] == FLAG_RHS_OUTPUT;
        if (path != NULL)
            TRY(is_vector ? lamina_output_check_vector(session->context, path)
                          : lamina_output_check(session->context, path));
    }
    return options->target != NULL ? lamina_output_check(session->context, options->target) : LAMINA_OK;
}

bool paths_is_null_device(const char *path) {
    struct stat given;
    struct stat null;
    return stat(path, &given) == 0 && stat("/dev/null", &null) == 0 && same_node(&given, &null);
}

static bool leads_to(const char *path, FILE *stream) {
    struct stat named;
    struct stat open;
    return path != NULL && stat(path, &named) == 0 && fstat(fileno(stream), &open) == 0 && same_node(&named, &open) &&
           !paths_is_null_device(path);
}

static bool carries_output(const Options *options, FILE *stream) {
    bool carries = leads_to(options->target, stream);
    for (size_t i = 0; i < COUNT_OF(output_flags); i++)
        carries = carries || leads_to(options->given[output_flags[i]], stream);
    return carries;
}

/* A terminal is read by a person, who can tell the two apart. */
FILE *paths_summary_stream(const Options *options) {
    if (!carries_output(options, stdout))
        return stdout;
    return !carries_output(options, stderr) || isatty(STDERR_FILENO) ? stderr : NULL;
}
