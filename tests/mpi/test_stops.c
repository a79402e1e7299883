/* Each way in which a solve can end is detected and named. */
#include "support/rig.h"

#include <stdlib.h>
#include <string.h>

static const char *const methods[] = {"cg", "bicgstab", "gmres", "minres", "pipecg"};

/* `advice` is the flag that the reason must name, if there is one to try. */
static void check_stop(Rig *rig, const char *stop, const char *advice) {
    assert_int_equal(rig_solve(rig), LAMINA_NOT_CONVERGED);
    assert_string_equal(rig->result.stop, stop);
    assert_string_not_equal(rig->result.reason, "");
    assert_says(rig->result.reason, advice);
    assert_int_equal(rig->result.history_length, rig->result.iterations + 1);
    assert_true(rig_residual(rig) <= 1); /* never worse than the guess */
}

static void set_b(Rig *rig, const double *b) {
    memcpy(rig->b, b + rig->matrix.rows.first, (size_t)rig->matrix.rows.count * sizeof *b);
}

static void the_iteration_limit_is_exact_and_keeps_the_progress(void **state) {
    Rig *rig = rig_from_model(*state, "gen:diffusion7:10");
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        rig_start(rig, "backend=cpu pc=jacobi method=%s max_iterations=13 restart=5", methods[i]);
        check_stop(rig, "iteration-limit", "--max-iterations");
        assert_int_equal(rig->result.iterations, 13);
        assert_true(rig->result.residual < 0.1);
    }
    rig_destroy(rig);
}

/* b.Ab = 0, which CG and BiCGStab divide by. GMRES does not. */
static void a_breakdown_is_named_and_auto_still_solves(void **state) {
    Rig *rig = rig_from_dense(*state, 2, (const double[]){0, 1, 1, 0});
    set_b(rig, (const double[]){1, 0});
    rig_start(rig, "backend=cpu pc=jacobi method=cg");
    check_stop(rig, "breakdown", "");
    rig_start(rig, "backend=cpu pc=jacobi method=bicgstab");
    check_stop(rig, "breakdown", "");
    rig_start(rig, "backend=cpu");
    assert_ok(rig->job, rig_solve(rig));
    rig_destroy(rig);
}

static void gmres_breaks_down_on_a_null_vector(void **state) {
    Rig *rig = rig_from_dense(*state, 2, (const double[]){1, -2, -2, 4});
    set_b(rig, (const double[]){2, 1});
    rig_start(rig, "backend=cpu pc=none method=gmres");
    check_stop(rig, "breakdown", "");
    rig_destroy(rig);
}

static void poison_the_coefficients(void *user, const lamina_progress *progress) {
    const Rig *rig = user;
    const Frame *frame = rig_frame(rig);
    if (progress->iteration != 17 || rig->job->rank != rig->job->ranks - 1)
        return;
    rig_poison(rig, buffer_at(frame->scalars.buffer, S_BETA * (int64_t)sizeof(double)), 1);
    rig_poison(rig, buffer_at(frame->scalars.buffer, S_SCALE * (int64_t)sizeof(double)), 1);
}

static void nan_on_one_rank_stops_all_and_stays_out_of_x(void **state) {
    Rig *rig = rig_from_model(*state, "gen:diffusion7:10");
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        rig_start(rig, "backend=cpu pc=jacobi method=%s restart=5", methods[i]);
        rig->solver->progress = poison_the_coefficients;
        rig->solver->progress_user = rig;
        check_stop(rig, "not-finite", "");
        assert_in_range(rig->result.iterations, 17, 18);
        assert_true(rig->result.residual < 0.1);
    }
    rig_destroy(rig);
}

/* On a cyclic shift, GMRES gains nothing until its basis spans the whole space. */
static void stagnation_is_named_before_the_limit(void **state) {
    enum { ROWS = 6 };
    double shift[ROWS * ROWS] = {0};
    for (int32_t row = 0; row < ROWS; row++)
        shift[row * ROWS + (row + 1) % ROWS] = 1;
    Rig *rig = rig_from_dense(*state, ROWS, shift);
    set_b(rig, (const double[ROWS]){1});
    rig_start(rig, "backend=cpu pc=jacobi method=gmres restart=3");
    check_stop(rig, "stagnation", "--restart");
    assert_true(rig->result.iterations < rig->solver->config.max_iterations);
    rig_start(rig, "backend=cpu pc=jacobi method=gmres restart=%d", ROWS);
    assert_ok(rig->job, rig_solve(rig));
    rig_destroy(rig);
}

