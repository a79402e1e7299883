/* Factors on the mock GPU, by the stand-in for cuDSS. */
#include "auto/stand_ins.h"
#include "driver/tree.h"
#include "support/rig.h"

static void factors_make_way_for_an_iteration_and_come_back(void **state) {
    Rig *rig = rig_from_model(*state, "gen:poisson7:8");
    rig_start(rig, "backend=cuda method=direct direct_library=cudss");
    const Usage *memory = &rig->solver->device.memory;
    assert_ok(rig->job, rig_solve(rig));
    const uint64_t first = rig_fingerprint(rig);
    const int64_t with_factors = memory->bytes;

    const OpSpec iteration = spec_for_spmv(true);
    LinOp *root = NULL;
    assert_ok(rig->job, tree_prepare(rig->solver, &iteration, 1, &root));
    const int64_t with_vectors = memory->bytes;
    assert_true(rig->job->rank > 0 || with_vectors < with_factors);

    assert_ok(rig->job, rig_solve(rig));
    assert_int_equal(rig_fingerprint(rig), first);
    assert_true(rig->job->rank > 0 || memory->bytes > with_vectors);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(factors_make_way_for_an_iteration_and_come_back)};
    return harness_run(tests, COUNT_OF(tests));
}
