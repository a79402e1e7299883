/* Which device each rank takes. All ranks run on one host. */
#include "base/memory.h"
#include "base/text.h"
#include "base/threads.h"
#include "device/waking.h"
#include "lamina/lamina.h"
#include "support/mock_control.h"

#include <stdlib.h>

#define MODEL "gen:diffusion7:6"
#define AUTO "min_problem_size=0 "

/* `device` is numbered as in the mock's setup, whatever the rank sees. */
static void check_choice(Rig *rig, const char *settings, int32_t device) {
    mock_start(rig, AUTO "%s", settings);
    assert_int_equal(rig->solver->device.kind, BACKEND_CUDA);
    assert_int_equal(mock_of(BACKEND_CUDA)->counters.opens, 1);
    assert_int_equal(mock_of(BACKEND_CUDA)->counters.opened, device);
}

static bool warned_of_idle_devices(const Rig *rig) {
    return job_max(rig->job, strstr(rig->log[LAMINA_LOG_WARNING], "idle") != NULL) != 0;
}

static void ranks_spread_over_the_devices_or_are_warned(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    const Job *job = rig->job;
    for (int32_t devices = 1; devices <= 5; devices++) {
        mock->setup.device_count = devices;
        check_choice(rig, "", job->rank % devices);
        assert_false(warned_of_idle_devices(rig));
        check_choice(rig, "device_selection=round-robin", job->rank % devices);
        assert_false(warned_of_idle_devices(rig));
        check_choice(rig, "device_selection=first", 0);
        assert_int_equal(warned_of_idle_devices(rig), job->ranks > 1 && devices > 1);
    }
    rig_destroy(rig);
}

static void slices_of_one_card_are_different_devices(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    mock->setup.device_count = 4;
    mock->setup.one_card = true;
    check_choice(rig, "", rig->job->rank);
    assert_int_equal(rig->solver->selection.sharers, 1);
    rig_destroy(rig);
}

static void an_integrated_gpu_gets_half_of_the_hosts_memory_cache_included(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    MockDevice *device = &mock->setup.devices[0];
    device->is_integrated = true;
    device->capacity = INT64_C(1) << 50;
    device->taken = device->capacity - (16 << 20);
    check_choice(rig, "device_selection=first", 0);
    assert_in_range(rig->solver->device.memory.cap, 32 << 20, memory_installed() / 2 / rig->job->node_ranks);
    rig_destroy(rig);
}

static void most_memory_and_highest_compute_go_by_merit(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    const int64_t gib = INT64_C(1) << 30;
    mock->setup.device_count = 4;
    MockDevice *devices = mock->setup.devices;
    devices[0].capacity = 99 * gib; /* the largest, but nearly full */
    devices[0].taken = 98 * gib;
    devices[2].capacity = 40 * gib;
    devices[0].compute_units = 200; /* the most units, but slow ones */
    devices[0].megahertz = 10;
    devices[1].compute_units = 1;
    devices[1].megahertz = 4000;
    devices[3].compute_units = 25;
    devices[3].megahertz = 2000;
    check_choice(rig, "device_selection=most-memory", 2);
    check_choice(rig, "device_selection=highest-compute", 3);

    mock->setup = mock_default_setup();
    mock->setup.device_count = 4;
    check_choice(rig, "device_selection=most-memory", rig->job->rank);
    check_choice(rig, "device_selection=highest-compute", rig->job->rank);
    rig_destroy(rig);
}

/* On a host of several NUMA nodes an unbound rank is near none of them, and then the order is the plain one. */
static void auto_takes_the_nearest_device_first(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    const int64_t near_ranks = job_sum(rig->job, threads_are_on_node(0));
    mock->setup.device_count = MOCK_MAX_DEVICES;
    for (int32_t i = 0; i < MOCK_MAX_DEVICES; i++)
        mock->setup.devices[i].numa_node = i < 4 ? 999 : 0;
    mock_start(rig, AUTO);
    assert_int_equal(mock->counters.opened >= 4, threads_are_on_node(0));
    assert_int_equal(job_sum(rig->job, 1 << mock->counters.opened),
                     (((1 << near_ranks) - 1) << 4) + (1 << (rig->job->ranks - near_ranks)) - 1);
    check_choice(rig, "device_selection=round-robin", rig->job->rank);
    rig_destroy(rig);
}

static void an_ordinal_is_taken_or_refused(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    mock->setup.device_count = 4;
    check_choice(rig, "device_ordinal=2", 2);
    assert_int_equal(warned_of_idle_devices(rig), rig->job->ranks > 1);
    check_choice(rig, "device_selection=ordinal device_ordinal=3,2,1,0", 3 - rig->job->rank);
    assert_unavailable(rig, "device_ordinal", AUTO "device_ordinal=4");
    assert_unavailable(rig, "device_ordinal", "backend=cuda device_ordinal=%d",
                       rig->job->rank == rig->job->ranks - 1 ? 7 : 0);
    assert_int_equal(mock->counters.opens, 0);
    assert_int_equal(mock_try_start(rig, AUTO "device_ordinal=0,1"),
                     rig->job->ranks > 2 ? LAMINA_BAD_INPUT : LAMINA_OK);
    rig_destroy(rig);
}

