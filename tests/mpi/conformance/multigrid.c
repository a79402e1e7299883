/* Multigrid on the device, checked against the one that the host sets up. */
#include "conformance.h"

static void check_set_ups_agree(Rig *rig) {
    rig_start(rig, "%s pc=amg rtol=1e-3", settings_under_test());
    assert_ok(rig->job, rig_solve(rig));
    const Device *device = &rig->solver->device;
    const bool can_build = !device_is_host(device) && device->backend->launch_setup != NULL &&
                           rig->solver->config.memory_strategy == MEMORY_ADAPTIVE;
    assert_int_equal(rig->result.multigrid->built_on_device, can_build);
    const uint64_t first = rig_fingerprint(rig);
    if (can_build) {
        rig_start(rig, "%s pc=amg rtol=1e-3 memory_strategy=pool", settings_under_test());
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
        check_set_ups_agree(rig_from_model(*state, models[i]));
}
