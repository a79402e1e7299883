/* Multigrid on the device, checked against the one that the host sets up. */
#include "conformance.h"

#include "amg/hierarchy.h"

static void check_set_ups_agree(Rig *rig, const char *more) {
    rig_start(rig, "%s pc=amg rtol=1e-3 %s", settings_under_test(), more);
    assert_ok(rig->job, rig_solve(rig));
    const Device *device = &rig->solver->device;
    const bool can_build = !device_is_host(device) && device->backend->launch_setup != NULL &&
                           rig->solver->config.memory_strategy == MEMORY_ADAPTIVE;
    assert_int_equal(rig->result.multigrid->built_on_device, can_build);
    const uint64_t first = rig_fingerprint(rig);
    if (can_build) {
        rig_start(rig, "%s pc=amg rtol=1e-3 memory_strategy=pool %s", settings_under_test(), more);
        assert_ok(rig->job, rig_solve(rig));
        assert_false(rig->result.multigrid->built_on_device);
        assert_int_equal(rig_fingerprint(rig), first);
    }
    rig_destroy(rig);
}

/* Between them they have value codes, every index width, sorted rows, node blocks, long rows and a W-cycle. */
void multigrid_is_the_same_from_device_and_host(void **state) {
    static const char *const models[] = {"gen:poisson7:20", "gen:geometric:4000", "gen:elasticity:7",
                                         "gen:powerlaw:3000", "gen:convection:12"};
    for (size_t i = 0; i < COUNT_OF(models); i++)
        check_set_ups_agree(rig_from_model(*state, models[i]), "");
    check_set_ups_agree(rig_from_model(*state, "gen:convection:8"), "pc.smoother.pc=dilu");
    check_set_ups_agree(rig_from_model(*state, "gen:elasticity:5"), "pc.smoother.pc=ilu0");
}

static bool has_tiles_of_floats(const Rig *rig) {
    const Hierarchy *hierarchy = rig_krylov(rig)->pc->state;
    return job_max(rig->job, hierarchy->levels[0].matrix.stored.packed.narrow) != 0;
}

/* With one right-hand side, and with several. Returns the iterations of the first. */
static int64_t solve_twice(Rig *rig, uint64_t *fingerprint, int64_t *together) {
    assert_ok(rig->job, rig_solve(rig));
    const int64_t iterations = rig->result.iterations;
    *fingerprint = rig_fingerprint(rig);
    *together = rig_solve_several(rig);
    return iterations;
}

/* A hot tier that holds only the matrix leaves no room for a copy, and the SpMV then rounds as it reads. */
static void check_rounding(Rig *rig, const char *tiles) {
    uint64_t bits[3];
    int64_t together[3];
    rig_start(rig, "%s pc=amg %s", settings_under_test(), tiles);
    const Device *device = &rig->solver->device;
    const bool can_do_without = !device_is_host(device) && rig->solver->config.memory_strategy == MEMORY_ADAPTIVE &&
                                rig->solver->config.hot_tier_bytes == BYTES_AUTO;
    const long long payload = job_max(rig->job, rig_stored(rig)->packed.payload_bytes);
    assert_int_equal(has_tiles_of_floats(rig), job_max(rig->job, !device->single));
    const int64_t iterations = solve_twice(rig, &bits[0], &together[0]);
    if (job_max(rig->job, !can_do_without) == 0) {
        rig_start(rig, "%s pc=amg %s hot_tier_bytes=%lld", settings_under_test(), tiles, 2 * payload);
        assert_false(has_tiles_of_floats(rig));
        (void)solve_twice(rig, &bits[1], &together[1]);
        assert_int_equal(bits[1], bits[0]);
        assert_int_equal(together[1], together[0]);
    }
    rig_start(rig, "%s pc=amg kernel_optimizations.value_compression=false", settings_under_test());
    assert_false(has_tiles_of_floats(rig));
    assert_true(iterations <= solve_twice(rig, &bits[2], &together[2]) + 1 || rig->solver->tree.single);
    rig_destroy(rig);
}

void the_finest_level_is_smoothed_with_floats(void **state) {
    static const char *const models[] = {"gen:diffusion7:12", "gen:geometric:1500", "gen:elasticity:6"};
    for (size_t i = 0; i < COUNT_OF(models); i++)
        check_rounding(rig_from_model(*state, models[i]), "block_tiles=always");
    check_rounding(rig_from_model(*state, "gen:geometric:1500"), "symmetric_tiles=always");
    check_rounding(rig_from_model(*state, "gen:elasticity:6"), "symmetric_tiles=always");
}
