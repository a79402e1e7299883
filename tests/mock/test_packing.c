/* Where a matrix is packed. */
#include "graph/partition.h"
#include "support/mock_control.h"

/* A few iterations, whose bits show the tiles. */
static uint64_t iterate(Rig *rig, const char *settings) {
    mock_start(rig, "backend=cuda method=cg pc=jacobi max_iterations=3 %s", settings);
    assert_int_equal(rig_solve(rig), LAMINA_NOT_CONVERGED);
    return rig_fingerprint(rig);
}

static bool is_packed_on_device(const Rig *rig) {
    return rig_stored(rig)->payload.on_device.buffer.handle != NULL;
}

static void a_large_matrix_is_packed_on_its_gpu_where_that_has_room(void **state) {
    Job alone;
    job_create_local(&alone, *state);
    Mock *mock = mock_reset();
    mock->setup.jitter = 0;
    Rig *rig = rig_from_model(&alone, "gen:diffusion27:35");
    const uint64_t roomy = iterate(rig, "");
    const int64_t allocations = mock->counters.allocations, payload = rig_stored(rig)->packed.payload_bytes;
    assert_true(is_packed_on_device(rig));
    assert_int_equal(iterate(rig, "memory_strategy=streaming"), roomy);
    assert_false(is_packed_on_device(rig));

    /* The ranks share out the allocations to refuse. An upload is tried again; a later refusal moves the tiles. */
    const Job *job = *state;
    int64_t on_host = 0;
    for (int64_t refused = 1 + job->rank; refused <= allocations; refused += job->ranks) {
        mock->setup.faults = (MockFaults){.allocation = refused};
        assert_int_equal(iterate(rig, ""), roomy);
        on_host += !is_packed_on_device(rig);
    }
    assert_true(job_sum(job, on_host) > 0);
    mock->setup.faults = (MockFaults){0};
    mock->setup.devices[0].capacity = 2 * payload;
    assert_int_equal(iterate(rig, ""), roomy);
    assert_false(is_packed_on_device(rig));
    rig_destroy(rig);
    job_destroy(&alone);
}

static void a_solid_goes_to_its_gpu_once_and_is_not_copied_on_the_host(void **state) {
    Job alone;
    job_create_local(&alone, *state);
    Mock *mock = mock_reset();
    mock->setup.jitter = 0;
    Rig *rig = rig_by_components(rig_from_model(&alone, "gen:elasticity:18"), 3);
    mock_start(rig, "backend=cuda pc=amg reorder=auto");
    const System *system = &rig->solver->system;
    assert_true(system->renumbering != NULL && csr_is_deferred(&system->host->matrix->local));
    assert_true(mock->counters.pinned_upload_bytes + mock->counters.pageable_upload_bytes < 14 * rig->matrix.nonzeros);

    /* With or without room, the same order. */
    const uint64_t roomy = iterate(rig, "reorder=always");
    const int64_t allocations = mock->counters.allocations;
    const Job *job = *state;
    assert_int_equal(iterate(rig, "reorder=always memory_strategy=streaming"), roomy);
    for (int64_t refused = 1 + job->rank; refused <= smaller(allocations, 4); refused += job->ranks) {
        mock->setup.faults = (MockFaults){.allocation = refused};
        assert_int_equal(iterate(rig, "reorder=always"), roomy);
    }
    rig_destroy(rig);
    job_destroy(&alone);
}

static void a_graph_is_cut_alike_on_the_gpus_and_on_the_hosts(void **state) {
    Job *job = *state;
    if (job->ranks != 3 || !partition_has_graphs(job))
        skip();
    Mock *mock = mock_reset();
    mock->setup.jitter = 0;
    Rig *rig = rig_by_components(rig_from_model(job, "gen:elasticity:25"), 3);
    const uint64_t on_hosts = iterate(rig, "partition=graph reorder=always memory_strategy=streaming");
    assert_int_equal(iterate(rig, "partition=graph reorder=always"), on_hosts);
    const int64_t uploaded = mock->counters.pinned_upload_bytes + mock->counters.pageable_upload_bytes;
    assert_in_range(uploaded / csr_nonzeros(&rig->matrix.local), 20,
                    30); /* once before the rows move, and once after */
    assert_true(is_packed_on_device(rig));
    mock->setup.faults = (MockFaults){.allocation = job->rank == 1 ? 2 : 0};
    assert_int_equal(iterate(rig, "partition=graph reorder=always"), on_hosts);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_large_matrix_is_packed_on_its_gpu_where_that_has_room),
                                       cmocka_unit_test(a_graph_is_cut_alike_on_the_gpus_and_on_the_hosts),
                                       cmocka_unit_test(a_solid_goes_to_its_gpu_once_and_is_not_copied_on_the_host)};
    return harness_run(tests, COUNT_OF(tests));
}
