#include "driver/vector_order.h"

#include "base/memory.h"

static void copy_vector(const Solver *solver, const double *from, double *to) {
    memory_copy(to, from, solver->system.given->matrix->rows.count * (int64_t)sizeof *to, solver->job->threads);
}

void solver_order_vector(const Solver *solver, const double *given, double *own) {
    if (solver->system.renumbering != NULL)
        renumbering_apply(solver->system.renumbering, given, own);
    else
        copy_vector(solver, given, own);
}

void solver_restore_vector(const Solver *solver, const double *own, double *given) {
    if (solver->system.renumbering != NULL)
        renumbering_undo(solver->system.renumbering, own, given);
    else
        copy_vector(solver, own, given);
}
