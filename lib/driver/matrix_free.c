#include "driver/matrix_free.h"

#include "auto/candidates.h"
#include "base/memory.h"
#include "comm/host_vector.h"
#include "device/reals.h"
#include "driver/reuse.h"
#include "driver/vector_order.h"
#include "krylov/type.h"

#include <math.h>

/* Each has room for the rows in either order. */
enum { GIVEN_X, GIVEN_Y, ZEROS, FACTOR, PRODUCT, PROBE, OTHER_PROBE, VECTORS };

/* What a probe lets pass, which leaves room for the noise of finite differences. */
static const double probe_tolerance = 1e-6;

static int32_t rows_of(const Solver *solver) {
    return solver->system.host->matrix->rows.count;
}

static int64_t pitch_of(const Solver *solver) {
    return larger(rows_of(solver), solver->system.given->matrix->rows.count);
}

static double *vector_of(const Solver *solver, int32_t index) {
    return solver->matrix_free.vectors + index * pitch_of(solver);
}

Status matrix_free_call(Job *job, const MatrixFree *given, const double *x, double *y) {
    const int code = given->function(given->user, x, y);
    return job_agree(job, code == 0 ? LAMINA_OK
                                    : FAIL(&job->error, LAMINA_BAD_INPUT, "the operator's function returned %d", code));
}

void matrix_free_multiply(Solver *solver, const double *x, double *y) {
    MatrixFree *own = &solver->matrix_free;
    const bool is_permuted = solver->system.renumbering != NULL;
    double *const given_x = vector_of(solver, GIVEN_X), *const given_y = is_permuted ? vector_of(solver, GIVEN_Y) : y;
    if (is_permuted)
        solver_restore_vector(solver, x, given_x);
    if (own->status == LAMINA_OK) {
        own->status = matrix_free_call(solver->job, own, is_permuted ? given_x : x, given_y);
        if (own->status != LAMINA_OK)
            own->failure = solver->job->error;
    }
    if (is_permuted)
        solver_order_vector(solver, given_y, y);
    for (int32_t row = 0; own->status != LAMINA_OK && row < rows_of(solver); row++)
        y[row] = NAN;
}

/* As the methods see it: without the constraints, equilibrated, and in the devices' units. It writes over x. */
static void multiply_conditioned(Solver *solver, double *x, double factor, double *y) {
    System *system = &solver->system;
    const Equilibration *scaled = &system->equilibration;
    if (scaled->column_divisors != NULL)
        host_divide(solver->job, x, x, scaled->column_divisors, rows_of(solver));
    if (solver_has_constraints(solver))
        constraints_impose(&system->constraints, vector_of(solver, ZEROS), x);
    matrix_free_multiply(solver, x, y);
    constraints_clear(&system->constraints, y);
    if (scaled->row_divisors != NULL)
        host_divide(solver->job, y, y, scaled->row_divisors, rows_of(solver));
    if (factor != 1 || system->exponent != 0)
        host_scale(solver->job, y, ldexp(factor, system->exponent), rows_of(solver));
}

static void multiply(LinOp *op, Frame *frame, Product product) {
    Solver *solver = op->state;
    double *const x = vector_of(solver, FACTOR), *const y = vector_of(solver, PRODUCT);
    const bool is_residual = (product.flags & FLAG_RESIDUAL) != 0;
    const int32_t sum_flags = product.flags & (FLAG_SUM_W_Y | FLAG_SUM_Y_Y | FLAG_JACOBI);
    if (!product.ungated)
        frame_read_scalars(frame);
    for (int32_t column = 0; column < frame->nrhs; column++) {
        if (!product.ungated && frame_has_stopped(frame, column))
            continue;
        frame_download(frame, x, buffer_column(product.x, column));
        multiply_conditioned(solver, x, is_residual ? -1 : 1, y);
        frame_upload(frame, buffer_column(product.y, column), y);
    }
    if (is_residual)
        LAUNCH(frame, KERNEL_COPY, ((KernelParameters){.gate = S_STOP, .flags = FLAG_ADD, .weight = 1}), product.y,
               product.w);
    if (sum_flags != 0)
        LAUNCH(frame, KERNEL_PRODUCT_SUMS, with_flags(until_stop(), sum_flags), product.y, product.w, product.diagonal);
}

