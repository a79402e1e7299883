#include "session/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void options_destroy(Options *options) {
    free(options->passed_on);
    free(options->settings);
}

Verbosity options_verbosity(const Options *options) {
    if (options->given[FLAG_QUIET] != NULL)
        return VERBOSITY_QUIET;
    return options->given[FLAG_VERBOSE] != NULL ? VERBOSITY_VERBOSE : VERBOSITY_NORMAL;
}

bool names_standard_input(const char *name) {
    return name != NULL && strcmp(name, "-") == 0;
}

const char *options_rhs_file(const Options *options) {
    const char *rhs = options->given[FLAG_RHS];
    return rhs != NULL && strcmp(rhs, "ones") != 0 ? rhs : NULL;
}

double options_seconds(const Options *options, FlagId id) {
    if (options->given[id] == NULL)
        return 0;
    char *end = NULL;
    const double seconds = strtod(options->given[id], &end);
    return *end == '\0' && seconds > 0 && isfinite(seconds) ? seconds : NAN;
}

int32_t options_count(const Options *options, FlagId id, int32_t most) {
    char *end = NULL;
    const long count = strtol(options->given[id] != NULL ? options->given[id] : "1", &end, 10);
    return *end == '\0' && count >= 1 && count <= most ? (int32_t)count : 0;
}

int32_t options_nrhs(const Options *options) {
    return options_count(options, FLAG_COLUMNS, LAMINA_MOST_COLUMNS);
}
