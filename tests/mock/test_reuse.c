/* What new values keep of a set-up, on the CPU and on a GPU, and with arrays on either side of the bus. */
#include "support/caller.h"
#include "support/mock_control.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

#define KEPT_PC "preconditioner of earlier values"
#define KEPT_STRUCTURE "prolongators of earlier values"

typedef struct Case {
    const char *settings;
    Values values;
    Form form;
} Case;

static const Case cases[] = {
    {"method=cg pc=amg", {.shift = 1e-3}, {.side = 24}},
    {"method=cg pc=jacobi", {.shift = 1, .exponent = 300}, {.side = 12, .base = 1}},
    {"method=cg pc=amg reorder=always", {.shift = 1e-3, .fixed = 1}, {.side = 24}},
    {"method=cg pc=amg", {.shift = 1e-3, .fixed = 1e30}, {.side = 24}},
    {"method=bicgstab pc=dilu reorder=always", {.shift = 0.1, .drift = 0.3, .row_exponents = 40}, {.side = 12}},
    {"method=gmres pc=ilu", {.shift = 0.1, .drift = 0.3, .fixed = 1}, {.side = 12, .is_complex = true}},
};

static Caller *start(const Job *job, const Case *tried, const char *more) {
    char settings[2 * LAMINA_NAME_SIZE];
    text_format(settings, sizeof settings, "%s %s", tried->settings, more);
    Caller *caller = caller_create(job->comm, tried->form);
    caller_set_values(caller, tried->values);
    caller->solver = caller_make_solver(caller, settings);
    return caller;
}

static void take_step(Caller *caller, Values values, double change, uint64_t turn) {
    values.change = change;
    values.turn = turn;
    caller_set_values(caller, values);
    caller_solve(caller, caller->solver);
}

static void small_changes_keep_the_preconditioner(void **state) {
    static const char *const devices[] = {"backend=cpu",
                                          "backend=cuda",
                                          "backend=cuda precision=mixed",
                                          "backend=cuda memory_strategy=pool",
                                          "backend=cuda memory_strategy=unified",
                                          "backend=cpu rank_weights=2"};
    const Job *job = *state;
    for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(devices); i++) {
        const Case *tried = &cases[i % COUNT_OF(cases)];
        const char *device = devices[i / COUNT_OF(cases)];
        const bool is_single = strstr(device, "mixed") != NULL;
        mock_reset();
        Caller *caller = start(
            job, tried, strstr(device, "weights") != NULL && job->ranks == 2 ? "backend=cpu rank_weights=3,1" : device);
        caller_solve(caller, caller->solver);
        const int64_t fresh = caller->result.iterations;
        for (uint64_t turn = 0; turn < 2; turn++) {
            take_step(caller, tried->values, 0.05, turn);
            if (!caller_ran(caller, KEPT_PC) || caller->result.iterations > 5 + 3 * fresh / 2)
                fail_msg("%s %s: %d iterations for %d, since %s", tried->settings, device,
                         (int)caller->result.iterations, (int)fresh, caller->result.steps[0].why);
            caller_multiply(caller, caller->solver, is_single ? 1e-6 : 1e-14);
        }
        caller_destroy(caller);
    }
}

static void each_setting_keeps_what_it_says(void **state) {
    static const char *const settings[] = {"reuse=preconditioner", "reuse=structure", "reuse=none"};
    static const char *const reasons[] = {KEPT_PC, KEPT_STRUCTURE, "as asked"};
    for (size_t i = 0; i < 2 * COUNT_OF(settings); i++) {
        char more[LAMINA_NAME_SIZE];
        text_format(more, sizeof more, "backend=%s %s", i % 2 ? "cuda" : "cpu", settings[i / 2]);
        mock_reset();
        Caller *caller = start(*state, &cases[2], more);
        caller_solve(caller, caller->solver);
        const int64_t fresh = caller->result.iterations;
        for (uint64_t turn = 0; turn < 2; turn++) {
            take_step(caller, cases[2].values, 0.1, turn);
            assert_true(caller_ran(caller, reasons[i / 2]));
            assert_in_range(caller->result.iterations, fresh - 2, fresh + 2);
        }
        caller_destroy(caller);
    }
}

static void a_preconditioner_is_renewed_once_it_has_cost_as_much(void **state) {
    Caller *caller = start(*state, &(Case){"method=cg pc=amg", {.shift = 1e-3}, {.side = 40}}, "backend=cpu");
    caller_solve(caller, caller->solver);
    const int64_t fresh = caller->result.iterations;
    int32_t kept = 0;
    for (int32_t turn = 1; turn <= 60; turn++) {
        take_step(caller, (Values){.shift = 1e-3}, exp(0.02 * turn) - 1, 0);
        kept += caller_ran(caller, KEPT_PC);
    }
    assert_in_range(kept, 45, 59);
    assert_true(caller->result.iterations <= 3 * fresh);
    caller_destroy(caller);
}

