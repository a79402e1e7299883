/* The weights that a benchmark suggests, where one rank's device is held back at every launch. */
#include "support/mock_control.h"
#include "tools/bench.h"

static void a_slow_rank_is_given_the_fewest_entries(void **state) {
    Mock *mock = mock_reset();
    Rig *rig = rig_from_model(*state, "gen:convection:8");
    const Job *job = rig->job;
    mock->setup.devices[0].capacity = 1 << 20;
    mock->setup.jitter = 0;
    mock->setup.delay[MOCK_LAUNCH] = job->rank == 0 ? 5000 : 0;
    mock_start(rig, "backend=cuda");
    lamina_bench_result result;
    assert_ok(rig->job, solver_bench(rig->solver, &result));
    assert_int_equal(strncmp(result.rank_weights, "1,", 2) == 0, job->ranks > 1);
    if (job->ranks > 1) {
        assert_ok(rig->job, rig_try_start(rig, "backend=cpu rank_weights=%s", result.rank_weights));
        const DistMatrix *copy = rig->solver->system.host->matrix;
        assert_true(job->rank > 0 || csr_nonzeros(&copy->local) < copy->nonzeros / job->ranks);
    }
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_slow_rank_is_given_the_fewest_entries)};
    return harness_run(tests, COUNT_OF(tests));
}
