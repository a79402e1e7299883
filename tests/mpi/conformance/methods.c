/* Whole solves. The first starts with NaN in every vector, the second with what the first has left, and the third on a
 * new solver without graphs. */
#include "conformance.h"

static void check_method(Rig *rig, const char *method, const char *pc, int64_t most_iterations) {
    rig_start(rig, "%s method=%s pc=%s restart=20", settings_under_test(), method, pc);
    rig_poison_vectors(rig);
    assert_ok(rig->job, rig_solve(rig));
    assert_string_equal(rig->result.method, method);
    /* Single precision takes a second round, which starts without the first one's Krylov space. */
    assert_in_range(rig->result.iterations, 5, rig->solver->tree.single ? 3 * most_iterations / 2 : most_iterations);
    const uint64_t first = rig_fingerprint(rig);
    assert_ok(rig->job, rig_solve(rig));
    assert_int_equal(rig_fingerprint(rig), first);
    rig_start(rig, "%s method=%s pc=%s restart=20 kernel_optimizations.graphs=false", settings_under_test(), method,
              pc);
    assert_ok(rig->job, rig_solve(rig));
    assert_int_equal(rig_fingerprint(rig), first);
}

/* A fault in a recurrence often still converges, through more rounds, so the iterations are bounded too. */
void methods_solve_to_the_same_bits_twice(void **state) {
    Rig *rig = rig_from_model(*state, "gen:diffusion7:11");
    check_method(rig, "cg", "none", 65);
    check_method(rig, "cg", "jacobi", 60);
    check_method(rig, "cg", "amg", 15);
    rig_destroy(rig);
    rig = rig_from_model(*state, "gen:powerlaw:3000");
    check_method(rig, "cg", "jacobi", 35);
    check_method(rig, "bicgstab", "jacobi", 25);
    check_method(rig, "gmres", "jacobi", 40);
    rig_destroy(rig);
    rig = rig_from_model(*state, "gen:convection:9");
    check_method(rig, "bicgstab", "none", 50);
    check_method(rig, "gmres", "none", 90);
    check_method(rig, "gmres", "chebyshev", 30);
    check_method(rig, "gmres", "amg", 16);
    check_method(rig, "bicgstab", "ilu ilu_fill=3", 16);
    rig_destroy(rig);
    rig = rig_from_model(*state, "gen:diffusion7:7");
    check_method(rig, "pipecg", "jacobi", 45);
    check_method(rig, "minres", "jacobi", 42);
    check_method(rig, "cg", "chebyshev", 16);
    check_method(rig, "minres", "ilu ilu_fill=1.5", 26);
    rig_destroy(rig);
    rig = rig_from_model(*state, "gen:convection:4");
    check_method(rig, "lsqr", "jacobi", 60);
    rig_destroy(rig);
}

/* With room for all their entries, the factors are exact on one rank. The mesh gives both wide levels and long rows. */
void complete_factors_solve_at_once(void **state) {
    Rig *rig = rig_from_model(*state, "gen:convection:12");
    rig_start(rig, "%s method=gmres pc=ilu ilu_fill=100 rtol=1e-4", settings_under_test());
    assert_ok(rig->job, rig_solve(rig));
    assert_in_range(rig->result.iterations, 1, rig->job->ranks == 1 ? 1 : 12);
    if (!device_is_host(&rig->solver->device))
        assert_true(linop_work(rig_krylov(rig)->pc).steps > 10);
    rig_destroy(rig);
}

static int64_t solve_columns(Rig *rig, const char *settings) {
    rig_start(rig, "%s restart=8 %s", settings_under_test(), settings);
    return rig_solve_several(rig);
}

void columns_are_solved_together(void **state) {
    Rig *rig = rig_from_model(*state, "gen:elasticity:4");
    const int64_t in_step = solve_columns(rig, "method=cg pc=jacobi");
    assert_true(solve_columns(rig, "method=block-cg pc=jacobi") < in_step * 3 / 4);
    assert_true(solve_columns(rig, "method=block-cg pc=block-jacobi") < in_step * 3 / 4);
    assert_true(solve_columns(rig, "method=cg pc=amg") < in_step / 2);
    rig_destroy(rig);
    rig = rig_from_model(*state, "gen:convection:4");
    assert_in_range(solve_columns(rig, "method=gmres pc=jacobi"), 9, 60);
    assert_in_range(solve_columns(rig, "method=bicgstab pc=ilu ilu_fill=1"), 2, 20);
    rig_destroy(rig);
}