static void a_tolerance_below_the_rounding_floor_is_named(void **state) {
    Rig *rig = rig_from_model(*state, "gen:diffusion7:8");
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        rig_start(rig, "backend=cpu pc=jacobi method=%s rtol=1e-18", methods[i]);
        check_stop(rig, "rounding-floor", "--rtol");
        assert_true(rig->result.residual < 1e-14);
    }
    rig_destroy(rig);
}

/* The recurrence never reads x, so it converges as if nothing had happened. */
static void disturb_x(void *user, const lamina_progress *progress) {
    const Rig *rig = user;
    if (progress->iteration == 5 && rig->job->rank == 0)
        rig_write(rig, rig_vector(rig, VECTOR_METHOD), &(double){0.01}, 1);
}

static void drift_leads_to_another_round(void **state) {
    Rig *rig = rig_from_model(*state, "gen:diffusion7:10");
    for (size_t i = 0; i < 2; i++) {
        rig_start(rig, "backend=cpu pc=jacobi method=%s", methods[i]);
        rig->solver->progress = disturb_x;
        rig->solver->progress_user = rig;
        assert_ok(rig->job, rig_solve(rig));
        int64_t believed = 0;
        while (believed < rig->result.iterations && rig->result.history[believed] > 1e-8)
            believed++;
        assert_true(believed + 5 < rig->result.iterations);
    }
    rig_destroy(rig);
}

/* A path graph's Laplacian, with its rows scaled by `skew` and 1 in turn, and its columns likewise if `symmetric`. */
static Rig *singular_rig(Job *job, double skew, bool symmetric, bool consistent) {
    enum { ROWS = 40 };
    static double a[ROWS][ROWS];
    double b[ROWS];
    for (int32_t i = 0; i < ROWS; i++) {
        for (int32_t j = 0; j < ROWS; j++) {
            const double value = i == j ? (i > 0) + (i < ROWS - 1) : -(abs(i - j) == 1);
            a[i][j] = value * (i % 2 == 0 ? skew : 1) * (symmetric && j % 2 == 0 ? skew : 1);
        }
        b[i] = a[i][3] - 2 * a[i][ROWS / 2] + (consistent ? 0 : 0.01);
    }
    Rig *rig = rig_from_dense(job, ROWS, &a[0][0]);
    set_b(rig, b);
    return rig;
}

/* The null vector is constant, then uneven, and then another on each side. */
static void a_singular_system_is_solved_or_called_inconsistent(void **state) {
    for (int32_t kind = 0; kind < 3; kind++) {
        for (int32_t consistent = 0; consistent < 2; consistent++) {
            Rig *rig = singular_rig(*state, kind == 0 ? 1 : 3, kind < 2, consistent);
            rig_start(rig, "backend=cpu");
            if (consistent)
                assert_ok(rig->job, rig_solve(rig));
            else
                check_stop(rig, "inconsistent", kind == 0 ? "the values of b must too" : "boundary conditions");
            assert_true(rig->result.residual < 0.02);
            rig_destroy(rig);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_iteration_limit_is_exact_and_keeps_the_progress),
        cmocka_unit_test(a_breakdown_is_named_and_auto_still_solves),
        cmocka_unit_test(gmres_breaks_down_on_a_null_vector),
        cmocka_unit_test(nan_on_one_rank_stops_all_and_stays_out_of_x),
        cmocka_unit_test(stagnation_is_named_before_the_limit),
        cmocka_unit_test(a_tolerance_below_the_rounding_floor_is_named),
        cmocka_unit_test(a_singular_system_is_solved_or_called_inconsistent),
        cmocka_unit_test(drift_leads_to_another_round),
    };
    return harness_run(tests, COUNT_OF(tests));
}
