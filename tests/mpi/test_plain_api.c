/* The calls that take no struct: triplets, arrays with their sizes, and results by key. */
#include "support/caller.h"

#include "base/macros.h"
#include "base/random.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 9, ROWS = SIDE * SIDE, MOST_TRIPLETS = 64 * ROWS };

typedef struct Triplets {
    int64_t count;
    int64_t rows[MOST_TRIPLETS];
    int32_t columns[MOST_TRIPLETS];
    double values[2 * MOST_TRIPLETS];
} Triplets;

static void *all_ranks_items(const Job *job, const void *own, int64_t bytes, int64_t *total) {
    int counts[4], starts[4] = {0};
    const int count = (int)bytes;
    MPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, job->comm);
    for (int rank = 1; rank < job->ranks; rank++)
        starts[rank] = starts[rank - 1] + counts[rank - 1];
    *total = job_sum(job, bytes);
    void *all = malloc((size_t)*total + 1);
    MPI_Allgatherv(own, count, MPI_BYTE, all, counts, starts, MPI_BYTE, job->comm);
    return all;
}

/* Halves of each of the caller's entries go to two ranks at random, and last row first. */
static void scatter(const Job *job, const Caller *caller, Triplets *triplets) {
    const int64_t parts = 1 + caller->form.is_complex;
    int64_t own_rows[MOST_TRIPLETS], bytes = 0;
    for (int64_t row = 0; row < caller->own_rows.count; row++)
        for (int64_t entry = caller->offsets[row]; entry < caller->offsets[row + 1]; entry++)
            own_rows[entry] = caller->own_rows.first + row;
    double *values = all_ranks_items(job, caller->values, 8 * parts * caller->entries, &bytes);
    int64_t *rows = all_ranks_items(job, own_rows, 8 * caller->entries, &bytes);
    int64_t *columns = all_ranks_items(job, caller->columns, 8 * caller->entries, &bytes);
    triplets->count = 0;
    for (int64_t half = 2 * (bytes / 8) - 1; half >= 0; half--) {
        if (random_mix((uint64_t)half) % (uint64_t)job->ranks != (uint64_t)job->rank)
            continue;
        const int64_t at = triplets->count++;
        triplets->rows[at] = rows[half / 2] + caller->form.base;
        triplets->columns[at] = (int32_t)columns[half / 2] + caller->form.base;
        for (int64_t part = 0; part < parts; part++)
            triplets->values[parts * at + part] = values[parts * (half / 2) + part] / 2;
    }
    free(values);
    free(rows);
    free(columns);
}

static lamina_status create(const Caller *caller, const Triplets *triplets, lamina_matrix **matrix) {
    return lamina_matrix_create_triplets(caller->context, caller->own_rows.count, caller->own_unknowns.count,
                                         triplets->count, triplets->rows, 8, triplets->columns, 4, triplets->values,
                                         caller->form.is_complex, caller->form.base, matrix);
}

static void assert_refused(const Caller *caller, lamina_status status, const char *words) {
    assert_int_equal(status, LAMINA_BAD_INPUT);
    if (strstr(lamina_context_message(caller->context), words) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", lamina_context_message(caller->context), words);
}

static void triplets_from_any_rank_are_summed_and_take_new_values(void **state) {
    static const Form forms[] = {
        {.side = SIDE}, {.side = SIDE, .base = 1, .is_complex = true}, {.side = SIDE, .extra_rows = 7, .base = 1}};
    static Triplets triplets;
    const Job *job = *state;
    for (const Form *form = forms; form < forms + COUNT_OF(forms); form++) {
        Caller *caller = caller_create(job->comm, *form);
        lamina_matrix *matrix = NULL;
        lamina_solver *solver = NULL;
        scatter(job, caller, &triplets);
        assert_done(caller, create(caller, &triplets, &matrix));
        const lamina_matrix_info *info = lamina_matrix_describe(matrix);
        assert_int_equal(info->entries, lamina_matrix_describe(caller->matrix)->entries);
        assert_int_equal(info->duplicates, job_sum(job, triplets.count) - info->entries);
        assert_done(caller, lamina_solver_create(matrix, NULL, &solver));
        caller_multiply(caller, solver, 1e-14);
        caller_set_values(caller, (Values){.seed = 5, .shift = 1, .drift = 0.3});
        scatter(job, caller, &triplets);
        assert_done(caller, lamina_matrix_set_values(matrix, triplets.values));
        triplets.values[0] = job->rank == job->ranks - 1 ? NAN : 1;
        assert_refused(caller, lamina_matrix_set_values(matrix, triplets.values), "not finite");
        assert_refused(caller, lamina_matrix_set_values(matrix, job->rank > 0 ? triplets.values : NULL), "NULL");
        caller_multiply(caller, solver, 1e-14);
        caller_solve(caller, solver);
        lamina_solver_destroy(solver);
        lamina_matrix_destroy(matrix);
        caller_destroy(caller);
    }
}

static void bad_indices_are_refused_by_all(void **state) {
    static Triplets triplets;
    const Job *job = *state;
    Caller *caller = caller_create(job->comm, (Form){.side = SIDE});
    lamina_matrix *matrix = NULL;
    const int64_t places[][2] = {{-1, 0}, {ROWS, 0}, {0, -1}, {0, ROWS}, {INT64_MIN, 0}};
    scatter(job, caller, &triplets);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        triplets.rows[3] = job->rank == job->ranks - 1 ? places[i][0] : 0;
        triplets.columns[3] = job->rank == job->ranks - 1 ? (int32_t)places[i][1] : 0;
        assert_refused(caller, create(caller, &triplets, &matrix), "triplet 3 of rank");
        assert_null(matrix);
    }
    triplets.count = -job->rank - 1;
    assert_refused(caller, create(caller, &triplets, &matrix), "count must be");
    assert_refused(caller,
                   lamina_matrix_create_csr(caller->context, caller->own_rows.count, caller->own_rows.count,
                                            caller->entries - 1, caller->offsets, 8, caller->columns, 8, caller->values,
                                            false, 0, &matrix),
                   "the arrays hold only");
    caller_destroy(caller);
}

