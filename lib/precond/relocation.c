#include "precond/relocation.h"

#include "base/memory.h"
#include "device/reals.h"
#include "graph/auction.h"

/* Holder h is the rank h * ranks / holders. */
static int64_t rows_held(const Job *job, const Layout *rows, int32_t holders) {
    const int64_t holder = divide_up((int64_t)job->rank * holders, job->ranks);
    return holder * job->ranks / holders == job->rank ? rows->begin[(holder + 1) * job->ranks / holders] - rows->first
                                                      : 0;
}

Status relocation_create(const Matrix *matrix, RelocationRequest request, Relocation *relocation) {
    Job *job = matrix->host->job;
    const DistMatrix *given = matrix->host->matrix;
    Redistribution *moved = &relocation->moved;
    *relocation = (Relocation){.in = {.transfer = &moved->rhs, .exchange.plan = &moved->rhs.plan},
                               .out = {.transfer = &moved->solution, .exchange.plan = &moved->solution.plan}};
    int64_t *row_of = NULL;
    Status status = request.matches ? job_agree(job, ALLOCATE(&job->error, row_of, given->rows.count)) : LAMINA_OK;
    if (status == LAMINA_OK && request.matches)
        status = auction_match(matrix->host, row_of);
    if (status == LAMINA_OK)
        status = redistribution_create(job, given, rows_held(job, &given->rows, request.holders), row_of, moved);
    free(row_of);
    return status;
}

void relocation_destroy(Relocation *relocation) {
    redistribution_destroy(&relocation->moved);
}

/* `space` is that of the vector that it reads. */
static void declare_carrier(Carrier *carrier, VecSpace *space, MemoryPlan *plan, bool is_distributed) {
    const Transfer *transfer = carrier->transfer;
    space->length = (int32_t)larger(space->length, transfer->owned + transfer->plan.ghosts);
    carrier->index.host = transfer->index;
    carrier->index.bytes = transfer->count * (int64_t)sizeof *transfer->index;
    declare_array(plan, RESOURCE_BYTES, &carrier->index);
    memory_plan_declare(
        plan, (Resource){RESOURCE_EXCHANGE, .exchange = &carrier->exchange, .is_distributed = is_distributed});
}

void relocation_declare(Relocation *relocation, MemoryPlan *plan) {
    const bool is_distributed = relocation->moved.matrix.rows.ranks > 1;
    declare_carrier(&relocation->in, &relocation->given_space, plan, is_distributed);
    declare_carrier(&relocation->out, &relocation->space, plan, is_distributed);
    declare_vector(plan, &relocation->given, &relocation->given_space);
    declare_vector(plan, &relocation->rhs, &relocation->space);
    declare_vector(plan, &relocation->solution, &relocation->space);
}

static void carry(Carrier *carrier, Frame *frame, Buffer to, Buffer from) {
    exchange_ghosts(&carrier->exchange, from, reals_at(frame->device, from, carrier->transfer->owned));
    if (carrier->transfer->count > 0)
        LAUNCH_OVER(frame, carrier->transfer->count, KERNEL_GATHER, until_stop(), to, from,
                    carrier->index.on_device.buffer);
}

/* Room for the ghosts in r itself would lengthen all of the method's vectors. */
void relocation_bring(Relocation *relocation, Frame *frame, Buffer r) {
    const Buffer given = vec_buffer(&relocation->given);
    if (relocation->in.transfer->owned > 0)
        LAUNCH_OVER(frame, relocation->in.transfer->owned, KERNEL_COPY, until_stop(), given, r);
    carry(&relocation->in, frame, vec_buffer(&relocation->rhs), given);
}

void relocation_return(Relocation *relocation, Frame *frame, Buffer z) {
    carry(&relocation->out, frame, z, vec_buffer(&relocation->solution));
}
