/* The preconditioner alone, and matrix-free operators, judged by dense matrices that every rank holds whole. */
#include "support/caller.h"

#include "base/module.h"
#include "base/random.h"
#include "base/text.h"
#include "support/rig.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = 12, POINTS = SIDE * SIDE, TIES = 4, MOST = POINTS + TIES };

typedef enum Kind {
    KIND_PLAIN,
    KIND_NEGATIVE,
    KIND_SCALED, /* symmetrically, over 24 digits */
    KIND_PENALTY,
    KIND_TIED,
    KIND_HELD, /* by identity rows; this and the next are not symmetric */
    KIND_DRIFTING,
    KINDS
} Kind;

typedef struct Dense {
    int32_t rows, first, count;
    double at[MOST][MOST];
    double noise;       /* of a product, as a share of it */
    int32_t calls_left; /* until the last rank's product fails, unless negative */
    uint64_t calls;
} Dense;

static const char *backend = "auto"; /* the program's argument */

static double unit_of(Kind kind, int32_t row) {
    return kind == KIND_SCALED ? ldexp(1, 10 * (row % 5) - 20) : 1;
}

static Dense *dense_create(const Job *job, Kind kind, double shift) {
    Dense *a = test_calloc(1, sizeof *a);
    a->rows = kind == KIND_TIED ? MOST : POINTS;
    a->first = a->rows * job->rank / job->ranks;
    a->count = a->rows * (job->rank + 1) / job->ranks - a->first;
    a->calls_left = -1;
    for (int32_t i = 0; i < POINTS; i++) {
        for (int32_t j = 0; j < POINTS && (kind != KIND_HELD || i >= SIDE); j++) {
            const int32_t distance = abs(i / SIDE - j / SIDE) + abs(i % SIDE - j % SIDE);
            const double value = distance == 0  ? 4 + shift
                                 : distance > 1 ? 0
                                                : -1 + (kind == KIND_DRIFTING && j > i) * 0.5;
            a->at[i][j] = (kind == KIND_NEGATIVE ? -0x1p70 : 1) * value * unit_of(kind, i) * unit_of(kind, j);
        }
        a->at[i][i] += i >= SIDE ? 0 : kind == KIND_PENALTY ? 1e20 : kind == KIND_HELD;
    }
    for (int32_t row = POINTS; row < a->rows; row++) {
        const int32_t one = 7 * (row - POINTS), other = POINTS - 1 - one;
        a->at[row][one] = a->at[one][row] = 1;
        a->at[row][other] = a->at[other][row] = -0.5;
    }
    return a;
}

