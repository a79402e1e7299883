#include "solver/footprint.h"

#include "base/memory.h"
#include "device/reals.h"
#include "precond/dispatch.h"
#include "solver/plan.h"

WorkspaceShape footprint_shape(const Solver *solver, Needs needs) {
    const DistMatrix *matrix = solver->host->matrix;
    const int64_t longest_x = larger(packed_x_length(&solver->packed), packed_x_length(&solver->transpose.packed));
    return (WorkspaceShape){.rows = matrix->rows.count,
                            .unknowns = matrix->columns.count,
                            .length = (int32_t)larger(larger(matrix->rows.count, solver->pc.vector_length), longest_x),
                            .vectors = krylov_vectors(needs.method, needs.restart) + solver->pc.scratch_vectors,
                            .columns = needs.columns,
                            .restart = needs.restart,
                            .product_parts = packed_parts(&solver->packed)};
}

int64_t footprint_fixed_bytes(const Solver *solver, Needs needs) {
    const Device *device = &solver->device;
    const Transpose *transpose = &solver->transpose;
    const WorkspaceShape shape = footprint_shape(solver, needs);
    return workspace_bytes(device, shape) + preconditioner_bytes(&solver->pc, device, needs.columns) +
           (needs.method->is_block ? block_space_bytes(device, shape) : 0) +
           operator_fixed_bytes(device, &solver->packed, &solver->host->plan, needs.columns) +
           (solver_matrices(solver) > 1
                ? operator_fixed_bytes(device, &transpose->packed, &transpose->host.plan, needs.columns)
                : 0);
}

int64_t footprint_vector_bytes(const Solver *solver, Needs needs) {
    return needs.columns * allocation_bytes(reals_bytes(&solver->device, footprint_shape(solver, needs).length));
}

/* An eighth is left for the layers to pass through. Before a device is open, anything fits. */
static bool fits(const Solver *solver, Needs needs) {
    const Device *device = &solver->device;
    if (device->context == NULL)
        return true;
    const int64_t cap = device_is_host(device) ? memory_share(solver->job->node_ranks) : device->memory.cap;
    const int64_t largest = smaller(device_largest_buffer(device), reals_bytes(device, INT32_MAX));
    return footprint_fixed_bytes(solver, needs) <= cap - cap / 8 && footprint_vector_bytes(solver, needs) <= largest;
}

int32_t footprint_longest_restart(const Solver *solver, Needs needs) {
    while (needs.restart > SHORTEST_RESTART && !fits(solver, needs))
        needs.restart--;
    return (int32_t)-job_max(solver->job, -needs.restart);
}

int32_t footprint_most_columns(const Solver *solver, Needs needs) {
    while (needs.columns > 1 && !fits(solver, needs))
        needs.columns--;
    return (int32_t)-job_max(solver->job, -needs.columns);
}
