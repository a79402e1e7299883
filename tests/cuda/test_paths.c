/* The direct paths on a real card, which the ranks share. NCCL takes several ranks on one card only if it holds them to
 * be on different hosts, so each is given a name of its own, and they meet over the loopback interface. */
#include "support/rig.h"

#include "base/text.h"
#include "comm/halo/nccl_library.h"
#include "comm/halo/transport.h"

#include <stdlib.h>

#define MODEL "gen:diffusion7:32"
#define ON_CARD "backend=cuda device_selection=first rtol=1e-6 "

static const char *const plans[] = {"method=cg pc=amg", "method=pipecg pc=jacobi",
                                    "method=gmres pc=jacobi precision=mixed"};

static void ipc_gives_the_staged_bits(void **state) {
    Rig *rig = rig_from_model(*state, MODEL);
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        rig_start(rig, ON_CARD "halo=staged %s", plans[i]);
        assert_ok(rig->job, rig_solve(rig));
        const uint64_t staged = rig_fingerprint(rig);
        rig_start(rig, ON_CARD "halo=ipc %s", plans[i]);
        assert_ok(rig->job, rig_solve(rig));
        assert_int_equal(transport_kind(&rig_stored(rig)->exchange.halo), rig->job->ranks > 1 ? HALO_IPC : HALO_STAGED);
        assert_int_equal(rig_fingerprint(rig), staged);
    }
    rig_destroy(rig);
}

/* A solver on one rank starts no path by itself. */
static void start_nccl(Rig *rig, const char *plan) {
    rig_start(rig, ON_CARD "halo=nccl %s", plan);
    if (rig->job->ranks == 1)
        assert_ok(rig->job, transport_connect(&rig->solver->device, (Halo *[]){&rig_stored(rig)->exchange.halo}, 1));
    assert_true(transport_adds_sums(&rig->solver->device));
}

static void nccl_solves_and_ends_when_a_rank_fails(void **state) {
    NcclLibrary library;
    char reason[BACKEND_REASON_SIZE];
    if (!nccl_library_load("libnccl.so.2", &library, reason))
        skip();
    Job apart = *(Job *)*state;
    apart.node = MPI_COMM_SELF;
    apart.node_rank = 0;
    apart.node_ranks = 1;
    char host[32];
    text_format(host, sizeof host, "rank-%d", apart.rank);
    setenv("NCCL_HOSTID", host, 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    setenv("NCCL_NET", "Socket", 1);
    Rig *rig = rig_from_model(&apart, MODEL);
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        start_nccl(rig, plans[i]);
        assert_ok(rig->job, rig_solve(rig));
    }
    start_nccl(rig, plans[1]);
    Solver *solver = rig->solver;
    if (apart.rank == apart.ranks - 1)
        device_fail(&solver->device, "go on", "the test says so");
    frame_reduce(rig_frame(rig), 1, STEP_NONE, S_NEVER);
    device_finish_all(&solver->device);
    assert_int_equal(device_status(&solver->device), LAMINA_UNAVAILABLE);
    assert_says(apart.error.message, "the test says so");
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ipc_gives_the_staged_bits),
                                       cmocka_unit_test(nccl_solves_and_ends_when_a_rank_fails)};
    char reason[BACKEND_REASON_SIZE];
    const Backend *cuda = NULL;
    if (registry_find(BACKEND_CUDA, &cuda, reason) == 0)
        return EXIT_SKIPPED;
    return harness_run(tests, COUNT_OF(tests));
}
