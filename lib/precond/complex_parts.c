#include "precond/complex_parts.h"

#include "base/memory.h"
#include "device/reals.h"
#include "op/allocation.h"
#include "sparse/assembly/build.h"

#include <math.h>

typedef struct Sum {
    const DistMatrix *matrix;
    double weight; /* of the imaginary parts: 1 or -1 */
} Sum;

/* The second row of an unknown has each imaginary part, and then its real part. */
static int64_t write_sum_row(const void *context, const RowRequest *request) {
    const Sum *sum = context;
    const Csr *csr = &sum->matrix->local;
    const int32_t row = (int32_t)(2 * request->row + 1 - sum->matrix->rows.first), length = csr_row_length(csr, row);
    for (int32_t k = 0; k < length; k++) {
        const Nonzero at = csr_nonzero(csr, row, k);
        const int64_t column = dist_matrix_global_column(sum->matrix, at.column);
        request->entries[k] = (RowEntry){column / 2, column % 2 == 0 ? sum->weight * at.value : at.value};
    }
    return row_sort_and_sum(request->entries, length);
}

static Status make_sum(const LinOp *op, DistMatrix *sum) {
    Job *job = linop_job(op);
    const DistMatrix *matrix = op->request.matrix->host->matrix;
    const int32_t count = matrix->rows.count / 2;
    int64_t votes = 0;
#pragma omp parallel for reduction(+ : votes) num_threads(job->threads)
    for (int32_t row = 0; row < count; row++) {
        const double imaginary = op->request.sign * csr_value_at(&matrix->local, 2 * row + 1, 2 * row);
        votes += (imaginary > 0) - (imaginary < 0);
    }
    const Sum with = {matrix, job_sum(job, votes) < 0 ? -1 : 1};
    const RowSource source = {write_sum_row, &with, .longest_row = op->request.matrix->traits.shown.longest_row};
    TRY(layout_create(job, count, &sum->rows));
    TRY(layout_create(job, count, &sum->columns));
    TRY(dist_matrix_fill(job, &source, sum));
    TRY(job_agree(job, dist_matrix_make_room_for_hints(&job->error, &(DistMatrix){.edges = matrix->edges}, sum)));
    for (int32_t column = 0; column < sum->edges.columns; column++)
        for (int64_t row = 0; row < count; row++)
            edges_column(&sum->edges, column)[row] = edges_column(&matrix->edges, column)[2 * row];
    return LAMINA_OK;
}

/* Vector kernels want each part to begin aligned. */
static int32_t offset_of(const ComplexParts *parts, int32_t part) {
    enum { ALIGNMENT = 64 };
    return part * (int32_t)round_up(parts->sum.rows, ALIGNMENT);
}

static Status list_rows(Error *error, ComplexParts *parts) {
    const int32_t count = parts->sum.rows;
    int32_t *place = NULL;
    TRY(ALLOCATE(error, place, 2 * (int64_t)count));
    parts->place = KEPT(place, 2 * (int64_t)count);
    for (int32_t part = 0; part < 2; part++) {
        int32_t *rows = NULL;
        TRY(ALLOCATE(error, rows, count));
        parts->rows[part] = KEPT(rows, count);
        for (int32_t row = 0; row < count; row++) {
            rows[row] = 2 * row + part;
            place[rows[row]] = offset_of(parts, part) + row;
        }
    }
    parts->joined_space.length = offset_of(parts, 2);
    return LAMINA_OK;
}

Status complex_parts_create(LinOp *op, LinOpRequest request, ComplexParts *parts) {
    const Matrix *matrix = op->request.matrix;
    matrix_init(&parts->sum, request.context, matrix->rows / 2, matrix->exponent);
    TRY(job_agree(linop_job(op), list_rows(&linop_job(op)->error, parts)));
    TRY(make_sum(op, &parts->sum.copy));
    TRY(matrix_adopt_copy(&parts->sum));
    request.matrix = &parts->sum;
    request.sign = traits_sign(&parts->sum.traits);
    request.whole = NULL;
    return linop_add_child(op, &request, &parts->solver);
}

void complex_parts_declare(ComplexParts *parts, MemoryPlan *plan) {
    declare_array(plan, RESOURCE_BYTES, &parts->rows[0]);
    declare_array(plan, RESOURCE_BYTES, &parts->rows[1]);
    declare_array(plan, RESOURCE_BYTES, &parts->place);
    declare_vector(plan, &parts->b, parts->sum.space);
    declare_vector(plan, &parts->x, parts->sum.space);
    declare_vector(plan, &parts->joined, &parts->joined_space);
}

void complex_parts_apply(const ComplexParts *parts, Frame *frame, Buffer z, Buffer r) {
    const Buffer b = vec_buffer(&parts->b), x = vec_buffer(&parts->x), joined = vec_buffer(&parts->joined);
    const int32_t count = parts->sum.rows;
    for (int32_t part = 0; part < 2; part++) {
        LAUNCH_OVER(frame, count, KERNEL_GATHER, until_stop(), b, r, parts->rows[part].on_device.buffer);
        linop_apply(parts->solver, frame, x, b);
        if (count > 0)
            LAUNCH_OVER(frame, count, KERNEL_COPY, until_stop(),
                        reals_at(frame->device, joined, offset_of(parts, part)), x);
    }
    LAUNCH_OVER(frame, 2 * count, KERNEL_GATHER, until_stop(), z, joined, parts->place.on_device.buffer);
}

Work complex_parts_work(const LinOp *op, const ComplexParts *parts) {
    const Work each = linop_work(parts->solver);
    return (Work){each.spmvs, 2 * each.bytes + matrix_vector_bytes(op->request.matrix, 6), 2 * each.steps};
}

void complex_parts_destroy(const LinOp *op, ComplexParts *parts) {
    matrix_destroy(&parts->sum);
    kept_destroy(linop_device(op), &parts->rows[0]);
    kept_destroy(linop_device(op), &parts->rows[1]);
    kept_destroy(linop_device(op), &parts->place);
}
