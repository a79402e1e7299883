/* The direct paths between GPUs, of which each rank has its own. Faults strike the last rank. */
#include "support/mock_control.h"

#include "base/memory.h"
#include "comm/halo/transport.h"

#include <math.h>
#include <stdio.h>

#define MODEL "gen:diffusion27:8"
#define ON_GPUS "backend=cuda device_selection=round-robin rtol=1e-4 "

static const HaloKind direct_kinds[] = {HALO_IPC, HALO_NCCL, HALO_GPU_MPI};
static bool mpi_reaches_gpus;
static bool is_cray;
static int64_t questions;

/* Takes the place of the library's. The mock's memory is the host's, which any MPI reaches. */
__attribute__((visibility("default"))) int MPIX_Query_cuda_support(void);
int MPIX_Query_cuda_support(void) {
    questions++;
    return mpi_reaches_gpus;
}

int MPI_Get_library_version(char *version, int *resultlen) {
    const int status = PMPI_Get_library_version(version, resultlen);
    if (is_cray)
        *resultlen = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "MPI VERSION    : CRAY MPICH version 8.1");
    return status;
}

static Mock *gpu_for_each_rank(void) {
    Mock *mock = mock_reset();
    mock->setup.device_count = MOCK_MAX_DEVICES;
    mock->setup.one_model = true;
    mpi_reaches_gpus = true;
    return mock;
}

static bool is_last(const Rig *rig) {
    return rig->job->rank == rig->job->ranks - 1;
}

static void strike(const Rig *rig, Mock *mock, MockFaults faults) {
    mock->setup.faults = is_last(rig) ? faults : (MockFaults){0};
}

static int64_t ranks_on(const Rig *rig, HaloKind kind) {
    return job_sum(rig->job, transport_kind(&rig_stored(rig)->exchange.halo) == kind);
}

/* Returns a fingerprint of x. */
static uint64_t solve_columns(Rig *rig, int32_t count) {
    enum { MOST = 3 };
    const int64_t rows = rig->matrix.rows.count, room = larger(rows, rig->matrix.columns.count);
    double *values = rig_doubles(rig->job, room * 2 * MOST);
    RhsPair columns[MOST];
    for (int32_t column = 0; column < count; column++) {
        double *b = values + room * 2 * column;
        for (int64_t row = 0; row < rows; row++)
            b[row] = rig->b[row] + sin((double)(column * row));
        columns[column] = (RhsPair){.b = b, .x = b + room};
    }
    assert_ok(rig->job, solver_solve(rig->solver, columns, count, &rig->result));
    uint64_t fingerprint = 0;
    for (int32_t column = 0; column < count; column++) {
        memcpy(rig->x, columns[column].x, (size_t)rig->matrix.columns.count * sizeof *rig->x);
        fingerprint = 31 * fingerprint + rig_fingerprint(rig);
    }
    free(values);
    return fingerprint;
}

/* Only sums on the devices may change x, and on two ranks in double precision they have no other order. */
static void compare_with_staging(Rig *rig, const char *settings, int32_t columns) {
    mock_start(rig, ON_GPUS "halo=staged %s", settings);
    const uint64_t staged = solve_columns(rig, columns);
    const int64_t iterations = rig->result.iterations;
    for (size_t i = 0; i < COUNT_OF(direct_kinds); i++) {
        mock_start(rig, ON_GPUS "halo=%s %s", halo_name(direct_kinds[i]), settings);
        const uint64_t direct = solve_columns(rig, columns);
        const bool adds_sums = transport_adds_sums(&rig->solver->device);
        assert_true(ranks_on(rig, direct_kinds[i]) >= 2);
        assert_int_equal(adds_sums, direct_kinds[i] == HALO_NCCL);
        assert_in_range(rig->result.iterations, 1, iterations + 2);
        if (!adds_sums || (rig->job->ranks == 2 && !rig->solver->tree.single))
            assert_int_equal(direct, staged);
    }
}

