/* The public interface as a simulation code uses it. */
#include "support/caller.h"

#include "base/module.h"
#include "base/text.h"
#include "support/rig.h"

#include <math.h>
#include <stdlib.h>

#define assert_refused(caller, call, words)                                                                            \
    do {                                                                                                               \
        assert_int_equal(call, LAMINA_BAD_INPUT);                                                                      \
        assert_says(lamina_context_message((caller)->context), words);                                                 \
    } while (0)

static const double exact = 1e-14;

static Caller *started(const Job *job, Form form, const char *settings) {
    Caller *caller = caller_create(job->comm, form);
    caller->solver = caller_make_solver(caller, settings);
    return caller;
}

static void rows_come_in_any_form(void **state) {
    for (int32_t bits = 0; bits < 16; bits += 3) {
        Caller *caller = started(*state, (Form){6, 0, bits & 1, bits & 2, (bits & 4) != 0, bits & 8}, "");
        const lamina_matrix_info *info = lamina_matrix_describe(caller->matrix);
        assert_true(info->rows == 36 && info->entries == 156 && info->duplicates == 72);
        const lamina_range range = lamina_matrix_range(caller->matrix, LAMINA_SOLUTION);
        assert_memory_equal(&range, &caller->own_unknowns, sizeof range);
        caller_multiply(caller, caller->solver, exact);
        caller_set_values(caller, (Values){.seed = 1, .shift = 1, .drift = 0.3});
        caller_solve(caller, caller->solver);
        caller_multiply(caller, caller->solver, exact);
        caller_destroy(caller);
    }
}

/* A stale preconditioner or factorisation would still converge, but not to the bits of a new solver. */
static void check_like_a_new_solver(Caller *caller, const char *settings) {
    const size_t bytes = (size_t)(caller->own_unknowns.count * (1 + caller->form.is_complex)) * sizeof(double);
    lamina_solver *fresh = caller_make_solver(caller, settings);
    caller_solve(caller, fresh);
    lamina_solver_destroy(fresh);
    const int64_t iterations = caller->result.iterations;
    void *expected = malloc(bytes + 1);
    assert_non_null(expected);
    memcpy(expected, caller->x, bytes);
    caller_solve(caller, caller->solver);
    assert_int_equal(caller->result.iterations, iterations);
    assert_memory_equal(caller->x, expected, bytes);
    free(expected);
}

static void check_updates(const Job *job, Form form, const char *more) {
    char settings[LAMINA_NAME_SIZE];
    text_format(settings, sizeof settings, "reuse=none %s", more);
    static const Values changes[] = {{.seed = 1, .shift = 2, .exponent = 100},
                                     {.seed = 2, .shift = 1, .drift = 0.4, .exponent = -36}};
    Caller *caller = started(job, form, settings);
    const lamina_arrangement before = *lamina_solver_arrangement(caller->solver);
    caller_solve(caller, caller->solver);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        caller_set_values(caller, changes[i]);
        if (i == 1)
            caller_multiply(caller, caller->solver, exact);
        check_like_a_new_solver(caller, settings);
        caller_multiply(caller, caller->solver, exact);
    }
    assert_true(lamina_solver_arrangement(caller->solver)->seconds == before.seconds);
    caller_destroy(caller);
}

static void new_values_leave_nothing_stale(void **state) {
    static const char *const settings[] = {"", "pc=ilu", "pc=amg", "pc=chebyshev", "pc=block-jacobi", "method=lsqr"};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        check_updates(*state, (Form){.side = i == 2 ? 24 : 8}, settings[i]);
    check_updates(*state, (Form){.side = 7, .extra_rows = 20}, "");
    if (module_is_built("petsc"))
        check_updates(*state, (Form){.side = 8}, "method=petsc");
#ifdef HAS_MUMPS
    check_updates(*state, (Form){.side = 8}, "method=direct");
#endif
}

static void new_values_keep_the_partition_and_the_order(void **state) {
    const Job *job = *state;
    check_updates(job, (Form){.side = 9}, "reorder=always");
    check_updates(job, (Form){.side = 9, .is_complex = true},
                  job->ranks % 2 == 0 ? "rank_weights=3,1 reorder=always" : "reorder=always");
    if (job->ranks % 2 == 0)
        check_updates(job, (Form){.side = 9}, "rank_weights=1,2 reorder=never");
    if (!module_is_built("scotch"))
        return;
    Caller *caller = started(job, (Form){.side = 12}, "partition=graph pc=ilu"); /* whose cuts depend on the values */
    caller_set_values(caller, (Values){.seed = 1, .shift = 1, .drift = 0.3});
    caller_solve(caller, caller->solver);
    caller_multiply(caller, caller->solver, exact);
    assert_int_equal(lamina_solver_arrangement(caller->solver)->by_graph, job->ranks > 1);
    caller_destroy(caller);
}