/* Two complex columns on a real matrix: each of the four parts is a multiple of the caller's own system. */
static void arrays_are_solved_and_results_come_by_key(void **state) {
    const Job *job = *state;
    Caller *caller = caller_create(job->comm, (Form){.side = SIDE});
    lamina_solver *solver = caller->solver = caller_make_solver(caller, "rtol=1e-12 method=cg");
    assert_true(isnan(lamina_solver_number(solver, "iterations")));
    caller_solve(caller, solver);
    assert_true(lamina_solver_number(solver, "iterations") == (double)caller->result.iterations);
    assert_true(lamina_solver_number(solver, "residuals.0") == caller->result.residual);
    assert_true(lamina_solver_number(solver, "history") == (double)caller->result.history_length);
    assert_true(lamina_solver_number(solver, "matrix.rows") == ROWS && lamina_solver_number(solver, "resumed") == 0);
    static const char *const absent[] = {"", "stop", "residuals.1", "residuals.x", "matrix.", "iterations.0", NULL};
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        assert_true(isnan(lamina_solver_number(solver, absent[i])));
    char text[8];
    assert_true(lamina_solver_text(solver, "stop", text, sizeof text));
    assert_string_equal(text, "converg");
    assert_false(lamina_solver_text(solver, "iterations", text, sizeof text));

    const int64_t rows = caller->own_rows.count;
    static const double factors[2][2] = {{1, 2}, {3, 4}};
    double b[4 * ROWS], x[4 * ROWS] = {0};
    for (int64_t i = 0; i < 4 * rows; i++)
        b[i] = caller->b[i / 2 % rows] * factors[i / 2 / rows][i % 2];
    assert_done(caller, lamina_solve_arrays(solver, b, rows, x, rows, 2, true));
    for (int64_t i = 0; i < 4 * rows; i++)
        assert_true(fabs(x[i] - caller->x[i / 2 % rows] * factors[i / 2 / rows][i % 2]) < 1e-8);
    assert_refused(caller, lamina_solve_arrays(solver, b, rows + (job->rank == 0), x, rows, 1, false), "b has");
    assert_refused(caller, lamina_solve_arrays(solver, b, rows, b + rows, rows, 2, false), "overlap");
    assert_refused(caller, lamina_solve_arrays(solver, b, rows, x, rows, 0, false), "columns");

    char *json = NULL;
    assert_done(caller, lamina_solver_report(solver, &json));
    json_t *report = json_loads(json, 0, NULL);
    assert_string_equal(json_string_value(json_object_get(report, "status")), "solved");
    assert_int_equal(json_array_size(json_object_get(report, "devices")), job->ranks);
    assert_int_equal(json_array_size(json_object_get(report, "residuals")), 2);
    json_decref(report);
    free(json);
    caller_destroy(caller);
}

static void each_unknown_gets_the_row_of_its_node(void **state) {
    enum { NODES = 64 };
    const Job *job = *state;
    Caller *caller = caller_create(job->comm, (Form){.side = SIDE});
    lamina_matrix *matrix = NULL;
    lamina_vector *vector = NULL;
    assert_done(caller, lamina_matrix_load(caller->context, "gen:elasticity:4", &matrix));
    const int64_t nodes = lamina_matrix_describe(matrix)->rows / 3, given = job->rank == job->ranks - 1 ? nodes : 0;
    assert_in_range(nodes, 1, 2 * NODES);
    double values[4 * NODES];
    for (int64_t i = 0; i < 2 * nodes; i++)
        values[i] = (double)i;
    assert_done(caller, lamina_vector_create_from(matrix, LAMINA_NODAL, values, given, 2, false, &vector));
    int64_t first = 0, count = 0;
    const double *spread = lamina_vector_values(vector, &first, &count);
    for (int64_t i = 0; i < 2 * count; i++)
        assert_int_equal((int64_t)spread[i], i / count * nodes + (first + i % count) / 3);
    lamina_vector_destroy(vector);
    assert_refused(caller,
                   lamina_vector_create_from(matrix, LAMINA_NODAL, values, given - (given > 0), 1, false, &vector),
                   "for each node");
    assert_refused(caller, lamina_vector_create_from(matrix, LAMINA_SOLUTION, values, 1, 1, false, &vector),
                   "has 1 rows");
    assert_null(vector);
    lamina_matrix_destroy(matrix);
    caller_destroy(caller);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(triplets_from_any_rank_are_summed_and_take_new_values),
        cmocka_unit_test(bad_indices_are_refused_by_all),
        cmocka_unit_test(arrays_are_solved_and_results_come_by_key),
        cmocka_unit_test(each_unknown_gets_the_row_of_its_node),
    };
    return harness_run(tests, COUNT_OF(tests));
}