static const LinOpType operator_type = {.schema.name = "operator", .multiply = multiply};

/* Only then do the matrix's rows tell how the eliminated unknowns follow from the others. */
static bool shares_constraints(Solver *solver) {
    Constraints *constraints = &solver->system.constraints;
    const double *largest = solver->system.scales.largest;
    double *const x = vector_of(solver, PROBE), *const own = vector_of(solver, PRODUCT),
                  *const assembled = vector_of(solver, FACTOR);
    host_randomize(solver->job, &solver->system.host->matrix->rows, 1, x);
    matrix_free_multiply(solver, x, own);
    constraints_multiply(constraints, x, assembled);
    bool differs = false;
    for (int32_t k = 0; k < constraints->before.rows; k++) {
        const int32_t row = constraints->changed[k];
        const double scale = largest != NULL ? largest[row] : solver->system.given_traits.largest;
        differs |= constraints->role[k] != ROW_FREE && !(fabs(own[row] - assembled[row]) <= probe_tolerance * scale);
    }
    return job_max(solver->job, differs) == 0;
}

/* Whether each row of the operator is about as large as the matrix's. One that is far larger shows in any probe, and
 * one far smaller escapes only if the matrix's row all but cancels in both. */
static bool shares_row_scales(Solver *solver) {
    const Layout *rows = &solver->system.host->matrix->rows;
    double *const x = vector_of(solver, PROBE), *const own = vector_of(solver, PRODUCT),
                  *const assembled = vector_of(solver, FACTOR), *const sizes = vector_of(solver, OTHER_PROBE);
    bool differs = false;
    for (uint64_t probe = 0; probe < 2; probe++) {
        host_randomize(solver->job, rows, 4 + probe, x);
        matrix_free_multiply(solver, x, own);
        host_multiply_sized(solver->system.checked, x, assembled, sizes);
        for (int32_t row = 0; row < rows->count; row++) {
            const bool is_padding = own[row] == 0 && solver->system.renumbering != NULL &&
                                    csr_row_length(&solver->system.checked->matrix->local, row) == 1;
            differs |= !is_padding && (fabs(own[row]) > 30 * sizes[row] || (fabs(own[row]) < 1e-4 * sizes[row] &&
                                                                            fabs(assembled[row]) > 0.01 * sizes[row]));
        }
    }
    return job_max(solver->job, differs) == 0;
}

/* The matrix's would hide penalty rows, or a soft region, that only the operator has. */
static Status estimate_row_scales(Solver *solver) {
    MatrixFree *own = &solver->matrix_free;
    RowScales *scales = &own->scales;
    double *given = vector_of(solver, GIVEN_Y);
    job_log(solver->job, LAMINA_LOG_DETAIL, "the operator's rows differ in size from the matrix's, and are estimated");
    TRY(job_agree(solver->job, ALLOCATE(&solver->job->error, scales->owned, rows_of(solver))));
    TRY(matrix_free_estimate_rows(solver->job, own, &solver->system.given->matrix->rows, given));
    solver_order_vector(solver, given, scales->owned);
    for (int32_t row = 0; row < rows_of(solver); row++)
        scales->owned[row] = scales->owned[row] > 0 ? scales->owned[row] : 1; /* padding */
    scales->largest = scales->owned;
    return LAMINA_OK;
}

/* u'A v against v'A u. Either is about as large as an entry of u times the norm of the product. */
static bool is_symmetric(Solver *solver) {
    const Job *job = solver->job;
    const Layout *rows = &solver->system.host->matrix->rows;
    double *const y = vector_of(solver, PRODUCT), *const u = vector_of(solver, PROBE),
                  *const v = vector_of(solver, OTHER_PROBE);
    double forms[2] = {0};
    for (uint64_t turn = 0; turn < 2; turn++) {
        host_randomize(job, rows, 2 + turn, u);
        host_randomize(job, rows, 3 - turn, v);
        multiply_conditioned(solver, v, 1, y);
        forms[turn] = host_dot(job, u, y, rows->count);
    }
    return fabs(forms[0] - forms[1]) <= probe_tolerance * host_norms(job, y, rows->count).euclidean;
}

