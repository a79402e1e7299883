/* The settings for streams, kernels, dispatch and profiling, as the device sees them. */
#include "device/dispatch.h"
#include "device/profile.h"
#include "support/mock_control.h"

#define MODEL "gen:diffusion27:16"
#define GPU "backend=cuda "

static MockCounters count_solve(Rig *rig, Mock *mock, const char *settings, int32_t iterations) {
    mock_start(rig, GPU "%s rtol=1e-14 max_iterations=%d", settings, iterations);
    mock->counters = (MockCounters){0};
    assert_int_equal(rig_solve(rig), LAMINA_NOT_CONVERGED);
    assert_int_equal(rig->result.iterations, iterations);
    return mock->counters;
}

/* On several ranks the host takes part in every reduction. */
static void one_rank_does_not_wait_for_each_iteration(void **state) {
    static const char *const methods[] = {"method=cg", "method=bicgstab", "method=gmres",
                                          "method=cg kernel_optimizations.graphs=false"};
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, "gen:jumps:10");
    for (size_t i = 0; rig->job->ranks == 1 && i < COUNT_OF(methods); i++) {
        const int64_t shorter = count_solve(rig, mock, methods[i], 4).host_waits;
        assert_in_range(count_solve(rig, mock, methods[i], 4 + 64).host_waits - shorter, 0, 64 / 16);
    }
    const int64_t replays = count_solve(rig, mock, "", 4).replays;
    assert_int_equal(replays > 0, rig->job->ranks == 1);
    assert_int_equal(count_solve(rig, mock, "kernel_optimizations.graphs=false", 4).replays, 0);
    rig_destroy(rig);
}

static void synchronous_execution_waits_after_every_operation(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    const MockCounters waiting = count_solve(rig, mock, "hot_tier_bytes=100KiB async_execution=false", 3);
    assert_true(waiting.host_waits >= waiting.launches + waiting.copies);
    const MockCounters overlapping = count_solve(rig, mock, "hot_tier_bytes=100KiB", 3);
    assert_true(overlapping.host_waits < (overlapping.launches + overlapping.copies) / 2);
    rig_destroy(rig);
}

/* The halo is uploaded on a stream of its own, and the main stream multiplies the hot tier. */
static void as_many_streams_work_as_were_asked_for(void **state) {
    mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    for (int32_t count = 1; count <= 5; count += 2) {
        mock_start(rig, GPU "hot_tier_bytes=40KiB transfer_stream_count=%d", count);
        assert_int_equal(__builtin_popcountll(mock_count_product(rig, 0).uploading_streams),
                         count + (rig->job->ranks > 1));
        mock_start(rig, GPU "hot_tier_bytes=40KiB num_streams=%d", count);
        assert_int_equal(__builtin_popcountll(mock_count_product(rig, 0).multiplying_streams), count);
    }
    rig_destroy(rig);
}

static void the_first_layers_are_uploaded_ahead_of_the_product(void **state) {
    const Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    mock_start(rig, GPU "memory_strategy=streaming");
    assert_int_equal(mock->counters.launches, 0);
    assert_true(mock->counters.pinned_upload_bytes >= 4 * rig_stored(rig)->packed.layers[0].bytes);
    rig_destroy(rig);
}

static void each_optimization_changes_what_is_launched(void **state) {
    static const struct {
        const char *name;
        int32_t flag;
    } plain[] = {{"vectorized_loads", FLAG_NARROW_LOADS},
                 {"loop_unrolling", FLAG_NOT_UNROLLED},
                 {"shared_memory_tiling", FLAG_TABLE_IN_PLACE}};
    mock_reset();
    Rig *rig = rig_from_model(*state, "gen:poisson27:16");
    mock_start(rig, GPU);
    const int64_t payload = rig_stored(rig)->packed.payload_bytes;
    MockCounters seen = mock_count_product(rig, FLAG_SUM_W_Y);
    assert_int_equal(seen.kernels[KERNEL_SPMV_CODED].flags, FLAG_SUM_W_Y);
    assert_int_equal(seen.kernels[KERNEL_SPMV_PLAIN].launches + seen.kernels[KERNEL_PRODUCT_SUMS].launches, 0);
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        mock_start(rig, GPU "kernel_optimizations.%s=false", plain[i].name);
        assert_int_equal(mock_count_product(rig, 0).kernels[KERNEL_SPMV_PLAIN].flags, plain[i].flag);
    }
    mock_start(rig, GPU "kernel_optimizations.fusion=false");
    seen = mock_count_product(rig, FLAG_SUM_W_Y);
    assert_int_equal(seen.kernels[KERNEL_SPMV_CODED].flags, 0);
    assert_int_equal(seen.kernels[KERNEL_PRODUCT_SUMS].launches, 1);

    mock_start(rig, GPU "memory_strategy=streaming kernel_optimizations.value_compression=false");
    assert_true(mock_count_product(rig, 0).pinned_upload_bytes > 2 * payload);
    mock_start(rig, GPU "memory_strategy=streaming kernel_optimizations.index_compression=false");
    assert_true(mock_count_product(rig, 0).pinned_upload_bytes > 2 * payload);
    rig_destroy(rig);
}

