/* A kernel runs from a line that starts with KERNEL( or TUNED_KERNEL( to the next that starts with a closing brace, as
 * clang-format lays it out. */
#include "opencl/source.h"

#include <stdlib.h>
#include <string.h>

/* kernels.cl and all that it includes, from embed.cmake. */
extern const char opencl_source[];

#define ENTRY_PREFIX "lamina_"
#define KERNEL_ENTRY(enumerator, function, label) ENTRY_PREFIX #function,

const char *source_entry(KernelId kernel) {
    static const char *const entries[KERNEL_COUNT] = {KERNEL_TABLE(KERNEL_ENTRY)};
    return entries[kernel];
}

/* What follows `prefix` in `text`; NULL if it does not start so. */
static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *next_line(const char *line) {
    const char *end = line + strcspn(line, "\n");
    return *end == '\0' ? end : end + 1;
}

/* NULL unless the line is a kernel's head. */
static const char *head_arguments(const char *line) {
    const char *plain = after(line, "KERNEL(");
    return plain != NULL ? plain : after(line, "TUNED_KERNEL(");
}

/* The comma or bracket behind the name; NULL unless the line is this kernel's head. */
static const char *end_of_name(const char *line, KernelId kernel) {
    const char *arguments = head_arguments(line);
    const char *end = arguments != NULL ? after(arguments, source_entry(kernel) + strlen(ENTRY_PREFIX)) : NULL;
    return end != NULL && (*end == ',' || *end == ')') ? end : NULL;
}

char *source_of(KernelId kernel) {
    char *text = calloc(strlen(opencl_source) + 1, 1);
    char *end = text;
    bool in_other = false;
    for (const char *line = opencl_source; text != NULL && *line != '\0'; line = next_line(line)) {
        if (head_arguments(line) != NULL)
            in_other = end_of_name(line, kernel) == NULL;
        if (!in_other)
            end = mempcpy(end, line, (size_t)(next_line(line) - line));
        in_other = in_other && *line != '}';
    }
    return text;
}

int32_t source_tuned_groups(KernelId kernel) {
    for (const char *line = opencl_source; *line != '\0'; line = next_line(line)) {
        const char *end = end_of_name(line, kernel);
        if (end != NULL && *end == ',')
            return (int32_t)strtol(end + 1, NULL, 10);
    }
    return 0;
}