#ifdef HAS_MUMPS
/* Waves, which no iteration suits. */
static void factors_can_outlast_their_values(void **state) {
    Caller *caller = caller_create(((const Job *)*state)->comm, (Form){.side = 60});
    caller_set_values(caller, (Values){.shift = -2, .drift = 0.1});
    caller->solver = caller_make_solver(caller, "reuse=preconditioner");
    caller_solve(caller, caller->solver);
    assert_string_equal(caller->result.method, "direct");
    for (uint64_t turn = 0; turn < 3; turn++) {
        caller_set_values(caller, (Values){.shift = -2, .drift = 0.1, .change = 1e-5, .turn = turn});
        caller_solve(caller, caller->solver);
        assert_string_equal(caller->result.preconditioner, "direct");
        assert_true(caller_ran(caller, turn == 0 ? "outlast" : "preconditioner of earlier values"));
    }
    caller_destroy(caller);
}

static void factors_survive_the_release_of_fixed_rows(void **state) {
    Caller *caller = caller_create(((const Job *)*state)->comm, (Form){.side = 60});
    caller_set_values(caller, (Values){.shift = -2, .fixed = 1});
    caller->solver = caller_make_solver(caller, "");
    caller_solve(caller, caller->solver);
    assert_string_equal(caller->result.method, "direct");
    caller_set_values(caller, (Values){.shift = -2});
    caller_solve(caller, caller->solver);
    caller_destroy(caller);
}
#endif

static void every_solver_of_a_matrix_follows_it(void **state) {
    Caller *caller = started(*state, (Form){.side = 8}, "");
    lamina_solver *second = caller_make_solver(caller, "reorder=always");
    caller_solve(caller, caller->solver);
    assert_string_equal(caller->result.method, "cg");
    caller_set_values(caller, (Values){.seed = 1, .shift = 1, .drift = 0.5});
    caller_solve(caller, caller->solver);
    assert_string_equal(caller->result.method, "bicgstab");
    caller_set_values(caller, (Values){.seed = 2, .shift = -1});
    caller_multiply(caller, second, exact);
    caller_solve(caller, second);
    caller_solve(caller, caller->solver);
    lamina_solver_destroy(second);
    caller_destroy(caller);
}

static void near_null_vectors_and_nodes_reach_multigrid(void **state) {
    const Job *job = *state;
    Caller *caller = started(job, (Form){.side = 24}, "pc=amg reorder=always");
    lamina_vector *modes = NULL;
    assert_done(caller,
                lamina_vector_create_shaped(caller->matrix, LAMINA_SOLUTION, (lamina_vector_shape){2, false}, &modes));
    lamina_vector_randomize(modes, 1);
    assert_done(caller, lamina_matrix_set_near_nullspace(caller->matrix, modes));
    lamina_vector_destroy(modes);
    check_like_a_new_solver(caller, "pc=amg reorder=always");
    assert_int_equal(caller->result.multigrid->modes, 2);

    lamina_solver_destroy(caller->solver);
    lamina_matrix_destroy(caller->matrix);
    caller->rows.block_size = 2;
    assert_done(caller, lamina_matrix_create(caller->context, &caller->rows, &caller->matrix));
    caller->solver = caller_make_solver(caller, "pc=amg reorder=always");
    caller_solve(caller, caller->solver);
    assert_int_equal(caller->result.multigrid->node_unknowns, 2);
    caller_destroy(caller);
}