static void every_path_gives_the_staged_solution(void **state) {
    gpu_for_each_rank();
    Rig *rig = rig_from_model(*state, MODEL);
    compare_with_staging(rig, "method=cg pc=jacobi", 3);
    compare_with_staging(rig, "method=block-cg pc=jacobi", 3);
    compare_with_staging(rig, "method=pipecg pc=chebyshev enable_profiling=true", 1);
    compare_with_staging(rig, "method=gmres restart=4 pc=ilu num_streams=1 memory_strategy=pool", 1);
    compare_with_staging(rig, "method=gmres pc=schwarz pc.subdomains=2 pc.matching=always", 2);
    compare_with_staging(rig, "method=cg pc=jacobi precision=mixed", 2);
    compare_with_staging(rig, "method=lsqr max_iterations=2000 rtol=0.05", 1);
    compare_with_staging(rig,
                         is_last(rig) ? "method=bicgstab pc=jacobi memory_strategy=streaming async_execution=false"
                                      : "method=bicgstab pc=jacobi",
                         1);
    rig_destroy(rig);
}

static void multigrid_takes_the_path_on_its_levels(void **state) {
    gpu_for_each_rank();
    Rig *rig = rig_from_model(*state, "gen:diffusion7:20");
    compare_with_staging(rig, "method=cg pc=amg rtol=0.01", 2);
    assert_true(rig->solver->last.multigrid.level_count > 1);
    rig_destroy(rig);
}

static void a_rank_may_have_no_rows(void **state) {
    gpu_for_each_rank();
    Rig *rig = rig_from_dense(*state, 2, (const double[]){4, 1, 1, 3});
    compare_with_staging(rig, "method=cg pc=jacobi", 1);
    rig_destroy(rig);
}

static void direct_halos_do_not_pass_through_the_host(void **state) {
    Mock *mock = gpu_for_each_rank();
    Rig *rig = rig_from_model(*state, MODEL);
    for (size_t i = 0; i < COUNT_OF(direct_kinds); i++) {
        mock_start(rig, ON_GPUS "method=cg pc=jacobi halo=%s", halo_name(direct_kinds[i]));
        const MockCounters product = mock_count_product(rig, 0);
        assert_int_equal(product.copies, direct_kinds[i] == HALO_IPC ? rig->host.plan.source_count : 0);
        assert_int_equal(product.pinned_upload_bytes + product.pageable_upload_bytes, 0);
        assert_int_equal(mock->counters.nccl_groups, direct_kinds[i] == HALO_NCCL);
    }
    rig_destroy(rig);
}

static void unlike_neighbours_are_staged(void **state) {
    static const char *const oddities[] = {"backend=cpu", "precision=mixed"};
    gpu_for_each_rank();
    Rig *rig = rig_from_model(*state, MODEL);
    for (size_t i = 0; i < COUNT_OF(oddities); i++) {
        const char *oddity = is_last(rig) ? oddities[i] : "";
        assert_unavailable(rig, "nccl is unavailable", ON_GPUS "halo=nccl %s", oddity);
        mock_start(rig, ON_GPUS "halo=staged %s", oddity);
        const uint64_t staged = solve_columns(rig, 2);
        for (HaloKind kind = HALO_IPC; kind <= HALO_GPU_MPI && rig->job->ranks > 2; kind += HALO_GPU_MPI - HALO_IPC) {
            mock_start(rig, ON_GPUS "halo=%s %s", halo_name(kind), oddity);
            assert_int_equal(solve_columns(rig, 2), staged);
            assert_int_equal(ranks_on(rig, kind), rig->job->ranks - 1);
        }
    }
    rig_destroy(rig);
}

/* The last rank is told that it has a host to itself. The caller frees `node`. */
static Job on_two_hosts(const Job *job) {
    Job apart = *job;
    MPI_Comm_split(apart.comm, apart.rank == apart.ranks - 1, 0, &apart.node);
    MPI_Comm_rank(apart.node, &apart.node_rank);
    MPI_Comm_size(apart.node, &apart.node_ranks);
    return apart;
}

static bool auto_asks_mpi(Rig *rig) {
    questions = 0;
    mock_start(rig, ON_GPUS "method=cg pc=jacobi");
    assert_ok(rig->job, rig_solve(rig));
    rig_stop(rig);
    return questions > 0;
}

