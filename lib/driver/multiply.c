#include "driver/multiply.h"

#include "base/memory.h"
#include "comm/host_vector.h"
#include "device/reals.h"
#include "driver/placement.h"

#include <math.h>

/* The preconditioner stays where it is, for the next solve. */
static Status multiply_on_devices(Solver *solver, const double *x, double *y) {
    const DistMatrix *matrix = solver->host->matrix;
    TRY(placement_settle(solver, (Needs){&cg_method, 0, 1}));
    const Product product = {.x = frame_vector(&solver->space, VECTOR_B),
                             .y = frame_vector(&solver->space, VECTOR_BEST),
                             .ungated = true};
    reals_write(&solver->device, product.x, x, matrix->columns.count);
    operator_apply(&solver->a, &solver->space, product);
    reals_read(&solver->device, y, product.y, matrix->rows.count);
    return job_agree(solver->job, device_status(&solver->device));
}

static void undo_division(double *values, const double *divisors, int32_t count) {
    for (int32_t i = 0; divisors != NULL && i < count; i++)
        values[i] *= divisors[i];
}

/* The devices see an x of size 1, like their matrix. */
static Status multiply_copy(Solver *solver, const double *x, double *copy, double *y) {
    const Job *job = solver->job;
    const DistMatrix *matrix = solver->host->matrix;
    double *product = solver->renumbering != NULL ? copy : y;
    if (solver->renumbering != NULL)
        renumbering_apply(solver->renumbering, x, copy);
    else
        memory_copy(copy, x, matrix->columns.count * (int64_t)sizeof *x, job->threads);
    undo_division(copy, solver->equilibration.column_divisors, matrix->columns.count);
    const double unit = power_of_two_near(host_norms(job, copy, matrix->columns.count).largest);
    host_scale(job, copy, 1 / unit, matrix->columns.count);
    TRY(multiply_on_devices(solver, copy, product));
    const int exponent = ilogb(unit) - solver->exponent; /* 2 to this power may be out of range */
    host_scale(job, product, ldexp(1, exponent / 2), matrix->rows.count);
    host_scale(job, product, ldexp(1, exponent - exponent / 2), matrix->rows.count);
    undo_division(product, solver->equilibration.row_divisors, matrix->rows.count);
    if (solver->renumbering != NULL)
        renumbering_undo(solver->renumbering, copy, y);
    return LAMINA_OK;
}

Status solver_multiply(Solver *solver, const double *x, double *y) {
    Job *job = solver->job;
    const double largest = host_norms(job, x, solver->given->matrix->columns.count).largest;
    if (isinf(largest))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "x has an entry that is not finite");
    if (solver->host == solver->given && solver->exponent == 0 && !solver->single)
        return multiply_on_devices(solver, x, y);
    double *copy = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, copy, solver->host->matrix->columns.count));
    if (status == LAMINA_OK)
        status = multiply_copy(solver, x, copy, y);
    free(copy);
    return status;
}