static void a_refused_update_changes_nothing(void **state) {
    const Job *job = *state;
    Caller *caller = started(job, (Form){.side = 6, .base = 1}, "");
    double *values = calloc((size_t)caller->entries + 1, sizeof *values);
    assert_non_null(values);
    const bool is_last = job->rank == job->ranks - 1;
    values[is_last ? caller->entries - 1 : 0] = is_last ? NAN : 0;
    assert_refused(caller, lamina_matrix_set_values(caller->matrix, values), "row 36: the value in column 36 is not");
    for (int64_t k = 0; is_last && k < caller->entries; k++)
        values[k] = 1e308;
    assert_refused(caller, lamina_matrix_set_values(caller->matrix, values), "add up to more than a double");
    assert_refused(caller, lamina_matrix_set_values(caller->matrix, is_last ? NULL : values), "NULL");
    caller_solve(caller, caller->solver);

    memset(values, 0, (size_t)caller->entries * sizeof *values);
    assert_done(caller, lamina_matrix_set_values(caller->matrix, values));
    assert_int_equal(lamina_solve(caller->solver, caller->b, caller->x, NULL), LAMINA_NOT_CONVERGED);
    caller_set_values(caller, (Values){.shift = 1});
    caller_solve(caller, caller->solver);
    free(values);
    caller_destroy(caller);
}

static void count_call(void *user, const lamina_progress *progress) {
    *(int64_t *)user = progress->iteration;
}

static void a_loaded_matrix_takes_arrays_and_new_tolerances(void **state) {
    enum { ROWS = 512 };
    Caller *caller = caller_create(((const Job *)*state)->comm, (Form){.side = 4});
    lamina_matrix *matrix = NULL;
    lamina_solver *solver = NULL;
    assert_done(caller, lamina_matrix_load(caller->context, "gen:diffusion7:8", &matrix));
    assert_done(caller, lamina_solver_create(matrix, NULL, &solver));
    const int64_t count = lamina_matrix_range(matrix, LAMINA_SOLUTION).count;
    double ones[ROWS], b[ROWS], x[ROWS];
    for (int32_t i = 0; i < ROWS; i++) {
        ones[i] = 1;
        x[i] = NAN; /* a guess that was never set */
    }
    assert_done(caller, lamina_multiply(solver, ones, b));
    int64_t seen = 0;
    lamina_result result;
    lamina_solver_on_progress(solver, count_call, &seen);
    assert_done(caller, lamina_solver_set_tolerances(solver, 1e-13, 0, 3));
    assert_int_equal(lamina_solve(solver, b, x, &result), LAMINA_NOT_CONVERGED);
    assert_true(result.iterations == 3 && seen == 3);
    assert_done(caller, lamina_solver_set_tolerances(solver, 1e-13, 0, INT64_MAX));
    assert_done(caller, lamina_solve(solver, b, x, NULL));
    for (int64_t i = 0; i < count; i++)
        assert_true(fabs(x[i] - 1) < 1e-11);
    assert_refused(caller, lamina_matrix_set_values(matrix, ones), "must come from lamina_matrix_create");
    lamina_solver_destroy(solver);
    lamina_matrix_destroy(matrix);
    caller_destroy(caller);
}

static void contexts_do_not_meet(void **state) {
    const Job *job = *state;
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(job->comm, job->rank % 2, -job->rank, &part);
    Caller *all = started(job, (Form){.side = 7}, ""), *some = caller_create(part, (Form){.side = 8 + job->rank % 2});
    some->solver = caller_make_solver(some, "pc=ilu");
    for (int32_t turn = 0; turn <= job->rank % 2; turn++)
        caller_solve(some, some->solver);
    assert_refused(some, lamina_solver_set_tolerances(some->solver, NAN, 0, 1), "rtol must be");
    caller_solve(all, all->solver);
    assert_string_equal(lamina_context_message(all->context), "");
    caller_destroy(all);
    caller_solve(some, some->solver);
    caller_destroy(some);
    MPI_Comm_free(&part);
}

/* Only the last rank is at fault. */
#define assert_rows_refused(caller, change, words)                                                                     \
    do {                                                                                                               \
        lamina_rows rows = (caller)->rows;                                                                             \
        lamina_matrix *made = (caller)->matrix;                                                                        \
        if (is_last)                                                                                                   \
            rows.change;                                                                                               \
        assert_refused(caller, lamina_matrix_create((caller)->context, &rows, &made), words);                          \
        assert_null(made);                                                                                             \
    } while (0)