bool matrix_free_adapt_settings(Config *config) {
    if ((!chooses_pc(config) && !spec_is_unpreconditioned(&config->tree)) ||
        (schema_method_properties(&config->tree) & PROPERTY_TAKES_NO_PC) != 0)
        return false;
    config->tree = spec_without_preconditioner(&config->tree);
    return true;
}

static Status check_settings(const Solver *solver) {
    const OpSpec *named = &solver->config.tree;
    const unsigned properties = schema_method_properties(named);
    const KrylovMethod *method = chooses_method(&solver->config) ? NULL : krylov_method_for(named);
    if (method != NULL ? method->requirement == REQUIRE_NORMAL : (properties & PROPERTY_NONLINEAR) != 0)
        return FAIL(&solver->job->error, LAMINA_BAD_INPUT,
                    "method %s needs the matrix's nonzeros, not an operator; leave out --method",
                    spec_get(named, "method").text);
    if (solver->checkpointing.path != NULL)
        return FAIL(&solver->job->error, LAMINA_BAD_INPUT,
                    "a checkpoint cannot tell one operator from another; solve without one");
    return LAMINA_OK;
}

Status matrix_free_begin(Solver *solver) {
    MatrixFree *own = &solver->matrix_free;
    Job *job = solver->job;
    TRY(job_agree(job, check_settings(solver)));
    TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, own->vectors, VECTORS * pitch_of(solver))));
    if (solver_has_constraints(solver) && !shares_constraints(solver)) {
        TRY(own->status);
        job_log(job, LAMINA_LOG_DETAIL, "the constraints stay: the operator's rows differ from the matrix's there");
        own->keeps_constraints = true;
        TRY(reuse_renew(solver, &solver->system.given_traits, false));
    }
    if (!own->has_no_matrix && !shares_row_scales(solver) && own->status == LAMINA_OK)
        TRY(estimate_row_scales(solver));
    own->traits = solver->system.traits;
    own->traits.complex_symmetric = false;
    if (own->traits.nearly_symmetric && !is_symmetric(solver))
        own->traits.nearly_symmetric = own->traits.shown.symmetric = false;
    own->op = (LinOp){.type = &operator_type, .state = solver};
    own->is_in_use = true;
    return own->status;
}

Status matrix_free_end(Solver *solver, Status status) {
    MatrixFree *own = &solver->matrix_free;
    free(own->vectors);
    own->vectors = NULL;
    row_scales_destroy(&own->scales);
    own->is_in_use = false;
    if (own->status != LAMINA_OK) {
        solver->job->error = own->failure;
        status = own->status;
    }
    own->status = LAMINA_OK;
    return status;
}

static Status add_probes(Job *job, const MatrixFree *given, const Layout *rows, double *x, double *norms) {
    enum { PRODUCTS = 8 };
    double *const y = x + rows->count;
    memory_zero(norms, rows->count * (int64_t)sizeof *norms, job->threads);
    for (uint64_t probe = 0; probe < PRODUCTS; probe++) {
        host_randomize(job, rows, probe, x);
        TRY(matrix_free_call(job, given, x, y));
        for (int32_t row = 0; row < rows->count; row++)
            norms[row] = hypot(norms[row], y[row]);
    }
    const double largest = host_norms(job, norms, rows->count).largest;
    if (isinf(largest))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "the operator's product has a value that is not finite");
    for (int32_t row = 0; row < rows->count; row++)
        norms[row] = norms[row] > 0 ? norms[row] * sqrt(3.0 / PRODUCTS) : largest > 0 ? largest : 1;
    return LAMINA_OK;
}

Status matrix_free_estimate_rows(Job *job, const MatrixFree *given, const Layout *rows, double *norms) {
    double *vectors = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, vectors, 2 * (int64_t)rows->count));
    if (status == LAMINA_OK)
        status = add_probes(job, given, rows, vectors, norms);
    free(vectors);
    return status;
}
