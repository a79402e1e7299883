/* Settings from a JSON text or file. */
#include "base/memory.h"
#include "base/text.h"
#include "config/configure.h"
#include "config/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 20 };

static const char *syntax_advice(const json_error_t *fault, const char *text, size_t length) {
    if (memchr(text, '\0', length) != NULL || json_error_code(fault) == json_error_invalid_utf8)
        return "save the file as UTF-8 text, not as UTF-16 or another encoding";
    if (json_error_code(fault) == json_error_duplicate_key)
        return "keep one of the two";
    if (json_error_code(fault) == json_error_numeric_overflow)
        return "no setting takes a number so large";
    return "settings are one JSON object, as `lamina config` prints it: double quotes, no comments, no comma after the "
           "last member";
}

Status config_from_json(Config *config, const char *source, const char *text, size_t length, Error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const size_t mark = sizeof byte_order_mark - 1;
    const size_t skipped = length >= mark && memcmp(text, byte_order_mark, mark) == 0 ? mark : 0;
    json_error_t fault;
    json_t *object = json_loadb(text + skipped, length - skipped, JSON_REJECT_DUPLICATES, &fault);
    if (object == NULL)
        return FAIL(error, LAMINA_BAD_INPUT, "%s:%d: %s; %s", source, fault.line, fault.text,
                    syntax_advice(&fault, text, length));
    Config changed = *config;
    Error cause;
    const Status status = settings_read_group(&changed, "", object, &cause);
    json_decref(object);
    if (status != LAMINA_OK)
        return FAIL(error, status, "%s: %s", source, cause.message);
    *config = changed;
    return LAMINA_OK;
}

/* `text` has room for one byte past the limit. */
static Status read_file(const char *path, char *text, int *length, Error *error) {
    FILE *file = fopen(path, "rbe");
    *length = file != NULL ? (int)fread(text, 1, MAX_FILE_BYTES + 1, file) : 0;
    const int cause = file == NULL || ferror(file) ? errno : 0;
    if (file != NULL)
        (void)fclose(file);
    if (cause != 0)
        return FAIL(error, LAMINA_BAD_INPUT, "%s: %s; check the path of the settings file", path, strerror(cause));
    if (*length > MAX_FILE_BYTES)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "%s: a settings file may hold %s at most; check that this is the right file", path,
                    text_bytes(MAX_FILE_BYTES).text);
    return LAMINA_OK;
}

static Status load(Job *job, Config *config, const char *path, char *text) {
    char first_path[PATH_MAX] = "";
    int length = 0;
    const bool reads_for_all = job->rank == 0 && path != NULL;
    if (reads_for_all)
        text_format(first_path, sizeof first_path, "%s", path);
    TRY(job_agree(job, reads_for_all ? read_file(path, text, &length, &job->error) : LAMINA_OK));
    MPI_Bcast(first_path, sizeof first_path, MPI_CHAR, 0, job->comm);
    MPI_Bcast(&length, 1, MPI_INT, 0, job->comm);
    MPI_Bcast(text, length, MPI_CHAR, 0, job->comm);
    if (path == NULL)
        return LAMINA_OK;
    if (strcmp(path, first_path) != 0)
        TRY(read_file(path, text, &length, &job->error));
    return config_from_json(config, path, text, (size_t)length, &job->error);
}

Status config_load(Job *job, Config *config, const char *path) {
    if (job_max(job, path != NULL) == 0)
        return LAMINA_OK;
    Config changed = *config;
    char *text = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, text, MAX_FILE_BYTES + 1));
    if (status == LAMINA_OK)
        status = job_agree(job, load(job, &changed, path, text));
    free(text);
    if (status == LAMINA_OK)
        *config = changed;
    return status;
}
