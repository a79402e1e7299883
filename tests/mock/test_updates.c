/* New values and the multiplication alone, on a GPU. */
#include "support/caller.h"
#include "support/mock_control.h"

#include "base/text.h"

static void check_updates(const Job *job, Form form, const char *more, double tolerance) {
    const Mock *mock = mock_reset();
    char settings[LAMINA_NAME_SIZE];
    text_format(settings, sizeof settings, "backend=cuda%s", more);
    Caller *caller = caller_create(job->comm, form);
    caller->solver = caller_make_solver(caller, settings);
    int64_t peak = 0;
    for (uint64_t turn = 0; turn < 8; turn++) {
        caller_set_values(caller, (Values){.seed = turn % 2, .shift = 2, .exponent = turn % 2 ? 300 : 0});
        if (turn % 2)
            caller_solve(caller, caller->solver);
        const int64_t launches = mock->counters.launches;
        caller_multiply(caller, caller->solver, tolerance);
        assert_true(mock->counters.launches > launches || caller->own_rows.count == 0);
        peak = turn == 3 ? mock->counters.device_peak : peak;
    }
    assert_int_equal(mock->counters.opens, 1);
    assert_int_equal(mock->counters.device_peak, peak);
    caller_destroy(caller);
}

static void the_device_stays_open_and_nothing_piles_up(void **state) {
    const Job *job = *state;
    check_updates(job, (Form){.side = 8}, job->ranks > 1 ? " halo=ipc" : "", 1e-14);
    check_updates(job, (Form){.side = 8}, " memory_strategy=streaming reorder=always", 1e-14);
    check_updates(job, (Form){.side = 8}, " memory_strategy=pool pc=ilu", 1e-14);
    check_updates(job, (Form){.side = 8}, " memory_strategy=unified pc=amg", 1e-14);
    check_updates(job, (Form){.side = 8}, " precision=mixed", 1e-6);
    check_updates(job, (Form){.side = 5, .extra_rows = 20}, "", 1e-14);
}

static void a_solver_outlives_a_want_of_memory(void **state) {
    const Job *job = *state;
    Mock *mock = mock_reset();
    Caller *caller = caller_create(job->comm, (Form){.side = 8});
    caller->solver = caller_make_solver(caller, "backend=cuda method=cg pc=jacobi");
    caller_set_values(caller, (Values){.seed = 1, .shift = 2});
    mock->setup.faults.hidden_limit = job->rank == job->ranks - 1;
    assert_int_equal(lamina_multiply(caller->solver, caller->x, caller->y), LAMINA_UNAVAILABLE);
    mock->setup.faults.hidden_limit = 0;
    caller_solve(caller, caller->solver);
    caller_destroy(caller);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_stays_open_and_nothing_piles_up),
        cmocka_unit_test(a_solver_outlives_a_want_of_memory),
    };
    return harness_run(tests, COUNT_OF(tests));
}