/* Each is solved, and the tries in vain grow rarer. */
static void values_of_another_kind_get_a_fresh_set_up(void **state) {
    Caller *caller = start(*state, &(Case){"pc=amg", {.shift = 1e-3}, {.side = 24}}, "backend=cpu");
    caller_solve(caller, caller->solver);
    int32_t in_vain = 0;
    for (uint64_t turn = 0; turn < 20; turn++) {
        take_step(caller, (Values){.shift = 1e-3}, 30, turn);
        in_vain += strstr(caller->result.steps[0].why, KEPT_PC) != NULL;
        assert_int_equal(caller->result.history_length, caller->result.iterations + 1);
    }
    assert_in_range(in_vain, 1, 7);
    const Values others[] = {{.shift = 1, .drift = 0.4}, {.shift = 1, .fixed = 1}, {.shift = 1, .exponent = -200}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        take_step(caller, others[i], 0, 0);
        assert_null(strstr(caller->result.steps[0].why, KEPT_PC));
    }
    caller_destroy(caller);
}

static void fixed_rows_that_move_are_eliminated_anew(void **state) {
    for (int32_t on_device = 0; on_device < 2; on_device++) {
        mock_reset();
        Caller *caller = start(*state, &cases[2], "backend=cuda check=device");
        caller->is_on_device = on_device;
        caller_solve(caller, caller->solver);
        const int64_t fresh = caller->result.iterations;
        take_step(caller, (Values){.shift = 1e-3, .fixed = 1, .first_fixed = 5}, 0, 0);
        assert_true(caller_ran(caller, "") && !caller_ran(caller, KEPT_PC));
        assert_in_range(caller->result.iterations, 1, 2 * fresh);
        caller_destroy(caller);
    }
}

/* The iterations of the last of some steps, each from the x before. Its residual is checked against the caller's own.
 */
static int64_t follow_trend(const Job *job, const char *settings, bool is_smooth) {
    Caller *caller = start(job, &(Case){"method=cg pc=amg backend=cpu", {.shift = 1e-3}, {.side = 32}}, settings);
    caller_solve(caller, caller->solver);
    for (int32_t turn = 1; turn <= 8; turn++) {
        caller_set_values(caller,
                          (Values){.shift = 1e-3, .change = 0.005 * turn, .turn = is_smooth ? 0 : (uint64_t)turn});
        assert_done(caller, lamina_solve(caller->solver, caller->b, caller->x, &caller->result));
        caller_check_residual(caller);
    }
    const int64_t iterations = caller->result.iterations;
    caller_destroy(caller);
    return iterations;
}

static void a_trend_saves_iterations_and_chance_costs_none(void **state) {
    assert_true(2 * follow_trend(*state, "", true) <= follow_trend(*state, "reuse=none", true));
    assert_true(follow_trend(*state, "", false) <= follow_trend(*state, "reuse=none", false) + 2);
}

static int64_t bytes_on_bus(const Mock *mock) {
    return mock->counters.download_bytes + mock->counters.pinned_upload_bytes + mock->counters.pageable_upload_bytes;
}

static void device_arrays_are_solved_with_either_check(void **state) {
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const Case *tried = &cases[i / 2];
        mock_reset();
        Caller *caller = start(*state, tried, i % 2 ? "backend=cuda check=device" : "backend=cuda");
        caller->is_on_device = true;
        caller_solve(caller, caller->solver);
        for (uint64_t turn = 0; turn < 3; turn++) {
            take_step(caller, tried->values, turn < 2 ? 0.05 : 3, turn);
            assert_true(turn == 2 || caller_ran(caller, KEPT_PC));
            assert_true(caller->result.residual <= 1e-8 && caller->result.residual > 0);
            assert_true(lamina_solver_accuracy(caller->solver)->scaled_residual <= 1e-8);
            if (turn == 1)
                caller_multiply(caller, caller->solver, 1e-14);
        }
        caller_destroy(caller);
    }
}

static void a_check_on_the_device_moves_no_vector(void **state) {
    const Job *job = *state;
    if (job->ranks > 1) /* whose halos are most of a vector in this numbering */
        skip();
    const Case large = {"method=cg pc=amg reorder=always", {.shift = 1e-3, .fixed = 1}, {.side = 100}};
    const Mock *mock = mock_reset();
    Caller *caller = start(job, &large, "backend=cuda check=device");
    caller->is_on_device = true;
    caller_solve(caller, caller->solver);
    take_step(caller, large.values, 0.05, 0);
    const int64_t before = bytes_on_bus(mock);
    take_step(caller, large.values, 0.05, 1);
    assert_in_range(bytes_on_bus(mock) - before, 1, caller->own_rows.count * (int64_t)sizeof(double) / 2);
    assert_int_equal(caller->result.history_length, caller->result.iterations + 1);
    caller_destroy(caller);
}

