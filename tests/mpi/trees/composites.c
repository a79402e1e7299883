/* Whole solves with nested settings. A wrong preconditioner often still converges, so the iterations are bounded. */
#include "trees.h"

enum { SIDE = 20 };

typedef struct Composite {
    const char *settings;
    int64_t most_iterations;
    double drift;
} Composite;

/* Returns the iterations for one right-hand side. */
static int64_t check_composite(Job *job, Composite composite) {
    Rig *rig = grid_create(job, (Grid){SIDE, .drift = composite.drift});
    rig_start(rig, "%s %s", settings_under_test(), composite.settings);
    rig_poison_vectors(rig);
    assert_ok(job, rig_solve(rig));
    const int64_t for_one = rig->result.iterations, for_several = rig_solve_several(rig);
    /* Single precision takes a second correction, which starts without the first one's Krylov space. */
    if (larger(for_one, for_several) > composite.most_iterations * (rig->solver->tree.single ? 3 : 2) / 2)
        fail_msg("%s: %d and %d iterations", composite.settings, (int)for_one, (int)for_several);
    rig_destroy(rig);
    return for_one;
}

void composites_solve(void **state) {
    static const Composite composites[] = {
        {"method=gmres pc=fieldsplit pc.0.method=cg pc.0.pc=amg pc.0.rtol=0.1 pc.1.method=cg pc.1.pc=amg "
         "pc.1.max_iterations=2 pc.2.pc=jacobi",
         24, 0},
        {"method=cg pc=fieldsplit pc.0.pc=amg pc.1.pc=chebyshev", 24, 0},
        {"method=minres pc=fieldsplit pc.composition=additive pc.1.pc=schwarz", 33, 0},
        {"method=cg pc=amg pc.smoother.pc=ilu pc.smoother.ilu_fill=2", 11, 0},
        {"method=gmres pc=amg pc.smoother.pc=ilu pc.degree=1 pc.coarse_rows=20", 9, 0.3},
        {"method=cg pc=amg pc.smoother.pc=jacobi pc.coarse_rows=20", 19, 0},
        {"method=gmres pc=schwarz pc.overlap=1 pc.local.pc=amg", 20, 0.3},
        {"method=gmres pc=schwarz pc.subdomains=1 pc.local.ilu_fill=30", 2, 0.3},
        {"method=cg pc=schwarz pc.subdomains=2 pc.local.pc=amg", 26, 0},
        {"method=gmres pc=schwarz pc.subdomains=2 pc.matching=always", 14, 0.3},
        {"method=bicgstab pc=schwarz pc.overlap=2 pc.local.pc=fieldsplit", 10, 0.3}};
    Job *job = *state;
    for (size_t i = 0; i < COUNT_OF(composites); i++)
        check_composite(job, composites[i]);
    /* With exact subdomain solves, SciPy's CG takes 20 iterations on two strips of such a grid and 28 on three, which
     * is how four ranks cut it. */
    check_composite(job, (Composite){"method=cg pc=schwarz pc.local.pc=amg", job->ranks < 4 ? 26 : 30, 0});
}

void composites_with_direct_solvers_solve(void **state) {
    static const Composite overlaps[] = {{"method=gmres pc=schwarz pc.local.pc=direct pc.overlap=0", 24, 0.3},
                                         {"method=gmres pc=schwarz pc.local.pc=direct pc.overlap=1", 14, 0.3},
                                         {"method=gmres pc=schwarz pc.local.pc=direct pc.overlap=2", 10, 0.3}};
    Job *job = *state;
    if (!has_direct_solver(job))
        skip();
    int64_t last = INT64_MAX;
    for (size_t i = 0; i < COUNT_OF(overlaps); i++) {
        const int64_t iterations = check_composite(job, overlaps[i]);
        assert_true(job->ranks == 1 ? iterations <= 3 : iterations < last);
        last = iterations;
    }
    check_composite(job, (Composite){"method=cg pc=amg pc.coarse.pc=direct", 16, 0});
    check_composite(job, (Composite){"method=gmres pc=amg pc.coarse.pc=direct pc.coarse_rows=20", 19, 0.3});
}

typedef struct Cycle {
    double energy; /* b.M b, which rises with the share of the error that a cycle removes */
    lamina_multigrid_info info;
} Cycle;

static Cycle cycle_with(Rig *rig, const char *settings) {
    rig_start(rig, "%s method=cg pc=amg pc.coarse_rows=10 %s", settings_under_test(), settings);
    Cycle cycle = {.info = rig->solver->last.multigrid};
    probe_apply(rig);
    for (int32_t row = 0; row < rig->matrix.rows.count; row++)
        cycle.energy += rig->b[row] * rig->x[row];
    MPI_Allreduce(MPI_IN_PLACE, &cycle.energy, 1, MPI_DOUBLE, MPI_SUM, rig->job->comm);
    return cycle;
}

void each_multigrid_setting_has_an_effect(void **state) {
    Rig *rig = grid_create(*state, (Grid){.side = SIDE});
    const Cycle usual = cycle_with(rig, ""), plain = cycle_with(rig, "pc.coarsening=aggregation pc.cycle=v");
    assert_true(usual.info.level_count > 2 && usual.info.levels[usual.info.level_count - 1].rows <= 10);
    assert_int_equal(cycle_with(rig, "pc.coarse_rows=200").info.level_count, 2);
    assert_true(cycle_with(rig, "pc.threshold=0.9").info.levels[1].rows > usual.info.levels[1].rows);
    assert_true(cycle_with(rig, "pc.coarsening=mixed-aggregation").energy == usual.energy);
    assert_true(cycle_with(rig, "pc.coarsening=smoothed-aggregation").info.levels[1].entries >
                usual.info.levels[1].entries);
    assert_int_equal(plain.info.levels[1].entries, usual.info.levels[1].entries);
    assert_true(plain.energy != usual.energy);
    assert_true(cycle_with(rig, "pc.cycle=w").energy > 1.001 * usual.energy);
    assert_true(cycle_with(rig, "pc.degree=1").energy < 0.999 * usual.energy);
    assert_true(cycle_with(rig, "pc.damping=0.1").energy < 0.9 * usual.energy);
    const Cycle jacobi = cycle_with(rig, "pc.smoother.pc=jacobi");
    assert_true(cycle_with(rig, "pc.smoother.pc=jacobi pc.degree=1").energy < 0.999 * jacobi.energy);
    assert_true(cycle_with(rig, "pc.smoother.pc=jacobi pc.damping=0.1").energy < 0.9 * jacobi.energy);
    rig_destroy(rig);
}
