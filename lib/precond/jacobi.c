/* A division by the diagonal, or by nothing. The methods fuse either into their own kernels. */
#include "precond/jacobi.h"

#include "base/memory.h"
#include "op/allocation.h"

#include <math.h>

static double largest_of(const Csr *csr, int32_t row) {
    double largest = 0;
    for (int32_t k = 0; k < csr_row_length(csr, row); k++)
        largest = fmax(largest, fabs(csr_nonzero(csr, row, k).value));
    return largest;
}

static double squares_of(const Csr *csr, int32_t row, double scale) {
    double sum = 0;
    FOR_EACH_ENTRY (entry, csr, row)
        sum += (scale * csr->value[entry]) * (scale * csr->value[entry]);
    return sum;
}

/* In a saddle point [K B'; B -C], the rows of -C get the diagonal of the Schur complement, -(C + B diag(K)^-1 B'). Only
 * those rows change, and none of them is read. */
static void take_schur_complement(HostOperator *a, double sign, double scale, double *diagonal) {
    const Csr *csr = &a->matrix->local;
    host_fetch_ghosts(a, diagonal);
    for (int32_t row = 0; row < csr->rows; row++) {
        if (sign * diagonal[row] > 0)
            continue;
        FOR_EACH_ENTRY (entry, csr, row) {
            const double pivot = host_factor(a, diagonal, csr->column[entry]);
            const double value = scale * csr->value[entry];
            diagonal[row] -= sign * pivot > 0 ? value * (value / pivot) : 0;
        }
    }
}

Status jacobi_divisors(const LinOp *op, Requirement requirement, double **divisors) {
    Job *job = linop_job(op);
    const Matrix *a = op->request.matrix;
    const Csr *csr = &a->host->matrix->local;
    const double scale = ldexp(1, a->exponent), sign = op->request.sign;
    const bool is_saddle = a->traits.nearly_symmetric && !traits_have_one_sign(&a->traits);
    if (requirement == REQUIRE_NORMAL || is_saddle)
        TRY(host_operator_complete(a->host));
    TRY(job_agree(job, ALLOCATE(&job->error, *divisors, csr->rows)));
    double *d = *divisors;
    const bool keeps_signs = linop_keeps_phases(op);
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++)
        d[row] = requirement == REQUIRE_NORMAL ? squares_of(csr, row, scale) : scale * csr_diagonal(csr, row);
    if (requirement != REQUIRE_NORMAL && is_saddle)
        take_schur_complement(a->host, sign, scale, d);
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        if (keeps_signs) /* the imaginary part lies beside the diagonal */
            d[row] = copysign(hypot(d[row], scale * csr_value_at(csr, row, row ^ 1)), d[row] != 0 ? d[row] : sign);
        if (!isnormal(d[row]))
            d[row] = scale * largest_of(csr, row);
        if (!isnormal(d[row]))
            d[row] = 1;
        if (!keeps_signs && (requirement == REQUIRE_DEFINITE || requirement == REQUIRE_POSITIVE))
            d[row] = copysign(d[row], requirement == REQUIRE_DEFINITE ? sign : 1);
    }
    return LAMINA_OK;
}

/* The state is the divisors, which stay unmade for the identity. */
static Status create_identity(LinOp *op) {
    (void)op;
    return LAMINA_OK;
}

static Status create(LinOp *op) {
    const LinOpRequest *request = &op->request;
    if (request->any_scale && request->requirement != REQUIRE_NORMAL &&
        traits_have_constant_diagonal(&request->matrix->traits))
        return LAMINA_OK;
    double *divisors = NULL;
    const Status status = jacobi_divisors(op, request->requirement, &divisors);
    *(Kept *)op->state = KEPT(divisors, request->matrix->rows);
    return status;
}

static void declare(LinOp *op, MemoryPlan *plan) {
    declare_array(plan, RESOURCE_DOUBLES, op->state);
}

static Buffer divisors_of(const LinOp *op) {
    return ((const Kept *)op->state)->on_device.buffer;
}

/* Where the scale counts, as in a smoother, the identity stands for the inverse of the matrix's norm. */
static double identity_weight(const LinOp *op) {
    const Matrix *a = op->request.matrix;
    const float inverse = (float)(1 / ldexp(a->traits.norm, a->exponent));
    return op->request.any_scale ? 1 : linop_sign_of_positive(op) * (isnormal(inverse) ? inverse : 1);
}

static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    const int32_t rows = op->request.matrix->rows;
    if (((const Kept *)op->state)->host != NULL)
        LAUNCH_OVER(frame, rows, KERNEL_JACOBI, until_stop(), z, r, divisors_of(op));
    else
        LAUNCH_OVER(frame, rows, KERNEL_COPY, scaled_until_stop(identity_weight(op)), z, r);
}

static Work work(LinOp *op) {
    return (Work){.bytes = linop_declared_bytes(op) +
                           matrix_vector_bytes(op->request.matrix, op->request.any_scale ? 0 : 2)};
}

static void destroy(LinOp *op) {
    kept_destroy(linop_device(op), op->state);
}

#define DIAGONAL_TYPE(type_name, creation)                                                                             \
    {                                                                                                                  \
        .schema = {.name = (type_name), .roles = ROLE_PC, .properties = PROPERTY_DIAGONAL},                            \
        .state_size = sizeof(Kept), .create = (creation), .declare = declare, .apply = apply, .work = work,            \
        .destroy = destroy, .divisors = divisors_of, .takes_deferred = true                                            \
    }

const LinOpType identity_type = DIAGONAL_TYPE("none", create_identity);
const LinOpType jacobi_type = DIAGONAL_TYPE("jacobi", create);
