/* Multigrid on a device that is short of memory, or fails. */
#include "amg/hierarchy.h"
#include "device/profile.h"
#include "support/mock_control.h"

#include <stdlib.h>

#define MODEL "gen:diffusion27:22"
#define AMG "backend=cuda pc=amg rtol=0.01 "

static Mock *quick_mock(void) {
    Mock *mock = mock_reset();
    mock->setup.jitter = 0;
    return mock;
}

static uint64_t solve(Rig *rig) {
    assert_ok(rig->job, rig_solve(rig));
    return rig_fingerprint(rig);
}

static void less_memory_moves_the_set_up_and_then_streams_the_finest_levels(void **state) {
    Mock *mock = quick_mock();
    Rig *rig = rig_from_model(*state, MODEL);
    mock_start(rig, AMG);
    const uint64_t roomy = solve(rig);
    assert_true(rig->result.multigrid->built_on_device);
    const Hierarchy *hierarchy = rig_krylov(rig)->pc->state;
    const int64_t copy = hierarchy->levels[0].matrix.stored.packed.payload_bytes; /* in floats, which goes first */
    const int64_t held = job_max(rig->job, rig->solver->device.memory.bytes - copy) * rig->job->ranks;
    for (int64_t eighths = 12; eighths >= 6; eighths -= eighths > 8 ? 5 : 1) {
        mock->setup.devices[0].capacity = held * eighths / 8;
        mock_start(rig, AMG);
        assert_int_equal(solve(rig), roomy);
        const lamina_multigrid_info *info = rig->result.multigrid;
        assert_false(info->built_on_device);
        assert_int_equal(job_max(rig->job, rig_stored(rig)->local.tiers.cold_layers > 0), eighths < 8);
        assert_int_equal(info->levels[info->level_count - 1].streamed_bytes, 0);
    }
    rig_destroy(rig);
}

static void the_levels_obey_the_memory_settings(void **state) {
    quick_mock();
    Rig *rig = rig_from_model(*state, MODEL);
    mock_start(rig, AMG);
    const uint64_t roomy = solve(rig);

    /* The matrix alone fits, so the levels are made on the device and then have to leave it. */
    const long long payload = rig_stored(rig)->packed.payload_bytes;
    mock_start(rig, AMG "hot_tier_bytes=%lld", payload);
    assert_int_equal(solve(rig), roomy);
    assert_true(rig->result.multigrid->built_on_device);
    assert_true(rig_stored(rig)->local.tiers.cold_layers > 0);

    static const char *const strategies[] = {"streaming", "unified"};
    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        mock_start(rig, AMG "memory_strategy=%s", strategies[i]);
        assert_int_equal(solve(rig), roomy);
        const lamina_multigrid_info *info = rig->result.multigrid;
        for (int32_t level = 0; level < info->level_count; level++)
            assert_int_equal(info->levels[level].streamed_bytes, info->levels[level].packed_bytes);
    }
    rig_destroy(rig);
}

/* The columns are all alike, so their number does not change the iterations. */
static int64_t passes_over_layers(Rig *rig, Mock *mock, int32_t count) {
    const int64_t rows = rig->matrix.rows.count;
    double *x = rig_doubles(rig->job, count * rows);
    RhsPair columns[MAX_RHS];
    for (int32_t c = 0; c < count; c++)
        columns[c] = (RhsPair){.b = rig->b, .x = x + c * rows};
    mock_start(rig, AMG "method=cg memory_strategy=streaming");
    mock->counters = (MockCounters){0};
    assert_ok(rig->job, solver_solve(rig->solver, columns, count, &rig->result));
    free(x);
    int64_t launches = 0;
    for (KernelId kernel = 0; kernel < KERNEL_COUNT; kernel++)
        if (kernel == KERNEL_SPMM || kernel_first_with_label(kernel) == KERNEL_SPMV)
            launches += mock->counters.kernels[kernel].launches;
    return launches;
}

static void a_cycle_streams_each_matrix_once_for_all_columns(void **state) {
    Mock *mock = quick_mock();
    Rig *rig = rig_from_model(*state, "gen:poisson7:12");
    const int64_t for_two = passes_over_layers(rig, mock, 2);
    assert_true(rig->result.multigrid->level_count > 1 && for_two > 0);
    assert_int_equal(passes_over_layers(rig, mock, 5), for_two);
    rig_destroy(rig);
}

/* The finest two levels have six each. */
static void a_cycle_exchanges_no_halo_below_the_first_coarse_level(void **state) {
    quick_mock();
    Rig *rig = rig_from_model(*state, "gen:poisson7:52");
    int64_t exchanges[2];
    for (int32_t run = 0; run < 2; run++) {
        mock_start(
            rig, "backend=cuda pc=amg method=cg halo=staged enable_profiling=true pc.coarse_rows=20 max_iterations=%d",
            2 + 2 * run);
        assert_int_equal(rig_solve(rig), LAMINA_NOT_CONVERGED);
        exchanges[run] = job_max(rig->job, rig->solver->device.profile->totals[LABEL_HALO].calls);
    }
    assert_true(rig->result.multigrid->level_count > 4);
    assert_int_equal(exchanges[1] - exchanges[0], rig->job->ranks > 1 ? 2 * (1 + 2 * 6) : 0);
    rig_destroy(rig);
}

/* The faults strike the last rank, and the mock aborts on any leak. */
static void a_fault_anywhere_in_the_set_up_is_survived_or_agreed(void **state) {
    enum { PLACES = 12 };
    Mock *mock = quick_mock();
    Rig *rig = rig_from_model(*state, "gen:elasticity:6");
    const bool is_struck = rig->job->rank == rig->job->ranks - 1;
    mock_start(rig, AMG);
    const MockCounters counted = mock->counters;
    const uint64_t sound = solve(rig);
    for (int64_t place = 1; place <= PLACES; place++) {
        mock->setup.faults = (MockFaults){.allocation = is_struck * place * counted.allocations / PLACES};
        mock_start(rig, AMG);
        assert_int_equal(solve(rig), sound);
        mock->setup.faults = (MockFaults){.launch = is_struck * place * counted.launches / PLACES};
        assert_unavailable(rig, "failed to", AMG);
        mock->setup.faults = (MockFaults){.copy = is_struck * place * counted.copies / PLACES};
        assert_unavailable(rig, "failed to", AMG);
    }
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(less_memory_moves_the_set_up_and_then_streams_the_finest_levels),
        cmocka_unit_test(the_levels_obey_the_memory_settings),
        cmocka_unit_test(a_cycle_streams_each_matrix_once_for_all_columns),
        cmocka_unit_test(a_cycle_exchanges_no_halo_below_the_first_coarse_level),
        cmocka_unit_test(a_fault_anywhere_in_the_set_up_is_survived_or_agreed)};
    return harness_run(tests, COUNT_OF(tests));
}