static void bad_rows_are_refused_by_all(void **state) {
    const Job *job = *state;
    const bool is_last = job->rank == job->ranks - 1;
    Caller *caller = caller_create(job->comm, (Form){.side = 6});
    assert_rows_refused(caller, count = -1, "negative");
    assert_rows_refused(caller, count = INT64_MAX, "never set");
    assert_rows_refused(caller, offsets = NULL, "offsets are NULL");
    assert_rows_refused(caller, columns = NULL, "columns are NULL");
    assert_rows_refused(caller, values = NULL, "values are NULL");
    assert_rows_refused(caller, column_size = 0, "must be 4 or 8");
    assert_rows_refused(caller, offset_size = 4, "must ascend from 0");
    assert_rows_refused(caller, base = 1, "must ascend from 1");
    assert_rows_refused(caller, base = 2, "0 or 1");
    assert_rows_refused(caller, block_size = 9, "at most 8");
    assert_rows_refused(caller, unknowns = 1000, "set is_rectangular");
    if (job->ranks > 1)
        assert_rows_refused(caller, is_complex = true, "ranks differ");
    caller->columns[0] = 36;
    assert_rows_refused(caller, columns = caller->columns, "column 36 is outside 0 to 35");
    lamina_matrix *matrix = NULL;
    assert_refused(caller, lamina_matrix_create(caller->context, &(lamina_rows){0}, &matrix), "no rank has any rows");
    assert_refused(caller, lamina_matrix_create(caller->context, is_last ? NULL : &caller->rows, &matrix), "NULL");
    caller_destroy(caller);
}

static void bad_arguments_are_refused_by_all(void **state) {
    const Job *job = *state;
    const bool is_last = job->rank == job->ranks - 1;
    Caller *caller = started(job, (Form){.side = 6}, "");
    lamina_solver *solver = caller->solver;
    lamina_context *context = caller->context;
    lamina_matrix *matrix = NULL;
    lamina_vector *vector = NULL;
    assert_int_equal(lamina_context_create(MPI_COMM_NULL, NULL, NULL, &context), LAMINA_BAD_INPUT);
    assert_null(context);
    assert_int_equal(lamina_context_create(job->comm, NULL, NULL, is_last ? NULL : &context), LAMINA_BAD_INPUT);
    assert_int_equal(lamina_matrix_load(NULL, "gen:poisson7:4", &matrix), LAMINA_BAD_INPUT);
    assert_int_equal(lamina_solve(NULL, caller->b, caller->x, NULL), LAMINA_BAD_INPUT);
    assert_int_equal(lamina_config_set(NULL, "rtol", "1e-3", NULL), LAMINA_BAD_INPUT);
    assert_refused(caller, lamina_solver_create(caller->matrix, NULL, NULL), "lamina_solver_create: an argument is");
    assert_refused(caller, lamina_solver_solve(solver, NULL, NULL, NULL), "NULL");
    assert_refused(caller, lamina_solve(solver, is_last ? NULL : caller->b, caller->x, NULL), "NULL");
    assert_refused(caller, lamina_solve(solver, is_last ? caller->x : caller->b, caller->x, NULL), "overlap");
    caller->b[0] = caller->x[0] = is_last ? NAN : 0;
    assert_refused(caller, lamina_solve(solver, caller->b, caller->x, NULL), "not finite");
    assert_refused(caller, lamina_multiply(solver, caller->x, caller->y), "not finite");
    if (job->ranks > 1) {
        assert_refused(caller, lamina_solver_set_tolerances(solver, is_last ? 0.1 : 0.2, 0, 9), "rtol differs");
        assert_refused(caller,
                       lamina_matrix_load(caller->context, is_last ? "gen:poisson7:4" : "gen:poisson7:5", &matrix),
                       "different matrices");
        assert_refused(caller,
                       lamina_vector_create_shaped(caller->matrix, LAMINA_SOLUTION,
                                                   (lamina_vector_shape){1 + is_last, false}, &vector),
                       "differ in the shape");
    }
    caller_solve(caller, solver);
    caller_destroy(caller);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_in_any_form),
        cmocka_unit_test(new_values_leave_nothing_stale),
        cmocka_unit_test(new_values_keep_the_partition_and_the_order),
#ifdef HAS_MUMPS
        cmocka_unit_test(factors_can_outlast_their_values),
        cmocka_unit_test(factors_survive_the_release_of_fixed_rows),
#endif
        cmocka_unit_test(every_solver_of_a_matrix_follows_it),
        cmocka_unit_test(near_null_vectors_and_nodes_reach_multigrid),
        cmocka_unit_test(a_refused_update_changes_nothing),
        cmocka_unit_test(a_loaded_matrix_takes_arrays_and_new_tolerances),
        cmocka_unit_test(contexts_do_not_meet),
        cmocka_unit_test(bad_rows_are_refused_by_all),
        cmocka_unit_test(bad_arguments_are_refused_by_all),
    };
    return harness_run(tests, COUNT_OF(tests));
}
