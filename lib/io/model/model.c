#include "io/model/model.h"

#include "base/memory.h"
#include "base/text.h"
#include "io/model/problems.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char prefix[] = "gen:";

typedef struct Problem {
    const char *name;
    ModelBuilder *build;
    bool symmetric;
    int power; /* there are about rows_per_unit * size^power rows */
    int rows_per_unit;
    int row_length; /* about */
} Problem;

static const Problem problems[] = {
    {"poisson7", model_poisson7, true, 3, 1, 7},
    {"poisson27", model_poisson27, true, 3, 1, 27},
    {"diffusion7", model_diffusion7, true, 3, 1, 7},
    {"diffusion27", model_diffusion27, true, 3, 1, 27},
    {"anisotropic", model_anisotropic, true, 3, 1, 7},
    {"jumps", model_jumps, true, 3, 1, 7},
    {"elasticity", model_elasticity, true, 3, 3, 80},
    {"convection", model_convection, false, 3, 1, 7},
    {"darcy", model_darcy, true, 3, 4, 4},
    {"geometric", model_geometric, true, 1, 1, 22},
    {"shuffled", model_shuffled, true, 1, 1, 22},
    {"powerlaw", model_powerlaw, true, 1, 1, 17},
};

bool model_is_named(const char *source) {
    return strncmp(source, prefix, strlen(prefix)) == 0;
}

static Status find_problem(Error *error, const char *source, const Problem **found) {
    const char *name = source + strlen(prefix);
    const size_t length = strcspn(name, ":");
    char known[256] = "";
    for (size_t i = 0; i < COUNT_OF(problems); i++) {
        *found = &problems[i];
        if (strlen(problems[i].name) == length && strncmp(problems[i].name, name, length) == 0)
            return LAMINA_OK;
        text_format(known + strlen(known), sizeof known - strlen(known), "%s%s", i > 0 ? ", " : "", problems[i].name);
    }
    return FAIL(error, LAMINA_BAD_INPUT, "%.100s: unknown model problem; write gen:NAME:SIZE with one of %s", source,
                known);
}

static Status parse_size(Error *error, const char *source, const Problem *problem, int64_t *size) {
    const char *colon = strchr(source + strlen(prefix), ':');
    const char *digits = colon != NULL ? colon + 1 : "";
    const int least = problem->build == model_elasticity ? 2 : 1; /* one node a side spans no element */
    *size = strtoll(digits, NULL, 10);
    if (digits[strspn(digits, "0123456789")] != '\0' || *size < least)
        return FAIL(error, LAMINA_BAD_INPUT, "%.100s: the size must be a whole number, at least %d; write it as in %s",
                    source, least, problem->power == 3 ? "gen:poisson7:64" : "gen:geometric:100000");
    return LAMINA_OK;
}

/* The system would promise more memory than it has, and kill the job when it is used. */
static Status check_fit(Job *job, const char *source, const Problem *problem, int64_t size) {
    const double rows = problem->rows_per_unit * pow((double)size, problem->power) / job->ranks;
    if (rows > MAX_LOCAL_SIZE)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%.100s: a rank would own %.3g rows and the limit is %s; use a smaller size or more ranks", source,
                    rows, text_count(MAX_LOCAL_SIZE).text);
    const int64_t needed = (int64_t)rows * job->node_ranks * (8 + 12 * problem->row_length);
    const int64_t installed = memory_installed();
    if (needed > installed)
        return FAIL(&job->error, LAMINA_UNAVAILABLE,
                    "%.100s: the matrix needs about %s on a host that has %s; use a smaller size or more nodes", source,
                    text_bytes(needed).text, text_bytes(installed).text);
    return LAMINA_OK;
}

Status model_load(Job *job, const char *source, Waking *waking, DistMatrix *matrix, lamina_matrix_info *info) {
    const Problem *problem = NULL;
    int64_t size = 0;
    TRY(find_problem(&job->error, source, &problem));
    TRY(parse_size(&job->error, source, problem, &size));
    TRY(job_agree(job, check_fit(job, source, problem, size)));
    waking_begin(waking, (int64_t)(problem->rows_per_unit * pow((double)size, problem->power)));
    info->format = "model problem";
    info->field = "real";
    info->symmetry = problem->symmetric ? "symmetric" : "general";
    return problem->build(job, size, matrix);
}