static void gather(const Dense *a, const double *own, double whole[MOST]) {
    memset(whole, 0, MOST * sizeof *whole);
    memcpy(whole + a->first, own, (size_t)a->count * sizeof *own);
    MPI_Allreduce(MPI_IN_PLACE, whole, MOST, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static int multiply(void *user, const double *x, double *y) {
    Dense *a = user;
    double whole[MOST];
    gather(a, x, whole);
    a->calls++;
    for (int32_t i = 0; i < a->count; i++) {
        y[i] = 0;
        for (int32_t j = 0; j < a->rows; j++)
            y[i] += a->at[a->first + i][j] * whole[j];
        y[i] *= 1 + a->noise * random_unit(a->calls, (uint64_t)a->first + (uint64_t)i);
    }
    return a->calls_left-- == 0 && a->first + a->count == a->rows ? 7 : 0;
}

static double dot(const Dense *a, const double *u, const double *v) {
    double sum = 0;
    for (int32_t i = 0; i < a->count; i++)
        sum += u[i] * v[i];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

/* A solution whose entries are all of size 1, in the units of their unknowns, and its right-hand side. */
static void draw(Dense *a, Kind kind, uint64_t seed, double *x, double *b) {
    for (int32_t i = 0; i < a->count; i++)
        x[i] = (2 * random_unit(seed, (uint64_t)a->first + (uint64_t)i) - 1) / unit_of(kind, a->first + i);
    assert_int_equal(multiply(a, x, b), 0);
}

static void assert_near(const Dense *a, Kind kind, const double *x, const double *expected, double tolerance) {
    for (int32_t i = 0; i < a->count; i++)
        if (!(fabs(x[i] - expected[i]) * unit_of(kind, a->first + i) <= tolerance))
            fail_msg("kind %d: row %d is %g, not %g", kind, a->first + i, x[i], expected[i]);
}

/* With a solver of the matrix `p`. Only its context, matrix and solver are there. */
static Caller open_caller(const Dense *p, const char *settings) {
    Caller caller = {0};
    int32_t offsets[MOST + 1] = {0};
    int32_t columns[8 * MOST];
    double values[8 * MOST];
    for (int32_t i = 0, entry = 0; i < p->count; offsets[++i] = entry) {
        for (int32_t j = 0; j < p->rows; j++) {
            columns[entry] = j;
            values[entry] = p->at[p->first + i][j];
            entry += values[entry] != 0;
        }
    }
    const lamina_rows rows = {.count = p->count,
                              .offsets = offsets,
                              .columns = columns,
                              .values = values,
                              .offset_size = 4,
                              .column_size = 4};
    assert_done(&caller, lamina_context_create(MPI_COMM_WORLD, NULL, NULL, &caller.context));
    assert_done(&caller, lamina_matrix_create(caller.context, &rows, &caller.matrix));
    char all[LAMINA_MESSAGE_SIZE];
    text_format(all, sizeof all, "backend=%s%s%s", backend, settings[0] != '\0' ? " " : "", settings);
    caller.solver = caller_make_solver(&caller, all);
    return caller;
}

static void close_caller(const Caller *caller) {
    lamina_solver_destroy(caller->solver);
    lamina_matrix_destroy(caller->matrix);
    lamina_context_destroy(caller->context);
}

static void check_linear(const Job *job, Kind kind, const char *settings) {
    Dense *a = dense_create(job, kind, 0.1);
    Caller caller = open_caller(a, settings);
    double x[MOST], u[MOST], v[MOST], m_u[MOST], m_v[MOST], sum[MOST];
    draw(a, kind, 1, x, u);
    draw(a, kind, 2, x, v);
    assert_done(&caller, lamina_precondition(caller.solver, u, m_u));
    assert_done(&caller, lamina_precondition(caller.solver, v, m_v));
    for (int32_t i = 0; i < a->count; i++) {
        sum[i] = u[i] + 0.3 * v[i];
        x[i] = m_u[i] + 0.3 * m_v[i];
    }
    assert_done(&caller, lamina_precondition(caller.solver, sum, sum));
    assert_near(a, kind, sum, x, 1e-12);
    draw(a, KIND_PLAIN, 3, u, x);
    draw(a, KIND_PLAIN, 4, v, x);
    assert_done(&caller, lamina_precondition(caller.solver, u, m_u));
    assert_done(&caller, lamina_precondition(caller.solver, v, m_v));
    const double energy = dot(a, u, m_u), skew = dot(a, v, m_u) - dot(a, u, m_v);
    if (kind < KIND_HELD && !(fabs(skew) < 1e-11 * fabs(energy) && (energy < 0) == (kind == KIND_NEGATIVE)))
        fail_msg("kind %d, %s: u'Mu is %g, and the skew %g", kind, settings, energy, skew);
    close_caller(&caller);
    test_free(a);
}

static void the_preconditioner_is_linear_and_keeps_symmetry(void **state) {
    static const char *const settings[] = {"", "pc=amg pc.coarse_rows=20", "pc=ilu reorder=always"};
    for (Kind kind = 0; kind < KINDS; kind++)
        for (size_t i = 0; i < COUNT_OF(settings); i++)
            check_linear(*state, kind, settings[i]);
}

/* Any slip in the permutation, the scales or the constraints would show. */
static void exact_factors_precondition_to_the_inverse(void **state) {
    const Job *job = *state;
    const char *const settings[] = {"pc=direct reorder=always", "method=direct",
                                    job->ranks % 2 == 0 ? "pc=direct rank_weights=3,1" : "pc=direct"};
    if (!module_is_built("mumps"))
        skip();
    for (Kind kind = 0; kind < KINDS; kind++) {
        Dense *a = dense_create(job, kind, 0.1);
        for (size_t i = 0; i < COUNT_OF(settings); i++) {
            Caller caller = open_caller(a, settings[i]);
            double x[MOST], z[MOST];
            draw(a, kind, 1, x, z);
            assert_done(&caller, lamina_precondition(caller.solver, z, z));
            assert_near(a, kind, z, x, 1e-11);
            close_caller(&caller);
        }
        test_free(a);
    }
}

static void the_preconditioner_follows_new_values(void **state) {
    Caller *caller = caller_create(MPI_COMM_WORLD, (Form){.side = 6});
    (void)state;
    caller->solver = caller_make_solver(caller, "pc=jacobi");
    caller_solve(caller, caller->solver);
    assert_done(caller, lamina_precondition(caller->solver, caller->b, caller->x));
    caller_set_values(caller, (Values){.shift = 0.1, .exponent = 3});
    assert_done(caller, lamina_precondition(caller->solver, caller->b, caller->y));
    for (int64_t i = 0; i < caller->own_rows.count; i++)
        assert_true(caller->x[i] != 0 && caller->x[i] == 8 * caller->y[i]);
    caller_destroy(caller);
}

static void solve_with(Caller *caller, Dense *a, Kind kind) {
    double x[MOST] = {0}, b[MOST], expected[MOST];
    draw(a, kind, 1, expected, b);
    if (lamina_solve(caller->solver, b, x, &caller->result) != LAMINA_OK)
        fail_msg("kind %d, pc %s: %s", kind, caller->result.preconditioner, lamina_context_message(caller->context));
    assert_near(a, kind, x, expected, kind == KIND_SCALED ? 1e-3 : 1e-5);
    assert_int_equal(multiply(a, x, expected), 0);
    for (int32_t i = 0; i < a->count; i++)
        expected[i] -= b[i];
    assert_true(dot(a, expected, expected) <= 1e-16 * dot(a, b, b));
}

static void an_operator_is_preconditioned_from_another_matrix(void **state) {
    const Job *job = *state;
    const char *const settings[] = {"", "pc=amg pc.coarse_rows=20 reorder=always",
                                    module_is_built("mumps") ? "method=direct" : "method=gmres",
                                    job->ranks % 2 == 0 ? "rank_weights=3,1" : "pc=jacobi"};
    for (Kind kind = 0; kind < KINDS; kind++) {
        Dense *a = dense_create(job, kind, 0.1), *p = dense_create(job, kind, 0.4);
        for (size_t i = 0; i < COUNT_OF(settings); i++) {
            Caller caller = open_caller(p, settings[i]);
            assert_done(&caller, lamina_solver_set_operator(caller.solver, multiply, a));
            solve_with(&caller, a, kind);
            assert_true(isnan(caller.result.backward_error) && caller.result.step_count == 1);
            assert_done(&caller, lamina_solver_set_operator(caller.solver, NULL, NULL));
            solve_with(&caller, p, kind);
            close_caller(&caller);
        }
        test_free(a);
        test_free(p);
    }
}

static void the_operators_symmetry_and_constraints_count(void **state) {
    const Kind pairs[][2] = {{KIND_DRIFTING, KIND_PLAIN}, {KIND_PLAIN, KIND_HELD}, {KIND_HELD, KIND_HELD}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        Dense *a = dense_create(*state, pairs[i][0], 0.1), *p = dense_create(*state, pairs[i][1], 0.4);
        Caller caller = open_caller(p, "");
        assert_done(&caller, lamina_solver_set_operator(caller.solver, multiply, a));
        solve_with(&caller, a, pairs[i][0]);
        assert_int_equal(caller.result.step_count, 1);
        assert_string_equal(caller.result.method, pairs[i][0] == KIND_HELD ? "cg" : "bicgstab");
        close_caller(&caller);
        test_free(a);
        test_free(p);
    }
}

/* The matrix's new values keep the preconditioner, which must not bring them into the solve or its check. */
static void rows_that_only_the_operator_has_large_hide_no_error(void **state) {
    Dense *a = dense_create(*state, KIND_PENALTY, 0.1), *p = dense_create(*state, KIND_PLAIN, 0.4);
    Caller caller = open_caller(p, "");
    double expected[MOST], b[MOST], x[MOST] = {0};
    assert_done(&caller, lamina_solver_set_operator(caller.solver, multiply, a));
    draw(a, KIND_PENALTY, 1, expected, b);
    const lamina_status status = lamina_solve(caller.solver, b, x, NULL);
    if (status == LAMINA_OK)
        assert_near(a, KIND_PENALTY, x, expected, 1e-5);
    else
        assert_int_equal(status, LAMINA_NOT_CONVERGED);
    close_caller(&caller);
    test_free(a);
    test_free(p);
}

static void an_operator_outlasts_new_values(void **state) {
    Dense *a = dense_create(*state, KIND_PLAIN, 0.1), *p = dense_create(*state, KIND_PLAIN, 0.4);
    Caller caller = open_caller(p, "pc=amg pc.coarse_rows=20 reuse=preconditioner");
    double values[8 * MOST], r[MOST] = {1}, before[MOST], after[MOST];
    assert_done(&caller, lamina_solver_set_operator(caller.solver, multiply, a));
    solve_with(&caller, a, KIND_PLAIN);
    assert_done(&caller, lamina_precondition(caller.solver, r, before));
    for (int32_t i = 0, entry = 0; i < p->count; i++)
        for (int32_t j = 0; j < p->rows; j++)
            if (p->at[p->first + i][j] != 0)
                values[entry++] = p->at[p->first + i][j] + (p->first + i == j);
    assert_done(&caller, lamina_matrix_set_values(caller.matrix, values));
    assert_done(&caller, lamina_precondition(caller.solver, r, after));
    assert_near(a, KIND_PLAIN, after, before, 0);
    solve_with(&caller, a, KIND_PLAIN);
    close_caller(&caller);
    test_free(a);
    test_free(p);
}

static void several_right_hand_sides_take_an_operator(void **state) {
    enum { COLUMNS = 3 };
    static const char *const settings[] = {"",
                                           "method=block-cg",
                                           "method=pipecg",
                                           "method=minres pc=ilu",
                                           "method=gmres restart=7",
                                           "method=bicgstab pc=amg"};
    Dense *a = dense_create(*state, KIND_PLAIN, 0.1), *p = dense_create(*state, KIND_PLAIN, 0.4);
    const lamina_vector_shape shape = {.columns = COLUMNS};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Caller caller = open_caller(p, settings[i]);
        lamina_vector *b = NULL, *x = NULL;
        double expected[COLUMNS][MOST];
        assert_done(&caller, lamina_solver_set_operator(caller.solver, multiply, a));
        assert_done(&caller, lamina_vector_create_shaped(caller.matrix, LAMINA_SOLUTION, shape, &x));
        assert_done(&caller, lamina_vector_create_shaped(caller.matrix, LAMINA_RIGHT_HAND_SIDE, shape, &b));
        for (int64_t c = 0; c < COLUMNS; c++)
            draw(a, KIND_PLAIN, (uint64_t)c, expected[c], lamina_vector_values(b, NULL, NULL) + c * a->count);
        assert_done(&caller, lamina_solver_solve(caller.solver, b, x, NULL));
        for (int64_t c = 0; c < COLUMNS; c++)
            assert_near(a, KIND_PLAIN, lamina_vector_values(x, NULL, NULL) + c * a->count, expected[c], 1e-5);
        lamina_vector_destroy(b);
        lamina_vector_destroy(x);
        close_caller(&caller);
    }
    test_free(a);
    test_free(p);
}

static Caller open_matrix_free(Dense *a) {
    Caller caller = {0};
    assert_done(&caller, lamina_context_create(MPI_COMM_WORLD, NULL, NULL, &caller.context));
    assert_done(&caller, lamina_solver_create_matrix_free(caller.context, a->count, multiply, a, NULL, &caller.solver));
    return caller;
}

/* Penalty rows fill ||b||, so without their estimated scales any x would pass. */
static void an_operator_needs_no_matrix(void **state) {
    for (Kind kind = 0; kind < KINDS; kind++) {
        Dense *a = dense_create(*state, kind, 0.1);
        Caller caller = open_matrix_free(a);
        solve_with(&caller, a, kind);
        assert_string_equal(caller.result.preconditioner, "none");
        close_caller(&caller);
        test_free(a);
    }
}

static void a_noisy_or_failing_operator_ends_the_solve(void **state) {
    Dense *a = dense_create(*state, KIND_PLAIN, 0.1);
    Caller caller = open_matrix_free(a);
    double x[MOST] = {0}, b[MOST], expected[MOST];
    draw(a, KIND_PLAIN, 1, expected, b);
    for (int32_t calls = 0; calls < 20; calls += 3) {
        memset(x, 0, sizeof x);
        a->calls_left = calls;
        assert_int_equal(lamina_solve(caller.solver, b, x, NULL), LAMINA_BAD_INPUT);
        assert_says(lamina_context_message(caller.context), "function returned 7");
        assert_int_equal(a->calls_left, -1);
    }
    a->noise = 1e-7;
    assert_int_equal(lamina_solve(caller.solver, b, x, &caller.result), LAMINA_NOT_CONVERGED);
    assert_says(caller.result.reason, "too inexact");
    assert_false(lamina_solver_accuracy(caller.solver)->working_precision);
    assert_in_range(caller.result.iterations, 1, 200);
    assert_near(a, KIND_PLAIN, x, expected, 1e-4);
    a->noise = 0;
    solve_with(&caller, a, KIND_PLAIN);
    close_caller(&caller);
    test_free(a);
}

static void assert_refusal(const Caller *caller, lamina_status status, const char *words) {
    assert_int_equal(status, LAMINA_BAD_INPUT);
    assert_says(lamina_context_message(caller->context), words);
}

static void what_cannot_work_is_refused(void **state) {
    Dense *a = dense_create(*state, KIND_PLAIN, 0.1);
    double x[MOST] = {0}, b[MOST] = {1};
    Caller caller = open_caller(a, "pc=schwarz pc.local.method=gmres");
    assert_refusal(&caller, lamina_precondition(caller.solver, b, x), "not linear");
    close_caller(&caller);
    caller = open_caller(a, "method=lsqr");
    assert_refusal(&caller, lamina_precondition(caller.solver, b, x), "A'A");
    assert_done(&caller, lamina_solver_set_operator(caller.solver, multiply, a));
    assert_refusal(&caller, lamina_solve(caller.solver, b, x, NULL), "needs the matrix's nonzeros");
    close_caller(&caller);

    caller = open_matrix_free(a);
    lamina_solver *solver = NULL;
    lamina_config *config = lamina_config_create();
    assert_int_equal(lamina_config_set(config, "pc", "amg", NULL), LAMINA_OK);
    assert_refusal(&caller, lamina_solver_create_matrix_free(caller.context, a->count, multiply, a, config, &solver),
                   "need a matrix");
    assert_refusal(&caller, lamina_solver_create_matrix_free(caller.context, -1, multiply, a, NULL, &solver),
                   "negative");
    assert_refusal(&caller, lamina_solver_create_matrix_free(caller.context, 0, NULL, a, NULL, &solver), "NULL");
    assert_refusal(&caller, lamina_solver_set_operator(caller.solver, NULL, NULL), "no matrix");
    b[0] = NAN;
    assert_refusal(&caller, lamina_precondition(caller.solver, b, x), "not finite");
    lamina_config_destroy(config);
    close_caller(&caller);
    test_free(a);
}

int main(int argc, char **argv) {
    backend = argc > 1 ? argv[1] : backend;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_preconditioner_is_linear_and_keeps_symmetry),
        cmocka_unit_test(exact_factors_precondition_to_the_inverse),
        cmocka_unit_test(the_preconditioner_follows_new_values),
        cmocka_unit_test(an_operator_is_preconditioned_from_another_matrix),
        cmocka_unit_test(the_operators_symmetry_and_constraints_count),
        cmocka_unit_test(rows_that_only_the_operator_has_large_hide_no_error),
        cmocka_unit_test(an_operator_outlasts_new_values),
        cmocka_unit_test(several_right_hand_sides_take_an_operator),
        cmocka_unit_test(an_operator_needs_no_matrix),
        cmocka_unit_test(a_noisy_or_failing_operator_ends_the_solve),
        cmocka_unit_test(what_cannot_work_is_refused),
    };
    return harness_run(tests, COUNT_OF(tests));
}
