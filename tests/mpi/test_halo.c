/* The halo plan, and the messages and reductions of an iteration, counted through MPI's profiling interface. */
#include "support/rig.h"

#include <stdlib.h>

typedef struct Traffic {
    int64_t persistent_messages;
    int64_t other_messages;
    int64_t collectives;
    int64_t all_to_all;
} Traffic;

static Traffic traffic;

#define COUNTED(counter, amount, call) (traffic.counter += (amount), call)

int MPI_Startall(int count, MPI_Request array_of_requests[]) {
    return COUNTED(persistent_messages, count, PMPI_Startall(count, array_of_requests));
}

int MPI_Start(MPI_Request *request) {
    return COUNTED(persistent_messages, 1, PMPI_Start(request));
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return COUNTED(other_messages, 1, PMPI_Isend(buf, count, datatype, dest, tag, comm, request));
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    return COUNTED(other_messages, 1, PMPI_Send(buf, count, datatype, dest, tag, comm));
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return COUNTED(collectives, 1, PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm));
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                   MPI_Request *request) {
    return COUNTED(collectives, 1, PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request));
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
    return COUNTED(collectives, 1, PMPI_Bcast(buffer, count, datatype, root, comm));
}

int MPI_Barrier(MPI_Comm comm) {
    return COUNTED(collectives, 1, PMPI_Barrier(comm));
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                 MPI_Datatype recvtype, MPI_Comm comm) {
    return COUNTED(all_to_all, 1, PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm));
}

static Traffic traffic_of_solve(Rig *rig, const char *pc, int64_t iterations) {
    rig_start(rig, "backend=cpu method=cg pc=%s max_iterations=%lld", pc, (long long)iterations);
    traffic = (Traffic){0};
    assert_int_equal(rig_solve(rig), LAMINA_NOT_CONVERGED);
    assert_int_equal(rig->result.iterations, iterations);
    return traffic;
}

/* The difference between two whole solves leaves out what they do once. */
static void a_cg_iteration_has_one_exchange_and_at_most_two_reductions(void **state) {
    enum { MORE = 10 };
    static const char *const preconditioners[] = {"none", "jacobi"};
    Rig *rig = rig_from_model(*state, "gen:diffusion7:12");
    const bool alone = rig->job->ranks == 1;
    const int neighbours = rig->host.plan.source_count + rig->host.plan.target_count;
    assert_true(alone || neighbours > 0);
    for (size_t i = 0; i < COUNT_OF(preconditioners); i++) {
        const Traffic shorter = traffic_of_solve(rig, preconditioners[i], 10);
        const Traffic longer = traffic_of_solve(rig, preconditioners[i], 10 + MORE);
        assert_int_equal(longer.persistent_messages - shorter.persistent_messages, MORE * neighbours);
        assert_int_equal(longer.other_messages, shorter.other_messages);
        assert_in_range(longer.collectives - shorter.collectives, alone ? 0 : MORE, alone ? 0 : 2 * MORE);
    }
    rig_destroy(rig);
}

static void check_neighbours(const Job *job, const Neighbour *neighbours, int count, int32_t total) {
    int32_t next = 0;
    for (int i = 0; i < count; i++) {
        assert_true(neighbours[i].rank != job->rank && (i == 0 || neighbours[i].rank > neighbours[i - 1].rank));
        assert_true(neighbours[i].count > 0);
        assert_int_equal(neighbours[i].first, next);
        next += neighbours[i].count;
    }
    assert_int_equal(next, total);
}

/* Each rank sends the global indices of what it would send, so each ghost must receive its own index. */
static void check_delivery(Job *job, const DistMatrix *matrix, const HaloPlan *plan) {
    double *outgoing = rig_doubles(job, plan->sends), *incoming = rig_doubles(job, plan->ghosts);
    for (int32_t i = 0; i < plan->sends; i++)
        outgoing[i] = (double)(matrix->columns.first + plan->send_index[i]);
    HaloChannel channel = {0};
    assert_ok(job, halo_channel_create(job, plan, 1, outgoing, incoming, &channel));
    halo_channel_start_receives(&channel);
    halo_channel_start_sends(&channel);
    halo_channel_wait_receives(&channel);
    halo_channel_wait_sends(&channel);
    for (int32_t ghost = 0; ghost < plan->ghosts; ghost++)
        assert_true(incoming[ghost] == (double)matrix->ghost[ghost]);
    halo_channel_destroy(&channel);
    free(outgoing);
    free(incoming);
}

/* With an empty rank between two others, a rank that only sends, and all ranks as neighbours. */
static void the_plan_brings_each_ghost_from_its_owner(void **state) {
    static const Sample samples[] = {{SHAPE_TRIDIAGONAL, {5, 0, 7}, 0},
                                     {SHAPE_LONG, {900, 450, 1}, 0},
                                     {SHAPE_FAR, {3000, 1, 200}, 0},
                                     {SHAPE_BAND, {40, 30, 20}, 0},
                                     {SHAPE_EMPTY, {4, 4, 4}, 0}};
    Job *job = *state;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Rig *rig = rig_from_sample(job, samples[i]);
        HaloPlan plan;
        traffic = (Traffic){0};
        assert_ok(job, halo_plan_create(job, &rig->matrix.columns, rig->matrix.ghost, dist_matrix_ghosts(&rig->matrix),
                                        &plan));
        assert_int_equal(traffic.all_to_all, 0);
        assert_int_equal(plan.ghosts, dist_matrix_ghosts(&rig->matrix));
        assert_int_equal(job_sum(job, plan.sends), job_sum(job, plan.ghosts));
        check_neighbours(job, plan.sources, plan.source_count, plan.ghosts);
        check_neighbours(job, plan.targets, plan.target_count, plan.sends);
        check_delivery(job, &rig->matrix, &plan);
        halo_plan_destroy(&plan);
        rig_destroy(rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cg_iteration_has_one_exchange_and_at_most_two_reductions),
        cmocka_unit_test(the_plan_brings_each_ghost_from_its_owner),
    };
    return harness_run(tests, COUNT_OF(tests));
}