static void ranks_may_see_different_devices(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    const int rank = rig->job->rank;
    mock->setup.device_count = MOCK_MAX_DEVICES;
    setenv("CUDA_VISIBLE_DEVICES", "5,3", 1);
    check_choice(rig, "", rank % 2 == 0 ? 5 : 3);
    check_choice(rig, "device_ordinal=1", 3);

    /* As under srun --gpus-per-task=1: every rank's device is number 0, and none is shared. */
    setenv("CUDA_VISIBLE_DEVICES", text_count(7 - rank).text, 1);
    check_choice(rig, "", 7 - rank);
    assert_int_equal(rig->solver->selection.sharers, 1);
    assert_string_equal(rig->log[LAMINA_LOG_WARNING], "");

    setenv("CUDA_VISIBLE_DEVICES", rank % 2 == 0 ? "0,1" : "1,0", 1);
    check_choice(rig, "", rank % 2);

    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    assert_unavailable(rig, "CUDA_VISIBLE_DEVICES", "backend=cuda");
    rig_destroy(rig);
}

static void auto_goes_down_its_list_and_a_named_back_end_is_required(void **state) {
    Mock *cuda = mock_reset(), *rocm = mock_of(BACKEND_ROCM);
    Rig *rig = rig_from_model(*state, MODEL);
    assert_unavailable(rig, "backend rocm", "backend=rocm");
    rocm->setup.device_count = 1;
    check_choice(rig, "", 0);
    mock_start(rig, "backend=rocm");
    assert_true(rocm->counters.opens == 1 && cuda->counters.queries == 0);
    cuda->setup.device_count = 0;
    mock_start(rig, AUTO);
    assert_int_equal(rig->solver->device.kind, BACKEND_ROCM);
    rocm->setup.device_count = 0;
    mock_start(rig, AUTO);
    assert_false(backend_is_gpu(rig->solver->device.kind));
    assert_unavailable(rig, "allow_cpu_fallback", AUTO "allow_cpu_fallback=false");
    rig_destroy(rig);
}

static void no_gpu_is_touched_when_disabled_or_for_a_small_matrix(void **state) {
    static const char *const settings[] = {AUTO "enabled=false", "min_problem_size=217", AUTO "backend=cpu"};
    const Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, MODEL);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        mock_start(rig, "%s", settings[i]);
        assert_ok(rig->job, rig_solve(rig));
        assert_int_equal(mock->counters.queries + mock->counters.opens, 0);
    }
    check_choice(rig, "min_problem_size=216", 0);
    check_choice(rig, "min_problem_size=217 backend=cuda", 0);
    rig_destroy(rig);
}

/* The mocks run the scalar kernels, so even the bits agree. */
static void ranks_of_one_job_may_use_different_back_ends(void **state) {
    static const char *const settings[] = {"backend=cuda memory_strategy=streaming", "backend=cpu", "backend=rocm"};
    static const char *const methods[] = {"cg", "bicgstab", "gmres"};
    mock_reset();
    mock_of(BACKEND_ROCM)->setup.device_count = 1;
    Rig *rig = rig_from_model(*state, MODEL);
    for (int i = 0; i < 3; i++) {
        mock_start(rig, "backend=cpu method=%s", methods[i]);
        assert_ok(rig->job, rig_solve(rig));
        const uint64_t alike = rig_fingerprint(rig);
        mock_start(rig, "%s method=%s", settings[(rig->job->rank + i) % 3], methods[i]);
        assert_ok(rig->job, rig_solve(rig));
        assert_int_equal(rig_fingerprint(rig), alike);
    }
    rig_destroy(rig);
}

static int64_t opens_on_waking(const Config *config, int32_t devices, int64_t rows) {
    Mock *mock = mock_reset();
    mock->setup.device_count = devices;
    Waking waking = {.config = config};
    waking_begin(&waking, rows);
    waking_finish(&waking);
    return mock->counters.opens;
}

static void only_a_gpu_that_will_be_taken_is_started_early(void **state) {
    (void)state;
    lamina_config *config = lamina_config_create();
    const int64_t rows = config->min_problem_size;
    assert_int_equal(opens_on_waking(config, 1, rows), 1);
    assert_int_equal(opens_on_waking(config, 1, rows - 1), 0);
    assert_int_equal(opens_on_waking(config, 2, rows), 0);
    assert_true(spec_set(&config->tree, "method", "direct"));
    assert_int_equal(opens_on_waking(config, 1, rows), 0);
    assert_true(spec_set(&config->tree, "method", ""));
    config->enabled = false;
    assert_int_equal(opens_on_waking(config, 1, rows), 0);
    lamina_config_destroy(config);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_gpu_that_will_be_taken_is_started_early),
        cmocka_unit_test(ranks_spread_over_the_devices_or_are_warned),
        cmocka_unit_test(slices_of_one_card_are_different_devices),
        cmocka_unit_test(an_integrated_gpu_gets_half_of_the_hosts_memory_cache_included),
        cmocka_unit_test(most_memory_and_highest_compute_go_by_merit),
        cmocka_unit_test(auto_takes_the_nearest_device_first),
        cmocka_unit_test(an_ordinal_is_taken_or_refused),
        cmocka_unit_test(ranks_may_see_different_devices),
        cmocka_unit_test(auto_goes_down_its_list_and_a_named_back_end_is_required),
        cmocka_unit_test(no_gpu_is_touched_when_disabled_or_for_a_small_matrix),
        cmocka_unit_test(ranks_of_one_job_may_use_different_back_ends),
    };
    return harness_run(tests, COUNT_OF(tests));
}