static void auto_gives_mpi_device_memory_only_on_evidence(void **state) {
    Mock *mock = gpu_for_each_rank();
    Job apart = on_two_hosts(*state);
    Rig *rig = rig_from_model(&apart, MODEL), *together = rig_from_model(*state, MODEL);
    assert_false(auto_asks_mpi(rig));
    assert_int_equal(setenv("MPICH_GPU_SUPPORT_ENABLED", "1", 1), 0);
    assert_false(auto_asks_mpi(rig));
    is_cray = true;
    assert_true(auto_asks_mpi(rig));
    mock->setup.faults.join = 1;
    assert_int_equal(auto_asks_mpi(rig), apart.ranks == 2);
    assert_false(auto_asks_mpi(together));
    is_cray = false;
    assert_int_equal(unsetenv("MPICH_GPU_SUPPORT_ENABLED"), 0);
    rig_destroy(rig);
    rig_destroy(together);
    MPI_Comm_free(&apart.node);
}

/* Of three ranks one has no rows, and could map no other's memory. */
static void ipc_needs_only_a_ranks_neighbours(void **state) {
    Mock *mock = gpu_for_each_rank();
    Rig *rig = rig_from_dense(*state, 2, (const double[]){4, 1, 1, 3});
    mock->setup.faults.join = rig->matrix.rows.count == 0;
    mock_start(rig, ON_GPUS "method=cg pc=jacobi halo=ipc");
    assert_ok(rig->job, rig_solve(rig));
    assert_int_equal(ranks_on(rig, HALO_IPC), 2);
    rig_destroy(rig);
}

static void ipc_stays_within_a_host_and_auto_tries_nccl_between_them(void **state) {
    Mock *mock = gpu_for_each_rank();
    Job apart = on_two_hosts(*state);
    Rig *rig = rig_from_model(&apart, MODEL);
    if (apart.ranks == 2) {
        assert_unavailable(rig, "no two ranks of one host", ON_GPUS "halo=ipc");
    } else {
        mock_start(rig, ON_GPUS "halo=ipc");
        assert_ok(rig->job, rig_solve(rig));
        assert_int_equal(ranks_on(rig, HALO_IPC), apart.ranks - 1);
    }
    mpi_reaches_gpus = false;
    mock_start(rig, ON_GPUS "method=cg pc=jacobi");
    assert_ok(rig->job, rig_solve(rig));
    assert_true(mock->counters.nccl_groups > 0);
    assert_false(transport_adds_sums(&rig->solver->device));
    rig_destroy(rig);
    MPI_Comm_free(&apart.node);
}

static void auto_takes_the_faster_path(void **state) {
    Rig *rig = rig_from_model(*state, MODEL);
    for (MockWork slow = MOCK_DOWNLOAD; slow <= MOCK_PEER_COPY; slow++) {
        Mock *mock = gpu_for_each_rank();
        mpi_reaches_gpus = false;
        mock->setup.delay[slow] = 40000;
        mock_start(rig, ON_GPUS "method=cg pc=jacobi");
        mock->setup.delay[slow] = 0;
        assert_logged(rig, LAMINA_LOG_DETAIL, "by ipc and");
        assert_int_equal(ranks_on(rig, slow == MOCK_DOWNLOAD ? HALO_IPC : HALO_STAGED), rig->job->ranks);
        assert_ok(rig->job, rig_solve(rig));
        rig_stop(rig);
    }
    rig_destroy(rig);
}

static void a_named_path_says_why_it_cannot_be_had(void **state) {
    Mock *mock = gpu_for_each_rank();
    Rig *rig = rig_from_model(*state, MODEL);
    assert_unavailable(rig, "only the cuda and rocm back ends share memory", "backend=cpu halo=ipc");
    assert_unavailable(rig, "ranks 0 and 1 share one", "backend=cuda device_selection=first halo=nccl");
    mpi_reaches_gpus = false;
    assert_unavailable(rig, "the MPI library does not say", ON_GPUS "halo=gpu-mpi");
    mock_of(BACKEND_ROCM)->setup.device_count = MOCK_MAX_DEVICES;
    assert_unavailable(rig, "librccl.so.1 lacks", ON_GPUS "backend=rocm halo=nccl");
    strike(rig, mock, (MockFaults){.join = 1});
    assert_unavailable(rig, "peer access is not supported", ON_GPUS "halo=ipc");
    assert_unavailable(rig, "unhandled system error", ON_GPUS "halo=nccl");
    rig_destroy(rig);
}

