/* What the levels and the cycle must be, on the CPU. */
#include "support/rig.h"

#include <math.h>

#define AMG "backend=cpu pc=amg "

typedef struct Solved {
    lamina_multigrid_info info;
    int64_t iterations;
} Solved;

static Solved solve_model(Job *job, const char *model) {
    Rig *rig = rig_from_model(job, model);
    rig_start(rig, AMG);
    assert_ok(job, rig_solve(rig));
    const Solved outcome = {*rig->result.multigrid, rig->result.iterations};
    rig_destroy(rig);
    return outcome;
}

/* Local multigrids side by side would have other levels, and take far more iterations. */
static void the_levels_do_not_depend_on_the_ranks(void **state) {
    static const struct {
        const char *model;
        int64_t most_iterations;
    } cases[] = {{"gen:diffusion7:28", 19},
                 {"gen:anisotropic:20", 19},
                 {"gen:shuffled:5000", 24},
                 {"gen:elasticity:10", 20},
                 {"gen:convection:16", 19}};
    Job *job = *state;
    Job alone;
    job_create(&alone, MPI_COMM_SELF, NULL, NULL);
    alone.threads = job->ranks == 1 ? 3 : 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Solved whole = solve_model(&alone, cases[i].model), spread = solve_model(job, cases[i].model);
        assert_in_range(whole.iterations, 5, cases[i].most_iterations);
        assert_in_range(spread.iterations, whole.iterations - 1, whole.iterations + 1);
        assert_int_equal(spread.info.level_count, whole.info.level_count);
        assert_int_equal(spread.info.levels[1].rows, whole.info.levels[1].rows);
        assert_int_equal(spread.info.levels[1].entries, whole.info.levels[1].entries);
        assert_int_equal(spread.info.levels[spread.info.level_count - 1].ranks, 1);
        assert_true(spread.info.operator_complexity < 1.5);
        if (i == 0)
            assert_int_equal(spread.info.levels[1].ranks, job->ranks);
    }
    job_destroy(&alone);
}

/* Returns v.M u for two seeded vectors. */
static double cycle_product(const Rig *rig, uint64_t u, uint64_t v) {
    const Layout *rows = &rig->matrix.rows;
    const Buffer r = rig_vector(rig, 0), z = rig_vector(rig, 1);
    for (int32_t row = 0; row < rows->count; row++)
        rig->x[row] = sample_number(u, rows->first + row);
    frame_reset_scalars(rig_frame(rig), 0, (StopRule){.limit = 1});
    rig_write(rig, r, rig->x, rows->count);
    krylov_precondition(rig_krylov(rig), z, r);
    rig_read(rig, rig->x, z, rows->count);
    double sum = 0;
    for (int32_t row = 0; row < rows->count; row++)
        sum += rig->x[row] * sample_number(v, rows->first + row);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, rig->job->comm);
    return sum;
}

static void the_cycle_is_symmetric_and_positive(void **state) {
    static const char *const models[] = {"gen:jumps:16", "gen:elasticity:9", "gen:powerlaw:4000"};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        Rig *rig = rig_from_model(*state, models[i]);
        rig_start(rig, AMG "kernel_optimizations.value_compression=false");
        assert_false(rig->solver->last.multigrid.single_precision);
        const double size = sqrt(cycle_product(rig, 1, 1) * cycle_product(rig, 2, 2));
        assert_true(cycle_product(rig, 1, 1) > 0);
        assert_true(fabs(cycle_product(rig, 1, 2) - cycle_product(rig, 2, 1)) < 1e-10 * size);
        assert_ok(rig->job, rig_solve(rig));
        const int64_t in_double = rig->result.iterations;
        rig_start(rig, AMG);
        assert_ok(rig->job, rig_solve(rig));
        assert_true(rig->result.multigrid->single_precision);
        assert_int_equal(rig->result.iterations, in_double);
        rig_destroy(rig);
    }
}

/* None of these suits it, and some ranks have no rows. rig_solve() checks the status against its own residual. */
static void any_square_matrix_can_be_tried(void **state) {
    for (Shape shape = SHAPE_EMPTY; shape <= SHAPE_HUBS; shape++) {
        Rig *rig = rig_from_sample(*state, (Sample){shape, {700, 0, 130}, 0});
        rig_start(rig, AMG "max_iterations=3");
        assert_in_range(rig_solve(rig), LAMINA_OK, LAMINA_NOT_CONVERGED);
        assert_int_equal(rig->result.multigrid->levels[0].rows, rig->matrix.rows.total);
        rig_destroy(rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_levels_do_not_depend_on_the_ranks),
                                       cmocka_unit_test(the_cycle_is_symmetric_and_positive),
                                       cmocka_unit_test(any_square_matrix_can_be_tried)};
    return harness_run(tests, COUNT_OF(tests));
}
