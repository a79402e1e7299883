#include "session/report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static json_t *number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

/* JSON is UTF-8, which a file's name need not be. */
static json_t *text(const char *value) {
    if (value == NULL)
        return json_null();
    json_t *string = json_string(value);
    return string != NULL ? string : json_string(format_ascii(value).text);
}

/* Arguments of json_pack for "s:o", named after a member. */
#define COUNT(object, member) #member, json_integer((object)->member)
#define NUMBER(object, member) #member, number((object)->member)
#define TEXT(object, member) #member, text((object)->member)

/* Each of these takes `value` over, and notes where memory ran out. */
static void add(Session *session, const char *key, json_t *value) {
    session->report_incomplete |= json_object_set_new(session->report, key, value) != 0;
}

static void merge(Session *session, json_t *value) {
    session->report_incomplete |= json_object_update_new(session->report, value) != 0;
}

static void append(Session *session, const char *key, json_t *value) {
    session->report_incomplete |= json_array_append_new(json_object_get(session->report, key), value) != 0;
}

static bool is_asked_for(const Session *session) {
    const char *const *given = session->options->given;
    return given[FLAG_REPORT] != NULL || given[FLAG_HTML] != NULL;
}

static bool wanted(const Session *session) {
    return session->rank == 0 && is_asked_for(session);
}

void report_begin(Session *session) {
    if (!wanted(session))
        return;
    session->report = json_object();
    report_text(session, "version", LAMINA_VERSION);
    report_text(session, "command", session->options->command->name);
}

void report_text(Session *session, const char *key, const char *value) {
    if (wanted(session))
        add(session, key, text(value));
}

void report_number(Session *session, const char *key, double value) {
    if (wanted(session))
        add(session, key, number(value));
}

/* Takes over a text from the library. */
static void merge_json(Session *session, char *json) {
    merge(session, json_loads(json, 0, NULL));
    free(json);
}

lamina_status report_solver(Session *session) {
    if (!is_asked_for(session))
        return LAMINA_OK;
    char *json = NULL;
    TRY(lamina_solver_report(session->solver, &json));
    if (wanted(session))
        merge_json(session, json);
    else
        free(json);
    return LAMINA_OK;
}

void report_traits(Session *session, const lamina_matrix_traits *traits) {
    if (wanted(session))
        add(session, "traits",
            json_pack("{sb sb so so so so so so so so}", "symmetric", traits->symmetric, "hermitian", traits->hermitian,
                      COUNT(traits, positive_diagonals), COUNT(traits, negative_diagonals),
                      COUNT(traits, nonreal_diagonals), COUNT(traits, zero_diagonals), COUNT(traits, empty_rows),
                      COUNT(traits, shortest_row), COUNT(traits, longest_row), COUNT(traits, bandwidth)));
}

void report_dry_run(Session *session, const lamina_preview *dry_run, const char *obstacle) {
    if (!wanted(session))
        return;
    const lamina_matrix_info *info = lamina_matrix_describe(session->matrix);
    const lamina_dominance *dominance = &dry_run->dominance;
    add(session, "dominance",
        info->rows == info->columns ? json_pack("{so so}", COUNT(dominance, strict_rows), COUNT(dominance, weak_rows))
                                    : json_null());
    add(session, "csr_bytes", json_integer(dry_run->csr_bytes));
    add(session, "packed_bytes", dry_run->backend != NULL ? json_integer(dry_run->packed_bytes) : json_null());
    add(session, "plan",
        obstacle != NULL ? json_pack("{sn so}", "method", "why", text(obstacle))
                         : json_pack("{so so so so so sb sb}", TEXT(dry_run, method), TEXT(dry_run, preconditioner),
                                     COUNT(dry_run, restart), TEXT(dry_run, why), TEXT(dry_run, backend), "gpu_assumed",
                                     dry_run->gpu_assumed, "depends_on_device", dry_run->depends_on_device));
}