static void check_drop(Rig *rig, Mock *mock, const char *path, MockFaults faults, const char *words) {
    strike(rig, mock, faults);
    mock_start(rig, ON_GPUS "method=cg pc=jacobi halo=%s", path);
    assert_logged(rig, LAMINA_LOG_WARNING, words);
    assert_int_equal(ranks_on(rig, HALO_STAGED), rig->job->ranks);
    assert_false(transport_adds_sums(&rig->solver->device));
    assert_ok(rig->job, rig_solve(rig));
}

static void a_path_that_fails_its_trial_is_dropped_by_all(void **state) {
    Mock *mock = gpu_for_each_rank();
    Rig *rig = rig_from_model(*state, MODEL);
    check_drop(rig, mock, "ipc", (MockFaults){.garble = 1}, "differ from the staged ones");
    mpi_reaches_gpus = false;
    check_drop(rig, mock, "auto", (MockFaults){.garble = 1}, "ipc is dropped");
    check_drop(rig, mock, "nccl", (MockFaults){.garble = 1}, "differ from MPI's");
    for (int64_t group = 1; group <= 3; group++)
        check_drop(rig, mock, "nccl", (MockFaults){.nccl_group = group}, "unhandled system error");
    rig_destroy(rig);
}

static void check_failure(Rig *rig, Mock *mock, HaloKind kind, MockFaults faults, const char *words) {
    strike(rig, mock, faults);
    Status status = mock_try_start(rig, ON_GPUS "method=cg pc=jacobi rtol=0.01 halo=%s", halo_name(kind));
    if (status == LAMINA_OK)
        status = rig_solve(rig);
    assert_int_equal(status, LAMINA_UNAVAILABLE);
    assert_says(rig->job->error.message, words);
}

static void a_lost_device_ends_every_path(void **state) {
    enum { TIMES = 7 };
    Mock *mock = gpu_for_each_rank();
    Rig *rig = rig_from_model(*state, MODEL);
    for (size_t i = 0; i < COUNT_OF(direct_kinds); i++) {
        const HaloKind kind = direct_kinds[i];
        strike(rig, mock, (MockFaults){0});
        mock_start(rig, ON_GPUS "method=cg pc=jacobi rtol=0.01 halo=%s", halo_name(kind));
        assert_ok(rig->job, rig_solve(rig));
        const MockCounters all = mock->counters;
        for (int64_t time = 0; time <= TIMES; time++) {
            check_failure(rig, mock, kind, (MockFaults){.launch = 1 + (all.launches - 1) * time / TIMES},
                          "off the bus");
            check_failure(rig, mock, kind, (MockFaults){.copy = 1 + (all.copies - 1) * time / TIMES}, "off the bus");
        }
    }
    check_failure(rig, mock, HALO_NCCL, (MockFaults){.nccl_group = 7}, "failed to communicate through NCCL");
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_path_gives_the_staged_solution),
        cmocka_unit_test(multigrid_takes_the_path_on_its_levels),
        cmocka_unit_test(a_rank_may_have_no_rows),
        cmocka_unit_test(direct_halos_do_not_pass_through_the_host),
        cmocka_unit_test(unlike_neighbours_are_staged),
        cmocka_unit_test(ipc_stays_within_a_host_and_auto_tries_nccl_between_them),
        cmocka_unit_test(auto_gives_mpi_device_memory_only_on_evidence),
        cmocka_unit_test(ipc_needs_only_a_ranks_neighbours),
        cmocka_unit_test(auto_takes_the_faster_path),
        cmocka_unit_test(a_named_path_says_why_it_cannot_be_had),
        cmocka_unit_test(a_path_that_fails_its_trial_is_dropped_by_all),
        cmocka_unit_test(a_lost_device_ends_every_path),
    };
    return harness_run(tests, COUNT_OF(tests));
}
