#include "driver/multiply.h"

#include "auto/stand_ins.h"
#include "base/memory.h"
#include "comm/host_vector.h"
#include "device/reals.h"
#include "driver/reuse.h"
#include "driver/tree.h"
#include "krylov/type.h"

#include <math.h>

/* A preconditioner that is up to date stays where it is, for the next solve. */
static Status multiply_on_devices(Solver *solver, const double *x, double *y) {
    const DistMatrix *matrix = solver->system.host->matrix;
    const LinOp *current = solver_problem(solver).iterative;
    const OpSpec spec = current != NULL ? current->request.spec : spec_for_spmv(solver_is_square(solver));
    LinOp *root = NULL;
    TRY(tree_prepare(solver, &spec, 1, &root));
    Krylov *krylov = krylov_of(root);
    const Product product = {
        .x = krylov_vector(krylov, VECTOR_B), .y = krylov_vector(krylov, VECTOR_BEST), .ungated = true};
    reals_write(&solver->device, product.x, x, matrix->columns.count);
    krylov_multiply(krylov, product);
    reals_read(&solver->device, y, product.y, matrix->rows.count);
    return job_agree(solver->job, device_status(&solver->device));
}

static void undo_division(double *values, const double *divisors, int32_t count) {
    for (int32_t i = 0; divisors != NULL && i < count; i++)
        values[i] *= divisors[i];
}

/* The devices see an x of size 1, like their matrix. The host has the rows that the constraints have changed. `copy`
 * has room for two vectors. */
static Status multiply_copy(Solver *solver, const double *x, double *copy, double *y) {
    const Job *job = solver->job;
    const DistMatrix *matrix = solver->system.host->matrix;
    double *product = solver->system.renumbering != NULL ? copy : y;
    if (solver->system.renumbering != NULL)
        renumbering_apply(solver->system.renumbering, x, copy);
    else
        memory_copy(copy, x, matrix->columns.count * (int64_t)sizeof *x, job->threads);
    undo_division(copy, solver->system.equilibration.column_divisors, matrix->columns.count);
    const double unit = power_of_two_near(host_norms(job, copy, matrix->columns.count).largest);
    host_scale(job, copy, 1 / unit, matrix->columns.count);
    TRY(multiply_on_devices(solver, copy, product));
    const int exponent = ilogb(unit) - solver->system.exponent; /* 2 to this power may be out of range */
    host_scale(job, product, ldexp(1, exponent / 2), matrix->rows.count);
    host_scale(job, product, ldexp(1, exponent - exponent / 2), matrix->rows.count);
    undo_division(product, solver->system.equilibration.row_divisors, matrix->rows.count);
    if (solver_has_constraints(solver)) {
        double *own = copy + matrix->columns.count;
        if (solver->system.renumbering != NULL)
            renumbering_apply(solver->system.renumbering, x, own);
        constraints_multiply(&solver->system.constraints, solver->system.renumbering != NULL ? own : x, product);
    }
    if (solver->system.renumbering != NULL)
        renumbering_undo(solver->system.renumbering, copy, y);
    return LAMINA_OK;
}

Status solver_multiply(Solver *solver, const double *x, double *y) {
    Job *job = solver->job;
    const double largest = host_norms(job, x, solver->system.given->matrix->columns.count).largest;
    if (isinf(largest))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "x has a value that is not finite");
    if (solver->tree.nrhs > 1)
        TRY(reuse_end_keeping(solver));
    if (solver->system.host == solver->system.given && solver->system.exponent == 0 && !solver->tree.single)
        return multiply_on_devices(solver, x, y);
    double *copy = NULL;
    Status status =
        job_agree(job, ALLOCATE(&job->error, copy, 2 * (int64_t)solver->system.host->matrix->columns.count));
    if (status == LAMINA_OK)
        status = multiply_copy(solver, x, copy, y);
    free(copy);
    return status;
}
