/* Fields and the view of the tree, through the public interface. */
#include "trees.h"

#include "base/text.h"
#include "graph/partition.h"
#include "support/caller.h"

#include <math.h>

/* Unknown i is of field 10 (i % count) - 5, plus `offset`. */
static lamina_status set_fields(const Caller *caller, int32_t count, double offset) {
    lamina_vector *fields = NULL;
    int64_t first = 0;
    int64_t own = 0;
    assert_done(caller, lamina_vector_create(caller->matrix, LAMINA_SOLUTION, &fields));
    double *values = lamina_vector_values(fields, &first, &own);
    for (int64_t i = 0; i < own; i++)
        values[i * (1 + caller->form.is_complex)] = 10 * (double)((first + i) % count) - 5 + offset;
    const lamina_status status = lamina_matrix_set_fields(caller->matrix, fields);
    lamina_vector_destroy(fields);
    return status;
}

static void solve_with(Caller *caller, const char *settings) {
    char all[LAMINA_MESSAGE_SIZE];
    text_format(all, sizeof all, "%s %s", settings_under_test(), settings);
    lamina_solver_destroy(caller->solver);
    caller->solver = caller_make_solver(caller, all);
    caller_solve(caller, caller->solver);
}

void composites_solve_a_complex_system(void **state) {
    static const char *const composites[] = {
        "method=gmres pc=fieldsplit pc.0.method=bicgstab pc.0.pc=amg pc.0.max_iterations=2 pc.1.pc=block-jacobi",
        "method=gmres pc=schwarz pc.overlap=1 pc.local.pc=amg", "method=gmres pc=amg pc.smoother.pc=ilu",
        "method=gmres pc=schwarz pc.overlap=2 pc.local.pc=direct", "method=gmres pc=amg pc.coarse.pc=direct"};
    Job *job = *state;
    Caller *caller = caller_create(job->comm, (Form){.side = 12, .is_complex = true});
    assert_done(caller, set_fields(caller, 2, 0));
    for (size_t i = 0; i < COUNT_OF(composites); i++) {
        if (strstr(composites[i], "direct") != NULL && !has_direct_solver(job))
            continue;
        solve_with(caller, composites[i]);
        assert_in_range(caller->result.iterations, 1, 30);
    }
    caller_destroy(caller);
}

/* With Jacobi in each field, the residuals depend on the fields and on no numbering. */
static double third_residual(Caller *caller, const char *numbering) {
    char settings[LAMINA_MESSAGE_SIZE];
    text_format(settings, sizeof settings, "method=gmres pc=fieldsplit pc.0.pc=jacobi pc.1.pc=jacobi pc.2.pc=jacobi %s",
                numbering);
    solve_with(caller, settings);
    return caller->result.history[2];
}

void fields_follow_their_rows(void **state) {
    Job *job = *state;
    Caller *caller = caller_create(job->comm, (Form){.side = 12});
    assert_done(caller, set_fields(caller, 3, 0));
    const double as_given = third_residual(caller, "partition=rows reorder=never");
    assert_true(fabs(third_residual(caller, "partition=rows reorder=always") / as_given - 1) < 1e-4);
    if (partition_has_graphs(job))
        assert_true(fabs(third_residual(caller, "partition=graph reorder=always") / as_given - 1) < 1e-4);

    /* A solver takes new fields as it takes new values. */
    assert_done(caller, set_fields(caller, 4, 0));
    caller_solve(caller, caller->solver);
    const double with_four = caller->result.history[2];
    assert_true(fabs(with_four / as_given - 1) > 1e-2);
    caller_destroy(caller);
}

void the_tree_that_ran_is_shown(void **state) {
    static const lamina_operator expected[] = {{0, "method", "gmres", "flexible"},
                                               {1, "pc", "fieldsplit", "2 fields, additive"},
                                               {2, "pc.0.method", "cg", "at most 2 iterations"},
                                               {3, "pc.0.pc", "amg", "2 levels"},
                                               {4, "pc.0.pc.smoother.pc", "chebyshev", "degree 2"},
                                               {4, "pc.0.pc.coarse.pc", "inverse", ""},
                                               {2, "pc.1.pc", "schwarz", "overlap 0"},
                                               {3, "pc.1.pc.local.pc", "jacobi", ""}};
    Caller *caller = caller_create(((Job *)*state)->comm, (Form){.side = 12});
    assert_done(caller, set_fields(caller, 2, 0));
    solve_with(caller, "pc=fieldsplit pc.composition=additive pc.0.method=cg pc.0.max_iterations=2 pc.0.pc=amg "
                       "pc.1.pc=schwarz pc.1.pc.overlap=0 pc.1.pc.local.pc=jacobi");
    int32_t count = 0;
    const lamina_operator *shown = lamina_solver_tree(caller->solver, &count);
    assert_int_equal(count, COUNT_OF(expected));
    for (int32_t i = 0; i < count; i++) {
        assert_int_equal(shown[i].depth, expected[i].depth);
        assert_string_equal(shown[i].key, expected[i].key);
        assert_string_equal(shown[i].type, expected[i].type);
        assert_says(shown[i].detail, expected[i].detail);
    }
    caller_destroy(caller);
}

static void check_refusal(const Caller *caller, lamina_status status, const char *words) {
    assert_int_equal(status, LAMINA_BAD_INPUT);
    assert_says(lamina_context_message(caller->context), words);
}

static lamina_status try_split(const Caller *caller, const char *child) {
    lamina_config *config = lamina_config_create();
    lamina_solver *solver = NULL;
    lamina_error error;
    assert_int_equal(lamina_config_set(config, "pc", "fieldsplit", &error), LAMINA_OK);
    assert_int_equal(lamina_config_set(config, child, "jacobi", &error), LAMINA_OK);
    const lamina_status status = lamina_solver_create(caller->matrix, config, &solver);
    lamina_solver_destroy(solver);
    lamina_config_destroy(config);
    return status;
}

void bad_fields_are_refused(void **state) {
    const Job *job = *state;
    Caller *caller = caller_create(job->comm, (Form){.side = 6});
    check_refusal(caller, try_split(caller, "pc.0.pc"), "--fields");
    assert_done(caller, set_fields(caller, 16, 0));
    assert_done(caller, try_split(caller, "pc.15.pc"));
    assert_done(caller, set_fields(caller, 2, 0));
    check_refusal(caller, set_fields(caller, 17, 0), "over 16");
    check_refusal(caller, set_fields(caller, 3, job->rank == job->ranks - 1 ? 0.5 : 0), "not an integer");
    check_refusal(caller, set_fields(caller, 3, NAN), "not an integer");
    check_refusal(caller, try_split(caller, "pc.2.pc"), "from 0 to 1");
    caller_destroy(caller);
    caller = caller_create(job->comm, (Form){.side = 6, .extra_rows = 3});
    check_refusal(caller, set_fields(caller, 2, 0), "square");
    caller_destroy(caller);
}
