/* A polynomial in D^-1 A that is small over the upper part of its spectrum. It trades reductions for multiplications.
 */
#include "precond/jacobi.h"

#include <math.h>

/* The lower bound follows from the degree, not from A. It lies higher where complex eigenvalues need a gentler
 * polynomial. */
static void apply(const Preconditioner *pc, Operator *a, Frame *space, Buffer z, Buffer r) {
    const Buffer d = pc->arrays[ARRAY_DIVISORS].on_device.buffer;
    const Buffer change = frame_vector(space, space->shape.vectors - 1);
    const Buffer residual = frame_vector(space, space->shape.vectors - 2);
    const double terms = pc->multiplications + 1;
    const double high = pc->largest_eigenvalue,
                 low = high / ((pc->request.traits->nearly_symmetric ? 2 : 0.5) * terms * terms);
    const double centre = (high + low) / 2, radius = (high - low) / 2;
    KernelParameters parameters = until_stop();
    parameters.weight = (float)(1 / centre);
    LAUNCH(space, KERNEL_CHEBYSHEV_STEP, parameters, z, change, r, d);
    double rho = radius / centre;
    for (int32_t step = 0; step < pc->multiplications; step++) {
        const double next_rho = 1 / (2 * centre / radius - rho);
        parameters.value = (float)(next_rho * rho);
        parameters.weight = (float)(2 * next_rho / radius);
        operator_apply(a, space, (Product){.x = z, .y = residual, .w = r, .flags = FLAG_RESIDUAL});
        LAUNCH(space, KERNEL_CHEBYSHEV_STEP, with_flags(parameters, FLAG_ADD), z, change, residual, d);
        rho = next_rho;
    }
}

/* It starts with Gershgorin's bound, which an estimate on the devices may lower. */
Status chebyshev_create(Preconditioner *pc) {
    const PreconditionerRequest *request = &pc->request;
    const Job *job = request->a->job;
    const Csr *csr = &request->a->matrix->local;
    MirroredArray *divisors = &pc->arrays[ARRAY_DIVISORS];
    divisors->count = csr->rows;
    TRY(jacobi_divisors(request, &divisors->reals));
    const double scale = ldexp(1, request->exponent);
    double bound = 1;
#pragma omp parallel for reduction(max : bound) num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        double sum = 0;
        FOR_EACH_ENTRY (entry, csr, row)
            sum += fabs(scale * csr->value[entry]);
        bound = fmax(bound, sum / fabs(divisors->reals[row]));
    }
    pc->largest_eigenvalue = job_max_real(job, bound);
    pc->multiplications = (int32_t)request->config->chebyshev_degree;
    pc->scratch_vectors = 2;
    pc->apply = apply;
    return LAMINA_OK;
}