void report_bench(Session *session, const lamina_bench_result *result) {
    if (!wanted(session))
        return;
    merge(session, json_pack("{so so so so so so so so so so so so}", NUMBER(result, multiply_seconds),
                             COUNT(result, multiply_bytes), NUMBER(result, multiply_error), NUMBER(result, cg_seconds),
                             COUNT(result, cg_bytes), TEXT(result, preconditioner), COUNT(result, packed_bytes),
                             NUMBER(result, pack_seconds), NUMBER(result, memory_bytes_per_second),
                             NUMBER(result, upload_bytes_per_second), COUNT(result, streamed_bytes),
                             COUNT(result, streamed_csr_bytes)));
    report_text(session, "rank_weights", result->rank_weights);
    if (result->streamed_bytes > 0)
        report_number(session, "bus_share",
                      (double)result->streamed_bytes / result->multiply_seconds / result->upload_bytes_per_second);
}

void report_profile(Session *session, const lamina_profile_row *rows, size_t count) {
    if (!wanted(session))
        return;
    add(session, "profile", json_array());
    for (const lamina_profile_row *row = rows; row < rows + count; row++)
        append(session, "profile",
               json_pack("{so so so so so so so so so}", TEXT(row, label), COUNT(row, ranks), COUNT(row, calls),
                         COUNT(row, bytes), NUMBER(row, mean_seconds), NUMBER(row, least_seconds),
                         NUMBER(row, most_seconds), COUNT(row, slowest_rank), NUMBER(row, bytes_per_second)));
}

void report_available(Session *session, const lamina_device_info *devices, size_t count) {
    if (!wanted(session))
        return;
    add(session, "available", json_array());
    for (const lamina_device_info *device = devices; device < devices + count; device++)
        append(session, "available",
               json_pack("{so so so so so sb sb}", TEXT(device, backend), COUNT(device, ordinal), TEXT(device, name),
                         COUNT(device, memory_bytes), TEXT(device, unusable), "software", device->software,
                         "has_double", device->has_double));
}

void report_libraries(Session *session, const lamina_library_info libraries[LAMINA_LIBRARIES]) {
    if (!wanted(session))
        return;
    add(session, "libraries", json_array());
    for (const lamina_library_info *library = libraries; library < libraries + LAMINA_LIBRARIES; library++)
        append(session, "libraries", json_pack("{so so}", TEXT(library, name), TEXT(library, unusable)));
}

static void add_seconds(Session *session) {
    json_t *seconds = json_object();
    for (int phase = 0; phase <= PHASE_COUNT; phase++) {
        const bool total = phase == PHASE_COUNT;
        json_t *value = number(total ? phases_total(session->seconds) : session->seconds[phase]);
        session->report_incomplete |= json_object_set_new(seconds, total ? "total" : phase_names[phase], value) != 0;
    }
    add(session, "seconds", seconds);
}

static void complete(Session *session) {
    if (session->matrix != NULL)
        merge_json(session, lamina_matrix_to_json(session->matrix));
    add(session, "ranks", json_integer(session->ranks));
    if (session->rank_info != NULL)
        merge_json(session, lamina_ranks_to_json(session->rank_info, session->ranks));
    add_seconds(session);
    if (session->options->command->takes_settings)
        add(session, "config", json_incref(session->settings));
}

/* The file's text, which the caller frees, or NULL without memory. */
static char *dump(const Session *session) {
    char *object = session->report_incomplete ? NULL : json_dumps(session->report, JSON_INDENT(2));
    char *file = NULL;
    if (object != NULL && asprintf(&file, "%s\n", object) < 0)
        file = NULL;
    free(object);
    return file;
}

lamina_status report_save(Session *session, const char *path, char *file) {
    lamina_status status = session->rank == 0 && file == NULL ? LAMINA_UNAVAILABLE : LAMINA_OK;
    status = lamina_context_agree(session->context, status, format_line("%s: out of memory", path).text);
    if (status == LAMINA_OK)
        status = lamina_output_write(session->context, path, file != NULL ? file : "", file != NULL ? strlen(file) : 0);
    free(file);
    return status;
}

lamina_status report_write(Session *session) {
    const char *path = session->options->given[FLAG_REPORT];
    if (wanted(session))
        complete(session);
    return path != NULL ? report_save(session, path, wanted(session) ? dump(session) : NULL) : LAMINA_OK;
}
