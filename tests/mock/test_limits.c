/* Devices that lack something: double precision, large buffers, or hardware. */
#include "support/mock_control.h"

#include <math.h>

#define AUTO "min_problem_size=0 "

static void check_solves_in_single(Rig *rig, const char *settings) {
    static const char *const methods[] = {"cg", "bicgstab", "gmres"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        mock_start(rig, AUTO "method=%s rtol=1e-12 %s", methods[i], settings);
        assert_ok(rig->job, rig_solve(rig));
        assert_logged(rig, LAMINA_LOG_INFO, "single precision");
        const MockCounters *counters = &mock_of(BACKEND_CUDA)->counters;
        assert_true(counters->launches > 0);
        assert_int_equal(counters->single_launches, rig->solver->device.single ? counters->launches : 0);
    }
}

static void single_precision_reaches_a_double_tolerance(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, "gen:diffusion7:7");
    check_solves_in_single(rig, "precision=mixed");
    assert_true(rig->solver->device.single);
    check_solves_in_single(rig, "precision=mixed memory_strategy=streaming");
    mock->setup.devices[0].has_double = rig->job->rank > 0;
    check_solves_in_single(rig, "");
    assert_int_equal(rig->solver->device.single, rig->job->rank == 0);
    assert_unavailable(rig, "no double precision", "backend=cuda precision=double");
    rig_destroy(rig);
}

/* Floats cannot hold these entries, but their exponent is taken out first. */
static void single_precision_takes_any_scale(void **state) {
    mock_reset();
    for (int32_t exponent = -900; exponent <= 900; exponent += 600) {
        const double u = ldexp(1, exponent);
        Rig *rig = rig_from_dense(*state, 3, (const double[]){4 * u, u, 0, u, 3 * u, u, 0, u, 5 * u});
        mock_start(rig, "backend=cuda precision=mixed");
        assert_ok(rig->job, rig_solve(rig));
        rig_destroy(rig);
    }
}

/* As floats, the two rows are equal. */
static void single_precision_fails_honestly(void **state) {
    mock_reset();
    Rig *rig = rig_from_dense(*state, 2, (const double[]){1, 1, 1, 1 + 1e-9});
    mock_start(rig, "backend=cuda precision=mixed rtol=1e-5");
    assert_int_equal(rig_solve(rig), LAMINA_NOT_CONVERGED);
    assert_says(rig->result.reason, "--precision double");
    mock_start(rig, "backend=cuda precision=double rtol=1e-5");
    assert_ok(rig->job, rig_solve(rig));
    rig_destroy(rig);
}

/* The mock aborts at an allocation past its limit. */
static void a_matrix_is_split_at_the_largest_buffer(void **state) {
    static const char *const strategies[] = {"adaptive", "pool", "streaming"};
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, "gen:diffusion27:16");
    mock_start(rig, "backend=cuda");
    assert_ok(rig->job, rig_solve(rig));
    const uint64_t whole = rig_fingerprint(rig);
    mock->setup.devices[0].largest_buffer = 64 << 10;
    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        mock_start(rig, "backend=cuda memory_strategy=%s", strategies[i]);
        assert_true(rig_stored(rig)->local.hot_blocks + rig_stored(rig)->local.tiers.cold_layers > 2);
        assert_ok(rig->job, rig_solve(rig));
        assert_int_equal(rig_fingerprint(rig), whole);
    }
    assert_unavailable(rig, "largest buffer", "backend=cuda memory_strategy=unified");
    mock->setup.devices[0].largest_buffer = 4 << 10;
    assert_unavailable(rig, "buffer", "backend=cuda");
    rig_destroy(rig);
}

static void only_a_named_back_end_takes_a_software_device(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, "gen:diffusion7:6");
    mock->setup.devices[0].software = true;
    mock_start(rig, AUTO);
    assert_true(device_is_host(&rig->solver->device));
    mock_start(rig, "backend=cuda");
    assert_int_equal(mock->counters.opens, 1);
    mock->setup.device_count = 2;
    mock_start(rig, "backend=cuda");
    assert_int_equal(mock->counters.opened, 1);
    mock_start(rig, "backend=cuda device_ordinal=0");
    assert_int_equal(mock->counters.opened, 0);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_precision_reaches_a_double_tolerance),
        cmocka_unit_test(single_precision_takes_any_scale),
        cmocka_unit_test(single_precision_fails_honestly),
        cmocka_unit_test(a_matrix_is_split_at_the_largest_buffer),
        cmocka_unit_test(only_a_named_back_end_takes_a_software_device),
    };
    return harness_run(tests, COUNT_OF(tests));
}
