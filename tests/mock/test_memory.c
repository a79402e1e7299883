/* The memory settings, as the device sees them. Unless a test says otherwise, all ranks share one device. */
#include "base/text.h"
#include "support/mock_control.h"

#include <stdlib.h>

#define MODEL "gen:diffusion27:14"
#define GPU "backend=cuda rtol=0.01 "

typedef struct Needs {
    int64_t payload; /* this rank's */
    int64_t most;    /* of device memory on any rank, with the matrix resident */
} Needs;

static Needs needs_of(Rig *rig, const Mock *mock) {
    mock_start(rig, GPU);
    return (Needs){rig_stored(rig)->packed.payload_bytes, job_max(rig->job, mock->counters.device_peak)};
}

static int64_t streamed(const Rig *rig) {
    return device_matrix_streamed_bytes(&rig_stored(rig)->local);
}

static int64_t halo_bytes(const Rig *rig) {
    return rig->host.plan.ghosts * (int64_t)sizeof(double);
}

/* Solves, and returns the peak of all ranks together. What the library reports is what the device has seen. */
static int64_t solve_and_measure(Rig *rig, const Mock *mock) {
    assert_ok(rig->job, rig_solve(rig));
    assert_int_equal(rig->solver->device.memory.peak, mock->counters.device_peak);
    assert_int_equal(rig->solver->device.pinned.peak, mock->counters.pinned_peak);
    return job_sum(rig->job, mock->counters.device_peak);
}

static void the_hot_tier_fills_its_cap_and_the_rest_crosses_the_bus(void **state) {
    const Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    const Needs needs = needs_of(rig, mock);
    assert_int_equal(mock_count_product(rig, 0).pinned_upload_bytes, halo_bytes(rig));
    for (int64_t quarters = 0; quarters <= 4; quarters++) {
        const int64_t cap = needs.payload * quarters / 4;
        mock_start(rig, GPU "hot_tier_bytes=%lld", (long long)cap);
        const Tiers tiers = rig_stored(rig)->local.tiers;
        assert_true(tiers.hot_bytes <= cap && tiers.hot_bytes + tiers.slot_bytes >= cap);
        assert_int_equal(tiers.hot_bytes + streamed(rig), needs.payload);
        if (quarters < 4)
            assert_logged(rig, LAMINA_LOG_INFO, "hot_tier_bytes allows no more");
        solve_and_measure(rig, mock);
        const MockCounters product = mock_count_product(rig, 0);
        assert_int_equal(product.pinned_upload_bytes, streamed(rig) + halo_bytes(rig));
        assert_int_equal(product.pageable_upload_bytes, 0);
    }
    rig_destroy(rig);
}

static void ranks_on_one_device_share_what_is_free(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    const int64_t free_bytes = needs_of(rig, mock).most * rig->job->ranks * 3 / 4;
    mock->setup.devices[0].taken = mock->setup.devices[0].capacity - free_bytes;
    mock_start(rig, GPU);
    assert_in_range(solve_and_measure(rig, mock), free_bytes / 2, free_bytes);
    assert_logged(rig, LAMINA_LOG_INFO, "no room");
    assert_string_equal(rig->log[LAMINA_LOG_WARNING], "");

    mock->setup.device_count = rig->job->ranks;
    for (int32_t i = 0; i < mock->setup.device_count; i++)
        mock->setup.devices[i] = mock->setup.devices[0];
    mock_start(rig, GPU);
    assert_int_equal(streamed(rig) > 0, rig->job->ranks == 1);
    rig_destroy(rig);
}

static void strategies_leave_their_own_share_of_the_device_free(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    const int64_t most = needs_of(rig, mock).most * rig->job->ranks;
    mock->setup.devices[0].capacity = most * 3 / 2;
    mock_start(rig, GPU "memory_strategy=adaptive");
    assert_int_equal(streamed(rig), 0);
    mock_start(rig, GPU "memory_strategy=conservative");
    assert_in_range(solve_and_measure(rig, mock), most / 2, most * 3 / 4);

    mock->setup.devices[0].capacity = most + most / 12;
    mock_start(rig, GPU "memory_strategy=adaptive");
    assert_true(job_sum(rig->job, streamed(rig)) > 0);
    mock_start(rig, GPU "memory_strategy=aggressive");
    assert_int_equal(streamed(rig), 0);
    assert_true(solve_and_measure(rig, mock) <= mock->setup.devices[0].capacity);
    rig_destroy(rig);
}

static void streaming_unified_and_pool_place_the_matrix_as_they_say(void **state) {
    const Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    const Needs needs = needs_of(rig, mock);
    assert_true(mock->counters.allocations > 1);
    assert_int_equal(mock_count_product(rig, 0).launches_on_host_memory, 0);

    mock_start(rig, GPU "memory_strategy=streaming");
    assert_int_equal(mock_count_product(rig, 0).pinned_upload_bytes, needs.payload + halo_bytes(rig));

    mock_start(rig, GPU "memory_strategy=unified");
    assert_true(mock->counters.device_peak <= needs.most - needs.payload / 2);
    const MockCounters unified = mock_count_product(rig, 0);
    assert_true(unified.launches_on_host_memory > 0);
    assert_int_equal(unified.pinned_upload_bytes + unified.pageable_upload_bytes, halo_bytes(rig));
    assert_unavailable(rig, "pinned_host_bytes", GPU "memory_strategy=unified pinned_host_bytes=64KiB");

    for (int64_t cap = needs.payload; cap >= needs.payload / 2; cap /= 2) {
        mock_start(rig, GPU "memory_strategy=pool method=gmres hot_tier_bytes=%lld", (long long)cap);
        solve_and_measure(rig, mock);
        assert_int_equal(mock->counters.allocations, 1);
    }
    rig_destroy(rig);
}

