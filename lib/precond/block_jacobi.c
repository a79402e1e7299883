/* The inverse of each node's diagonal block. A block without one that suits the method is left to Jacobi. */
#include "graph/nodes.h"
#include "precond/jacobi.h"

#include "base/memory.h"
#include "device/dispatch.h"
#include "device/reals.h"
#include "op/block.h"

#include <math.h>

enum { ARRAY_INVERSE, ARRAY_BLOCK_START };

static void swap_rows(DenseBlock *block, int32_t one, int32_t other) {
    for (int32_t j = 0; j < block->rows; j++) {
        const double kept = block->at[one][j];
        block->at[one][j] = block->at[other][j];
        block->at[other][j] = kept;
    }
}

static void eliminate_column(DenseBlock *block, DenseBlock *inverse, int32_t k) {
    const double pivot = block->at[k][k];
    for (int32_t j = 0; j < block->rows; j++) {
        block->at[k][j] /= pivot;
        inverse->at[k][j] /= pivot;
    }
    for (int32_t i = 0; i < block->rows; i++) {
        const double factor = i != k ? block->at[i][k] : 0;
        for (int32_t j = 0; j < block->rows; j++) {
            block->at[i][j] -= factor * block->at[k][j];
            inverse->at[i][j] -= factor * inverse->at[k][j];
        }
    }
}

/* Gauss-Jordan on a block whose entries are of size 1. A `definite` one is not pivoted, and its pivots must be
 * positive. */
static bool invert(DenseBlock block, bool definite, DenseBlock *inverse) {
    *inverse = (DenseBlock){.rows = block.rows};
    for (int32_t i = 0; i < block.rows; i++)
        inverse->at[i][i] = 1;
    for (int32_t k = 0; k < block.rows; k++) {
        int32_t best = k;
        for (int32_t i = k + 1; !definite && i < block.rows; i++)
            best = fabs(block.at[i][k]) > fabs(block.at[best][k]) ? i : best;
        swap_rows(&block, k, best);
        swap_rows(inverse, k, best);
        if (!((definite ? block.at[k][k] : fabs(block.at[k][k])) > 1e-10))
            return false;
        eliminate_column(&block, inverse, k);
    }
    return true;
}

static void store_inverse(Preconditioner *pc, const double *divisors, int32_t first, int32_t rows) {
    const PreconditionerRequest *request = &pc->request;
    const Csr *csr = &request->a->matrix->local;
    const bool definite = request->use != USE_GENERAL;
    const double sign = definite ? traits_sign(request->traits) : 1;
    DenseBlock block = block_values(csr, first, rows);
    double unit[MAX_BLOCK_ROWS];
    for (int32_t i = 0; i < rows; i++)
        unit[i] = 1 / sqrt(fabs(divisors[first + i]));
    for (int32_t i = 0; i < rows; i++)
        for (int32_t j = 0; j < rows; j++)
            block.at[i][j] = sign * unit[i] * ldexp(block.at[i][j], request->exponent) * unit[j];
    DenseBlock inverse;
    const bool inverted = invert(block, definite, &inverse);
    const double final_sign = request->use == USE_DEFINITE ? sign : 1;
    for (int32_t i = 0; i < rows; i++)
        for (int32_t j = 0; j < rows; j++)
            pc->arrays[ARRAY_INVERSE].reals[(int64_t)j * csr->rows + first + i] =
                inverted ? final_sign * unit[i] * inverse.at[i][j] * unit[j]
                : i == j ? 1 / divisors[first + i]
                         : 0;
}

static Status invert_blocks(Preconditioner *pc, const double *divisors) {
    const DistMatrix *matrix = pc->request.a->matrix;
    Job *job = pc->request.a->job;
    const int32_t rows = matrix->local.rows;
    MirroredArray *starts = &pc->arrays[ARRAY_BLOCK_START], *inverse = &pc->arrays[ARRAY_INVERSE];
    starts->count = rows;
    TRY(ALLOCATE(&job->error, starts->indices, rows));
    int32_t *start = starts->indices;
    for (int32_t row = 0; row < rows;) {
        const int32_t first = row, size = block_rows_at(matrix, row);
        pc->block_rows = (int32_t)larger(pc->block_rows, size);
        while (row < first + size)
            start[row++] = first;
    }
    inverse->count = (int64_t)pc->block_rows * rows;
    TRY(ALLOCATE_ZEROED(&job->error, inverse->reals, inverse->count));
#pragma omp parallel for num_threads(job->threads)
    for (int32_t last = 0; last < rows; last++)
        if (last + 1 == rows || start[last + 1] != start[last])
            store_inverse(pc, divisors, start[last], last + 1 - start[last]);
    return LAMINA_OK;
}

/* It has no gate. Where a method has stopped, it still finds the same z from the same r. */
static void apply(const Preconditioner *pc, Operator *a, Frame *space, Buffer z, Buffer r) {
    Device *device = a->device;
    const int32_t rows = space->shape.rows, columns = space->shape.columns;
    const Launch launch = {
        .kernel = KERNEL_BLOCK_JACOBI,
        .units = block_units(device, columns, true),
        .dispatch = dispatch_choose(device, KERNEL_BLOCK_JACOBI, rows),
        .buffers = {[BUFFER_OPERANDS] = z,
                    r,
                    pc->arrays[ARRAY_INVERSE].on_device.buffer,
                    pc->arrays[ARRAY_BLOCK_START].on_device.buffer},
        .parameters = {.count = rows, .items = pc->block_rows, .columns = columns, .pitch = reals_pitch(device, r)},
        .bytes = reals_bytes(device, (int64_t)rows * (2 * columns + pc->block_rows))};
    device_launch(device, STREAM_MAIN, &launch);
}

Status block_jacobi_create(Preconditioner *pc) {
    Job *job = pc->request.a->job;
    double *divisors = NULL;
    Status status = jacobi_divisors(&pc->request, &divisors);
    if (status == LAMINA_OK)
        status = job_agree(job, invert_blocks(pc, divisors));
    free(divisors);
    TRY(status);
    pc->apply = apply;
    job_log(job, LAMINA_LOG_DETAIL, "block-jacobi: blocks of up to %d rows", (int)job_max(job, pc->block_rows));
    return LAMINA_OK;
}
