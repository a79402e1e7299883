/* Devices that fail. Each fault strikes only the last rank, and the mock aborts on any leak along the way. */
#include "support/mock_control.h"

#define MODEL "gen:diffusion27:12"
#define AUTO "min_problem_size=0 rtol=0.01 "

static bool is_struck(const Rig *rig) {
    return rig->job->rank == rig->job->ranks - 1;
}

static void strike(const Rig *rig, Mock *mock, MockFaults faults) {
    mock->setup.faults = is_struck(rig) ? faults : (MockFaults){0};
}

/* A counter of the rank that faults strike, for all ranks to loop over. */
static int64_t on_struck_rank(const Rig *rig, int64_t count) {
    return job_max(rig->job, is_struck(rig) ? count : 0);
}

static void a_device_that_does_not_start_is_passed_over_aloud(void **state) {
    Mock *cuda = mock_reset(), *rocm = mock_of(BACKEND_ROCM);
    Rig *rig = rig_from_model(*state, MODEL);
    strike(rig, cuda, (MockFaults){.open = 1});
    rocm->setup.device_count = 1;
    mock_start(rig, AUTO);
    assert_int_equal(rig->solver->device.kind, is_struck(rig) ? BACKEND_ROCM : BACKEND_CUDA);
    assert_logged(rig, LAMINA_LOG_WARNING, "held by another job");
    assert_ok(rig->job, rig_solve(rig));

    strike(rig, rocm, (MockFaults){.open = 1});
    mock_start(rig, AUTO);
    assert_int_equal(backend_is_gpu(rig->solver->device.kind), !is_struck(rig));
    assert_logged(rig, LAMINA_LOG_WARNING, "falling back to the CPU");
    assert_ok(rig->job, rig_solve(rig));

    assert_unavailable(rig, "held by another job", AUTO "auto_fallback=false");
    assert_unavailable(rig, "held by another job", "backend=cuda");
    assert_unavailable(rig, "allow_cpu_fallback", AUTO "allow_cpu_fallback=false");
    rig_destroy(rig);
}

static void a_device_that_is_too_small_gives_way_to_the_next(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    mock->setup.device_count = 2;
    mock->setup.devices[0].capacity = 4096;
    mock_start(rig, AUTO);
    assert_int_equal(rig->solver->device.kind, BACKEND_CUDA);
    assert_int_equal(rig->solver->device.ordinal, 1);
    assert_logged(rig, LAMINA_LOG_WARNING, "out of memory");
    assert_ok(rig->job, rig_solve(rig));
    rig_destroy(rig);
}

static void a_failed_allocation_shrinks_the_hot_tier_before_falling_back(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    mock_start(rig, AUTO);
    assert_ok(rig->job, rig_solve(rig));
    const uint64_t resident = rig_fingerprint(rig);
    const int64_t payload = rig_stored(rig)->packed.payload_bytes, fixed = mock->counters.device_peak - payload;

    strike(rig, mock, (MockFaults){.hidden_limit = fixed + payload / 2});
    for (int32_t pool = 0; pool <= 1; pool++) {
        mock_start(rig, AUTO "memory_strategy=%s", pool ? "pool" : "adaptive");
        assert_int_equal(rig->solver->device.kind, BACKEND_CUDA);
        assert_int_equal(rig_stored(rig)->local.tiers.cold_bytes > 0, is_struck(rig));
        assert_logged(rig, LAMINA_LOG_WARNING, "the hot tier shrinks");
        assert_ok(rig->job, rig_solve(rig));
        assert_int_equal(rig_fingerprint(rig), resident);
    }

    strike(rig, mock, (MockFaults){.hidden_limit = fixed / 2});
    mock_start(rig, AUTO);
    assert_int_equal(backend_is_gpu(rig->solver->device.kind), !is_struck(rig));
    assert_logged(rig, LAMINA_LOG_WARNING, "out of memory");
    assert_ok(rig->job, rig_solve(rig));
    assert_unavailable(rig, "out of memory", "backend=cuda");
    rig_destroy(rig);
}