static int multiply_by_solver(void *solver, const double *x, double *y) {
    return (int)lamina_multiply(solver, x, y);
}

/* The device's check would use the matrix. */
static void a_matrix_free_operator_is_checked_on_the_host(void **state) {
    mock_reset();
    Caller *caller = start(*state, &cases[0], "backend=cuda check=device");
    lamina_solver *other = caller_make_solver(caller, "backend=cpu");
    assert_done(caller, lamina_solver_set_operator(caller->solver, multiply_by_solver, other));
    caller->is_on_device = true;
    caller_solve(caller, caller->solver);
    assert_true(isnan(caller->result.backward_error));
    lamina_solver_destroy(other);
    caller_destroy(caller);
}

static void values_on_a_device_reach_the_matrix_and_its_other_solvers(void **state) {
    mock_reset();
    Caller *caller = start(*state, &cases[0], "backend=cuda check=device");
    lamina_solver *other = caller_make_solver(caller, "backend=cpu");
    for (uint64_t turn = 0; turn < 2; turn++) {
        caller->is_on_device = true;
        take_step(caller, cases[0].values, 0.05, turn);
        caller_set_values(caller, (Values){.shift = 1e-3, .change = 0.05, .turn = turn + 5});
        caller->is_on_device = false;
        if (turn == 1) {
            lamina_solver_destroy(caller->solver);
            caller->solver = NULL;
        }
        caller_multiply(caller, other, 1e-14);
    }
    lamina_solver_destroy(other);
    caller_destroy(caller);
}

static void what_the_device_cannot_settle_goes_to_the_host(void **state) {
    mock_reset();
    Caller *caller = start(*state, &cases[0], "backend=cuda check=device max_iterations=3");
    caller->is_on_device = true;
    for (int64_t i = 0; i < caller->own_rows.count; i++)
        caller->b[i] = 1;
    assert_int_equal(lamina_solve_device(caller->solver, caller->b, caller->x, NULL, &caller->result),
                     LAMINA_NOT_CONVERGED);
    assert_int_equal(caller->result.iterations, 3);
    assert_done(caller, lamina_solver_set_tolerances(caller->solver, 1e-20, 0, 1000));
    assert_int_equal(lamina_solve_device(caller->solver, caller->b, caller->x, NULL, &caller->result),
                     LAMINA_NOT_CONVERGED);
    assert_string_equal(caller->result.stop, "rounding-floor");
    caller_destroy(caller);
}

static void bad_device_arrays_are_refused_and_change_nothing(void **state) {
    const Job *job = *state;
    Mock *mock = mock_reset();
    Caller *caller = start(job, &cases[1], "backend=cuda");
    lamina_solver *on_cpu = caller_make_solver(caller, "backend=cpu");
    assert_int_equal(lamina_solve_device(on_cpu, caller->b, caller->x, NULL, NULL), LAMINA_BAD_INPUT);
    assert_says(lamina_context_message(caller->context), "set backend");
    lamina_solver_destroy(on_cpu);
    mock->setup.foreign_address = job->rank == 0 ? caller->x : NULL;
    assert_int_equal(lamina_solve_device(caller->solver, caller->b, caller->x, NULL, NULL), LAMINA_BAD_INPUT);
    assert_says(lamina_context_message(caller->context), "the array x is not in the memory of");
    const double first = caller->values[0];
    caller->values[0] = job->rank == 0 ? NAN : first;
    assert_int_equal(lamina_solver_set_device_values(caller->solver, caller->values, NULL), LAMINA_BAD_INPUT);
    assert_says(lamina_context_message(caller->context), "row 1 has a value that is not finite");
    caller->values[0] = first;
    caller_solve(caller, caller->solver);
    caller_destroy(caller);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_changes_keep_the_preconditioner),
        cmocka_unit_test(each_setting_keeps_what_it_says),
        cmocka_unit_test(a_preconditioner_is_renewed_once_it_has_cost_as_much),
        cmocka_unit_test(values_of_another_kind_get_a_fresh_set_up),
        cmocka_unit_test(fixed_rows_that_move_are_eliminated_anew),
        cmocka_unit_test(a_trend_saves_iterations_and_chance_costs_none),
        cmocka_unit_test(device_arrays_are_solved_with_either_check),
        cmocka_unit_test(a_check_on_the_device_moves_no_vector),
        cmocka_unit_test(a_matrix_free_operator_is_checked_on_the_host),
        cmocka_unit_test(values_on_a_device_reach_the_matrix_and_its_other_solvers),
        cmocka_unit_test(what_the_device_cannot_settle_goes_to_the_host),
        cmocka_unit_test(bad_device_arrays_are_refused_and_change_nothing),
    };
    return harness_run(tests, COUNT_OF(tests));
}