static void a_group_takes_one_tile(void **state) {
    mock_reset();
    Rig *rig = rig_from_sample(*state, (Sample){SHAPE_EMPTY, {20480, 20480, 20480}, 0});
    for (int32_t tile = 64; tile <= 2048; tile *= 2) {
        mock_start(rig, GPU "kernel_optimizations.value_compression=false tile_size=%d", tile);
        const Dispatch dispatch = mock_count_product(rig, 0).kernels[KERNEL_SPMV].dispatch;
        assert_int_equal(dispatch.work_groups, 20480 / tile);
        assert_string_equal(dispatch.label, "spmv");
    }
    rig_destroy(rig);
}

static void dispatch_overrides_one_label_and_the_solve_holds(void **state) {
    static const KernelId kernels[] = {KERNEL_SPMV, KERNEL_CG_START, KERNEL_CG_UPDATE, KERNEL_CG_SOLUTION};
    const Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, "gen:diffusion7:8");
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        mock_start(rig, GPU "dispatch.%s.work_groups=77", kernel_label(kernels[i]));
        assert_ok(rig->job, rig_solve(rig));
        for (size_t k = 0; k < COUNT_OF(kernels); k++)
            assert_int_equal(mock->counters.kernels[kernels[k]].dispatch.work_groups, k == i ? 77 : 1);
    }
    rig_destroy(rig);
}

/* The mock's groups are single threads, so the sizes are asked of a device that only claims larger ones. */
static void a_group_size_follows_the_tile_the_override_and_the_device(void **state) {
    Job *job = *state;
    Config config = config_defaults();
    Device device = {.config = &config, .properties = {.compute_units = 10, .group_size = MAX_GROUP_SIZE}};
    assert_int_equal(dispatch_choose(&device, KERNEL_SPMV, 1000).group_size, 128);
    assert_ok(job, config_set(&config, "tile_size", "128", &job->error));
    assert_int_equal(dispatch_choose(&device, KERNEL_SPMV, 1000).group_size, 64);
    assert_ok(job, config_set(&config, "dispatch.spmv.group_size", "96", &job->error));
    assert_int_equal(dispatch_choose(&device, KERNEL_SPMV_CODED, 1000).group_size, 96);
    assert_int_equal(dispatch_choose(&device, KERNEL_DOT, 10000).group_size, MAX_GROUP_SIZE);
    assert_int_equal(dispatch_choose(&device, KERNEL_DOT, 1000).group_size, 128);
    device.properties.group_size = 32;
    assert_int_equal(dispatch_choose(&device, KERNEL_SPMV, 1000).group_size, 32);
}

static void profiling_names_and_counts_all_work(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    assert_int_equal(count_solve(rig, mock, "", 3).ranges, 0);
    assert_null(rig->solver->device.profile);
    const MockCounters seen = count_solve(rig, mock, "memory_strategy=streaming enable_profiling=true", 3);
    assert_int_equal(seen.ranges, seen.launches + seen.copies);
    profile_collect(&rig->solver->device);
    const LabelTotal *totals = rig->solver->device.profile->totals;
    assert_int_equal(totals[KERNEL_SPMV].calls, seen.kernels[KERNEL_SPMV].launches);
    assert_int_equal(totals[KERNEL_CG_UPDATE].calls, 3);
    assert_int_equal(totals[LABEL_LAYER_UPLOAD].bytes, 4 * rig_stored(rig)->packed.payload_bytes);
    assert_int_equal(totals[LABEL_HALO].calls, rig->job->ranks > 1 ? 4 : 0);
    assert_true(totals[KERNEL_SPMV].seconds > 0);
    rig_destroy(rig);
}

static void tensor_cores_are_reported_as_unused(void **state) {
    mock_reset();
    Rig *rig = rig_from_model(*state, "gen:poisson7:3");
    mock_start(rig, GPU "tensor_cores.precision=tf32");
    assert_logged(rig, LAMINA_LOG_WARNING, "tensor_cores: unused");
    mock_start(rig, GPU);
    assert_logged(rig, LAMINA_LOG_DETAIL, "tensor_cores: unused");
    mock_start(rig, GPU "tensor_cores.enabled=false");
    assert_null(strstr(rig->log[LAMINA_LOG_DETAIL], "tensor_cores"));
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_rank_does_not_wait_for_each_iteration),
        cmocka_unit_test(synchronous_execution_waits_after_every_operation),
        cmocka_unit_test(as_many_streams_work_as_were_asked_for),
        cmocka_unit_test(the_first_layers_are_uploaded_ahead_of_the_product),
        cmocka_unit_test(each_optimization_changes_what_is_launched),
        cmocka_unit_test(a_group_takes_one_tile),
        cmocka_unit_test(dispatch_overrides_one_label_and_the_solve_holds),
        cmocka_unit_test(a_group_size_follows_the_tile_the_override_and_the_device),
        cmocka_unit_test(profiling_names_and_counts_all_work),
        cmocka_unit_test(tensor_cores_are_reported_as_unused),
    };
    return harness_run(tests, COUNT_OF(tests));
}