static void any_one_allocation_may_fail(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    mock_start(rig, AUTO "hot_tier_bytes=40KiB");
    const int64_t allocations = on_struck_rank(rig, mock->counters.allocations);
    assert_ok(rig->job, rig_solve(rig));
    const uint64_t unhurt = rig_fingerprint(rig);
    for (int64_t nth = 1; nth <= allocations; nth++) {
        strike(rig, mock, (MockFaults){.allocation = nth});
        mock_start(rig, AUTO "hot_tier_bytes=40KiB");
        assert_int_equal(rig->solver->device.kind, BACKEND_CUDA);
        assert_ok(rig->job, rig_solve(rig));
        assert_int_equal(rig_fingerprint(rig), unhurt);
    }
    rig_destroy(rig);
}

static void without_pinning_layers_still_stream(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    strike(rig, mock, (MockFaults){.pin = 1});
    mock_start(rig, AUTO "backend=cuda memory_strategy=streaming pinned_staging_threshold_bytes=0");
    assert_ok(rig->job, rig_solve(rig));
    assert_int_equal(rig->solver->device.pinned.peak == 0, is_struck(rig));
    assert_unavailable(rig, "the system refuses", "backend=cuda memory_strategy=unified");
    rig_destroy(rig);
}

static void check_loss(Rig *rig, Mock *mock, const char *settings, MockFaults faults) {
    strike(rig, mock, faults);
    Status status = mock_try_start(rig, "backend=cuda %s", settings);
    if (status == LAMINA_OK)
        status = rig_solve(rig);
    assert_int_equal(status, LAMINA_UNAVAILABLE);
    assert_says(rig->job->error.message, "fallen off the bus");
}

/* From the first call to the last, in steps that meet every phase of an iteration. */
static void a_device_lost_at_any_time_fails_every_rank_alike(void **state) {
    enum { TIMES = 13 };
    static const char *const settings[] = {
        "rtol=0.01 method=cg", "rtol=0.01 method=gmres restart=3 enable_profiling=true",
        "rtol=0.1 method=bicgstab hot_tier_bytes=40KiB prefer_direct_host_dma=false pinned_staging_threshold_bytes=0"};
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        strike(rig, mock, (MockFaults){0});
        mock_start(rig, "backend=cuda %s", settings[i]);
        assert_ok(rig->job, rig_solve(rig));
        const int64_t launches = on_struck_rank(rig, mock->counters.launches);
        const int64_t copies = on_struck_rank(rig, mock->counters.copies);
        for (int64_t time = 0; time <= TIMES; time++) {
            check_loss(rig, mock, settings[i], (MockFaults){.launch = 1 + (launches - 1) * time / TIMES});
            check_loss(rig, mock, settings[i], (MockFaults){.copy = 1 + (copies - 1) * time / TIMES});
        }
    }
    rig_destroy(rig);
}

static void a_device_lost_while_the_matrix_uploads_is_passed_over(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    strike(rig, mock, (MockFaults){.copy = 2});
    mock_start(rig, AUTO);
    assert_int_equal(backend_is_gpu(rig->solver->device.kind), !is_struck(rig));
    assert_logged(rig, LAMINA_LOG_WARNING, "fallen off the bus");
    assert_ok(rig->job, rig_solve(rig));
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_that_does_not_start_is_passed_over_aloud),
        cmocka_unit_test(a_device_that_is_too_small_gives_way_to_the_next),
        cmocka_unit_test(a_failed_allocation_shrinks_the_hot_tier_before_falling_back),
        cmocka_unit_test(any_one_allocation_may_fail),
        cmocka_unit_test(without_pinning_layers_still_stream),
        cmocka_unit_test(a_device_lost_at_any_time_fails_every_rank_alike),
        cmocka_unit_test(a_device_lost_while_the_matrix_uploads_is_passed_over),
    };
    return harness_run(tests, COUNT_OF(tests));
}