static void without_streaming_a_matrix_that_does_not_fit_is_refused(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    Needs needs = needs_of(rig, mock);
    mock_start(rig, GPU "layer_streaming=false");
    MPI_Bcast(&needs.payload, 1, MPI_INT64_T, 0, rig->job->comm);
    mock->setup.devices[0].capacity = needs.most * rig->job->ranks * 2 / 3;
    assert_unavailable(rig, text_count(needs.payload).text, GPU "layer_streaming=false");
    assert_unavailable(rig, "layer_streaming", "min_problem_size=0 layer_streaming=false");
    rig_destroy(rig);
}

static void vectors_that_do_not_fit_give_a_number_of_devices(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    mock->setup.devices[0].capacity = 64 << 10;
    assert_unavailable(rig, "such devices", GPU);
    rig_destroy(rig);
}

/* Swapping neighbours breaks BiCGStab down at once on this b, so GMRES takes over and needs room for its basis. */
static void a_method_that_takes_over_shortens_its_restart_to_fit(void **state) {
    enum { ROWS = 1024 };
    static const char *const strategies[] = {"adaptive", "pool", "streaming"};
    Mock *mock = mock_reset();
    double *swap = rig_doubles(*state, (int64_t)ROWS * ROWS);
    for (int32_t row = 0; row < ROWS; row++)
        swap[row * ROWS + (row ^ 1)] = 1 + row % 2;
    Rig *rig = rig_from_dense(*state, ROWS, swap);
    free(swap);
    for (int32_t row = 0; row < rig->matrix.rows.count; row++)
        rig->b[row] = (double)((rig->matrix.rows.first + row) % 2);
    mock->setup.devices[0].capacity = 30 * (int64_t)sizeof(double) * ROWS;
    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        mock_start(rig, GPU "pc=none memory_strategy=%s", strategies[i]);
        assert_true(solve_and_measure(rig, mock) <= mock->setup.devices[0].capacity);
        assert_string_equal(rig->result.method, "gmres");
        assert_logged(rig, LAMINA_LOG_INFO, "no more vectors fit");
    }
    rig_destroy(rig);
}

static void pinned_memory_stays_under_its_cap(void **state) {
    static const int64_t caps[] = {0, 4096, 10000, 50000, 100000, 300000};
    const Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    for (size_t i = 0; i < 2 * COUNT_OF(caps); i++) {
        const int64_t cap = caps[i / 2];
        mock_start(rig,
                   GPU "memory_strategy=streaming pinned_host_bytes=%lld prefer_direct_host_dma=%s "
                       "pinned_staging_threshold_bytes=0",
                   (long long)cap, i % 2 == 0 ? "true" : "false");
        solve_and_measure(rig, mock);
        assert_in_range(mock->counters.pinned_peak, cap / 3, cap);
        if (cap >= 100000)
            assert_int_equal(mock_count_product(rig, 0).pageable_upload_bytes, 0);
    }
    rig_destroy(rig);
}

/* The host waits for a piece of the staging ring before it fills it, and never for a layer pinned in place. */
static void cold_layers_go_direct_or_staged_or_to_the_driver(void **state) {
    const Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    const Needs needs = needs_of(rig, mock);
    mock_start(rig, GPU "memory_strategy=streaming");
    const int64_t layers = rig_stored(rig)->local.tiers.cold_layers;
    assert_true(mock->counters.pinned_peak >= needs.payload);
    assert_true(mock_count_product(rig, 0).host_waits <= 2);

    mock_start(rig, GPU "memory_strategy=streaming prefer_direct_host_dma=false pinned_staging_threshold_bytes=1KiB");
    const MockCounters staged = mock_count_product(rig, 0);
    assert_int_equal(staged.pinned_upload_bytes, needs.payload + halo_bytes(rig));
    assert_true(staged.host_waits >= layers);

    mock_start(rig, GPU "memory_strategy=streaming prefer_direct_host_dma=false pinned_staging_threshold_bytes=1MiB");
    assert_int_equal(mock_count_product(rig, 0).pageable_upload_bytes, needs.payload);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hot_tier_fills_its_cap_and_the_rest_crosses_the_bus),
        cmocka_unit_test(ranks_on_one_device_share_what_is_free),
        cmocka_unit_test(strategies_leave_their_own_share_of_the_device_free),
        cmocka_unit_test(streaming_unified_and_pool_place_the_matrix_as_they_say),
        cmocka_unit_test(without_streaming_a_matrix_that_does_not_fit_is_refused),
        cmocka_unit_test(vectors_that_do_not_fit_give_a_number_of_devices),
        cmocka_unit_test(a_method_that_takes_over_shortens_its_restart_to_fit),
        cmocka_unit_test(pinned_memory_stays_under_its_cap),
        cmocka_unit_test(cold_layers_go_direct_or_staged_or_to_the_driver),
    };
    return harness_run(tests, COUNT_OF(tests));
}
