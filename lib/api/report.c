/* What the report says of a matrix, the ranks and a solve. A function that makes JSON returns NULL without memory, and
 * json_pack() passes that on. */
#include "api/objects.h"

#include "base/text.h"
#include "driver/solver.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <string.h>

static json_t *number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

/* JSON is UTF-8, which a name need not be. */
static json_t *text(const char *value) {
    json_t *string = value != NULL ? json_string(value) : json_null();
    if (string != NULL)
        return string;
    char ascii[2 * PATH_MAX];
    text_escape_to_ascii(ascii, sizeof ascii, value);
    return json_string(ascii);
}

/* Arguments of json_pack for "so", named after a member. */
#define COUNT(object, member) #member, json_integer((object)->member)
#define NUMBER(object, member) #member, number((object)->member)
#define TEXT(object, member) #member, text((object)->member)
#define TRUTH(object, member) #member, json_boolean((object)->member)

/* Takes both arguments over. */
static json_t *appended(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

/* Takes both arguments over. */
static json_t *merged(json_t *object, json_t *more) {
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *numbers(const double *values, int64_t count) {
    json_t *array = json_array();
    for (int64_t i = 0; i < count; i++)
        array = appended(array, number(values[i]));
    return array;
}

static json_t *matrix_keys(const lamina_matrix *matrix) {
    const lamina_matrix_info *info = &matrix->info;
    return json_pack("{s{so so so so so so so so so so so}}", "matrix", TEXT(matrix, source), TEXT(info, format),
                     TEXT(info, field), TEXT(info, symmetry), COUNT(info, rows), COUNT(info, columns),
                     COUNT(info, entries), COUNT(info, duplicates), COUNT(info, source_bytes), TRUTH(info, has_rhs),
                     TRUTH(info, has_guess));
}

static json_t *rank_keys(const lamina_rank_info *ranks, int32_t count) {
    const char *backend = ranks[0].backend;
    json_t *devices = json_array();
    for (const lamina_rank_info *rank = ranks; rank < ranks + count; rank++) {
        if (strcmp(rank->backend, backend) != 0)
            backend = "mixed";
        devices = appended(devices,
                           json_pack("{so so so so so so so so so so so so so so}", COUNT(rank, rank), TEXT(rank, host),
                                     TEXT(rank, backend), COUNT(rank, ordinal), TEXT(rank, name), COUNT(rank, threads),
                                     COUNT(rank, rows), COUNT(rank, entries), COUNT(rank, resident_bytes),
                                     COUNT(rank, streamed_bytes), COUNT(rank, pinned_bytes), COUNT(rank, device_bytes),
                                     TEXT(rank, halo), TRUTH(rank, sums_on_device)));
    }
    return json_pack("{so so}", "devices", devices, "backend", text(backend));
}

static json_t *multigrid_keys(const lamina_multigrid_info *info) {
    if (info == NULL || info->level_count == 0)
        return json_object();
    json_t *levels = json_array();
    for (const lamina_level_info *level = info->levels; level < info->levels + info->level_count; level++)
        levels =
            appended(levels, json_pack("{so so so so so}", COUNT(level, rows), COUNT(level, entries),
                                       COUNT(level, ranks), COUNT(level, packed_bytes), COUNT(level, streamed_bytes)));
    return json_pack("{s{so so so so ss ss so}}", "multigrid", NUMBER(info, operator_complexity),
                     NUMBER(info, setup_seconds), COUNT(info, node_unknowns), COUNT(info, modes), "built_on",
                     info->built_on_device ? "device" : "host", "precision",
                     info->single_precision ? "single" : "double", "levels", levels);
}

static json_t *steps_of(const lamina_result *result) {
    json_t *steps = json_array();
    for (int32_t i = 0; i < result->step_count; i++) {
        const lamina_step *step = &result->steps[i];
        steps = appended(steps, json_pack("{so so so so so so}", TEXT(step, method), TEXT(step, preconditioner),
                                          COUNT(step, restart), COUNT(step, first_iteration), TRUTH(step, from_zero),
                                          TEXT(step, why)));
    }
    return steps;
}

static json_t *tree_of(const Solver *solver) {
    int32_t count = 0;
    const lamina_operator *operators = lamina_solver_tree(solver, &count);
    json_t *tree = json_array();
    for (const lamina_operator *op = operators; op < operators + count; op++)
        tree = appended(tree,
                        json_pack("{so so so so}", COUNT(op, depth), TEXT(op, key), TEXT(op, type), TEXT(op, detail)));
    return tree;
}

static json_t *result_keys(const Solver *solver) {
    const SolveRecord *record = &solver->record;
    const lamina_result *result = &record->result;
    if (result->stop == NULL)
        return json_object();
    const bool is_square = solver->owner->info.rows == solver->owner->info.columns;
    const char *status = result->checkpointed ? "checkpointed" : record->solved ? "solved" : "not-converged";
    json_t *keys = json_pack(
        "{ss so so so so so so so so so so so ss so}", "status", status, TRUTH(result, resumed), TEXT(result, stop),
        TEXT(result, reason), TEXT(result, method), TEXT(result, preconditioner), COUNT(result, iterations),
        NUMBER(result, residual), NUMBER(result, backward_error), "scaled_residual",
        number(is_square ? lamina_solver_accuracy(solver)->scaled_residual : NAN), NUMBER(result, misfit),
        TEXT(result, flags), "residual_of", is_square ? "system" : "normal-equations", NUMBER(result, iterate_seconds));
    keys = merged(keys, multigrid_keys(result->multigrid));
    return merged(keys,
                  json_pack("{so so so so so so s{sf sf sf}}", COUNT(result, resumed_iterations),
                            NUMBER(result, target), "steps", steps_of(result), "tree", tree_of(solver), "residuals",
                            numbers(result->residuals, result->columns), "history",
                            numbers(result->history, result->history_length), "seconds", "setup", record->setup_seconds,
                            "solve", result->seconds, "total", record->setup_seconds + result->seconds));
}

/* All that a rank knows by itself. */
static json_t *local_keys(const Solver *solver) {
    const lamina_arrangement *permutation = lamina_solver_arrangement(solver);
    char *config = lamina_config_to_json(&solver->config);
    json_t *keys = json_pack("{ss s{ss so so so}}", "version", LAMINA_VERSION, "partition", "method",
                             permutation->by_graph ? "graph" : "rows", TRUTH(permutation, reordered),
                             COUNT(permutation, halo_bytes), COUNT(permutation, given_halo_bytes));
    keys = merged(merged(keys, result_keys(solver)), matrix_keys(solver->owner));
    keys = merged(keys, json_pack("{si so}", "ranks", solver->job->ranks, "config", json_loads(config, 0, NULL)));
    free(config);
    return keys;
}

/* Takes the object over. */
static char *dump(json_t *object) {
    char *json = json_dumps(object, 0);
    json_decref(object);
    return json;
}

char *lamina_matrix_to_json(const lamina_matrix *matrix) {
    return matrix != NULL ? dump(matrix_keys(matrix)) : NULL;
}

char *lamina_ranks_to_json(const lamina_rank_info *ranks, int32_t count) {
    return ranks != NULL && count > 0 ? dump(rank_keys(ranks, count)) : NULL;
}

static Status share_text(Job *job, char **json) {
    const int64_t size = job_max(job, *json != NULL ? (int64_t)strlen(*json) + 1 : 0);
    if (size == 0 || size > INT_MAX)
        return FAIL(&job->error, LAMINA_UNAVAILABLE, "out of host memory for the report");
    TRY(job_agree(job, job->rank > 0 ? ALLOCATE(&job->error, *json, size) : LAMINA_OK));
    MPI_Bcast(*json, (int)size, MPI_CHAR, 0, job->comm);
    return LAMINA_OK;
}

lamina_status lamina_solver_report(lamina_solver *solver, char **json) {
    CLEAR(json);
    REQUIRE_OBJECT(solver);
    REQUIRE_GIVEN(solver->job, json != NULL);
    lamina_rank_info *ranks = NULL;
    TRY(lamina_solver_ranks(solver, &ranks));
    if (ranks != NULL)
        *json = dump(merged(local_keys(solver), rank_keys(ranks, solver->job->ranks)));
    free(ranks);
    const Status status = share_text(solver->job, json);
    if (status != LAMINA_OK) {
        free(*json);
        *json = NULL;
    }
    return status;
}

/* A new reference, or NULL. */
static json_t *look_up(const Solver *solver, const char *path) {
    if (solver == NULL || path == NULL)
        return NULL;
    json_t *keys = local_keys(solver), *value = keys;
    for (const char *name = path; value != NULL; name++) {
        const size_t length = strcspn(name, ".");
        const bool is_index = json_is_array(value) && length > 0 && strspn(name, "0123456789") == length;
        value = is_index ? json_array_get(value, strtoul(name, NULL, 10)) : json_object_getn(value, name, length);
        name += length;
        if (*name == '\0')
            break;
    }
    json_incref(value);
    json_decref(keys);
    return value;
}

double lamina_solver_number(const lamina_solver *solver, const char *key) {
    json_t *value = look_up(solver, key);
    double found = json_is_number(value) ? json_number_value(value) : NAN;
    if (json_is_boolean(value))
        found = json_is_true(value);
    else if (json_is_array(value))
        found = (double)json_array_size(value);
    json_decref(value);
    return found;
}

bool lamina_solver_text(const lamina_solver *solver, const char *key, char *out, size_t size) {
    json_t *value = look_up(solver, key);
    const bool found = json_is_string(value);
    if (out != NULL)
        text_format(out, size, "%s", found ? json_string_value(value) : "");
    json_decref(value);
    return found;
}
