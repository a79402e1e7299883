/* The profile's summary, the ties between clocks, and a timeline that overflows. */
#include "base/clock.h"
#include "support/io_fixture.h"
#include "tools/profile/summary.h"
#include "tools/profile/trace.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

static void the_spread_covers_the_ranks_that_used_a_label(void **state) {
    const Job *job = *state;
    LabelTotal totals[LABEL_COUNT] = {[KERNEL_DOT] = {2, 1000 * ((int64_t)job->rank + 1), job->rank + 1}};
    if (job->rank == job->ranks - 1)
        totals[LABEL_HALO] = (LabelTotal){1, 0, 100};
    lamina_profile_row rows[LABEL_COUNT];
    assert_int_equal(profile_summarize(job, totals, rows), 2);
    assert_string_equal(rows[0].label, "halo");
    assert_true(rows[0].ranks == 1 && rows[0].least_seconds == 100 && rows[0].mean_seconds == 100);
    assert_true(rows[1].calls == 2 * (int64_t)job->ranks && rows[1].slowest_rank == job->ranks - 1);
    assert_true(rows[1].least_seconds == 1 && rows[1].most_seconds == job->ranks);
    assert_true(rows[1].mean_seconds == (job->ranks + 1) / 2.0 && rows[1].bytes_per_second == 1000);
}

/* As if each rank's host had booted an hour before the last one's. */
static double skewed_clock(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return clock_seconds() + 3600.0 * rank;
}

static void clocks_are_tied_to_rank_0(void **state) {
    const Job *job = *state;
    assert_true(clock_tie(job, clock_seconds).offset == 0);
    const double began = clock_seconds();
    const ClockTie tie = clock_tie(job, skewed_clock);
    assert_true(fabs(tie.offset + 3600.0 * job->rank) <= clock_seconds() - began);
    assert_true(clock_translate((ClockTie){10, 100}, (ClockTie){18, 104}, 12) == 113);
}

static void keep_warning(void *user, lamina_log_level level, const char *line) {
    if (level == LAMINA_LOG_WARNING)
        error_write(user, "%s", line);
}

static void check_file(const Job *job) {
    json_t *file = json_load_file("t.json", 0, NULL);
    const json_t *events = json_object_get(file, "traceEvents");
    assert_int_equal(json_array_size(events), 5 * job->ranks); /* three of metadata, and two spans */
    double starts[2] = {0};
    double durations[2] = {0};
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(
            json_unpack(json_array_get(events, 3 + i), "{s:F, s:F}", "ts", &starts[i], "dur", &durations[i]), 0);
    assert_true(starts[0] == 1e6 && durations[0] == 2e6 && starts[1] == 3e6 && durations[1] == 1e6);
    json_decref(file);
}

static void overlaps_are_trimmed_and_dropped_spans_announced(void **state) {
    Job job = *(Job *)*state;
    Error warning = {""};
    job.log = keep_warning;
    job.log_user = &warning;
    const Config config = config_defaults();
    DeviceChoice choice = {.kind = BACKEND_CPU};
    char reason[BACKEND_REASON_SIZE];
    assert_int_equal(registry_find(BACKEND_CPU, &choice.backend, reason), 1);
    Device device;
    Trace trace;
    assert_ok(&job, device_open(&job, &config, choice, &device));
    assert_ok(&job, trace_start(&device, &trace));
    Profile *profile = device.profile;
    profile->timeline[0] = (TimedSpan){trace.origin + 1, trace.origin + 3, 0, LABEL_UPLOAD, STREAM_TRANSFER};
    profile->timeline[1] = (TimedSpan){trace.origin + 2, trace.origin + 4, 0, LABEL_UPLOAD, STREAM_TRANSFER};
    profile->timeline_length = 2;
    profile->dropped_spans = job.rank == job.ranks - 1 ? 1234 : 0;
    assert_ok(&job, trace_save(&trace, "t.json"));
    device_close(&device);
    check_file(&job);
    assert_true(job.rank != 0 || strstr(warning.message, "lacks 1,234") != NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_spread_covers_the_ranks_that_used_a_label),
        cmocka_unit_test(clocks_are_tied_to_rank_0),
        cmocka_unit_test(overlaps_are_trimmed_and_dropped_spans_announced),
    };
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
