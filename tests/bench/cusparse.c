/* Lamina against cuSPARSE's multiplications, and against CG as cuSPARSE CSR and cuBLAS give it, on one rank. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "bsr.h"
#include "compare.h"
#include "graph/nodes.h"
#include "sell.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>

/* All three libraries return 0 for success. The macros need `gpu` in scope. */
#define TRY_LIBRARY(call, describe) TRY(library_status(gpu, (int)(call), describe, #call))
#define TRY_CUDA(call) TRY_LIBRARY(call, describe_cuda)
#define TRY_SPARSE(call) TRY_LIBRARY(call, describe_sparse)
#define TRY_BLAS(call) TRY_LIBRARY(call, describe_blas)

typedef enum Variant { CSR_ALG1, CSR_ALG2, SELL, BSR, VARIANTS } Variant;
static const char *const VARIANT_NAME[VARIANTS] = {"CSR ALG1", "CSR ALG2", "SELL", "BSR"};
#if CUSPARSE_VERSION >= 12603
#define BSR_ALGORITHM CUSPARSE_SPMV_BSR_ALG1
#else /* which has no SpMV for it */
#define BSR_ALGORITHM CUSPARSE_SPMV_ALG_DEFAULT
#endif
static const cusparseSpMVAlg_t ALGORITHM[VARIANTS] = {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2,
                                                      CUSPARSE_SPMV_SELL_ALG1, BSR_ALGORITHM};
enum { MOST_SELL_GROWTH = 3, MOST_ALLOCATIONS = 20 };
_Alignas(16) static const double ZERO[2] = {0, 0}, ONE[2] = {1, 0}; /* real or complex */

typedef struct Gpu {
    const Problem *problem;
    int rows;
    cudaDataType type;
    size_t vector_bytes;
    cusparseHandle_t sparse;
    cublasHandle_t blas;
    /* Preprocessing ties a descriptor to one buffer, so each variant has its own of both. */
    cusparseSpMatDescr_t matrix[VARIANTS];
    void *buffer[VARIANTS];
    Variant variant; /* the one being run */
    void *b, *x, *r, *p, *q;
    cusparseDnVecDescr_t p_descriptor, q_descriptor;
    double *downloaded;
    int32_t *row_begin; /* on the host, narrowed */
    Sell sell;
    Bsr bsr;
    void *allocation[MOST_ALLOCATIONS];
    int allocations;
} Gpu;

static const char *describe_cuda(int code) {
    return cudaGetErrorString((cudaError_t)code);
}

static const char *describe_sparse(int code) {
    return cusparseGetErrorString((cusparseStatus_t)code);
}

static const char *describe_blas(int code) {
    return cublasGetStatusString((cublasStatus_t)code);
}

static Status library_status(const Gpu *gpu, int code, const char *(*describe)(int), const char *call) {
    return code == 0 ? LAMINA_OK : FAIL(&gpu->problem->job->error, LAMINA_UNAVAILABLE, "%s: %s", call, describe(code));
}

/* Device memory that lasts as long as `gpu`, holding a copy of `host` unless that is NULL. */
static Status place(Gpu *gpu, const void *host, size_t bytes, void **device) {
    TRY_CUDA(cudaMalloc(device, bytes > 0 ? bytes : 1));
    gpu->allocation[gpu->allocations++] = *device;
    if (host != NULL)
        TRY_CUDA(cudaMemcpy(*device, host, bytes, cudaMemcpyHostToDevice));
    return LAMINA_OK;
}

static Status place_vectors(Gpu *gpu) {
    TRY(ALLOCATE(&gpu->problem->job->error, gpu->downloaded, gpu->rows));
    TRY(place(gpu, gpu->problem->b, gpu->vector_bytes, &gpu->b));
    void **work[] = {&gpu->x, &gpu->r, &gpu->p, &gpu->q};
    for (size_t v = 0; v < COUNT_OF(work); v++)
        TRY(place(gpu, NULL, gpu->vector_bytes, work[v]));
    TRY_CUDA(cudaMemcpy(gpu->p, gpu->b, gpu->vector_bytes, cudaMemcpyDeviceToDevice));
    const int unknowns = gpu->rows / dist_matrix_rows_per_unknown(gpu->problem->matrix);
    TRY_SPARSE(cusparseCreateDnVec(&gpu->p_descriptor, unknowns, gpu->p, gpu->type));
    TRY_SPARSE(cusparseCreateDnVec(&gpu->q_descriptor, unknowns, gpu->q, gpu->type));
    return LAMINA_OK;
}

static Status place_csr(Gpu *gpu, const Csr *csr) {
    TRY(ALLOCATE(&gpu->problem->job->error, gpu->row_begin, csr->rows + 1));
    for (int32_t row = 0; row <= csr->rows; row++)
        gpu->row_begin[row] = (int32_t)csr->row_begin[row];
    void *begin = NULL, *column = NULL, *value = NULL;
    TRY(place(gpu, gpu->row_begin, ((size_t)csr->rows + 1) * sizeof(int32_t), &begin));
    TRY(place(gpu, csr->column, (size_t)csr_nonzeros(csr) * sizeof(int32_t), &column));
    TRY(place(gpu, csr->value, (size_t)csr_nonzeros(csr) * sizeof(double), &value));
    for (Variant variant = CSR_ALG1; variant <= CSR_ALG2; variant++)
        TRY_SPARSE(cusparseCreateCsr(&gpu->matrix[variant], csr->rows, csr->columns, csr_nonzeros(csr), begin, column,
                                     value, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                     CUDA_R_64F));
    return LAMINA_OK;
}

/* Leaves the descriptor NULL where padding rules the format out. */
static Status place_sell(Gpu *gpu, const Csr *csr) {
    const int64_t size = sell_size(csr);
    if (size > MOST_SELL_GROWTH * csr_nonzeros(csr) || size > INT32_MAX)
        return LAMINA_OK;
    TRY(sell_create(gpu->problem->job, csr, &gpu->sell));
    void *begin = NULL, *column = NULL, *value = NULL;
    TRY(place(gpu, gpu->sell.slice_begin, ((size_t)gpu->sell.slices + 1) * sizeof(int32_t), &begin));
    TRY(place(gpu, gpu->sell.column, (size_t)size * sizeof(int32_t), &column));
    TRY(place(gpu, gpu->sell.value, (size_t)size * sizeof(double), &value));
    TRY_SPARSE(cusparseCreateSlicedEll(&gpu->matrix[SELL], csr->rows, csr->columns, csr_nonzeros(csr), size,
                                       SELL_SLICE_ROWS, begin, column, value, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                       CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    return LAMINA_OK;
}

/* A complex matrix as complex CSR, or a real one as BSR where its nodes lie side by side. */
static Status place_blocks(Gpu *gpu, const DistMatrix *matrix) {
    const int32_t size = matrix->is_complex ? 2 : block_size_find(gpu->problem->job, matrix);
    if (!matrix->is_complex && (size == 1 || ALGORITHM[BSR] == CUSPARSE_SPMV_ALG_DEFAULT))
        return LAMINA_OK;
    const Bsr *bsr = &gpu->bsr;
    TRY(bsr_create(gpu->problem->job, matrix, size, &gpu->bsr));
    void *begin = NULL, *column = NULL, *value = NULL;
    TRY(place(gpu, bsr->row_begin, ((size_t)bsr->block_rows + 1) * sizeof(int32_t), &begin));
    TRY(place(gpu, bsr->column, (size_t)bsr->blocks * sizeof(int32_t), &column));
    TRY(place(gpu, bsr->value, (size_t)bsr->blocks * (size_t)bsr->block_values * sizeof(double), &value));
    for (Variant variant = CSR_ALG1; variant <= CSR_ALG2 && matrix->is_complex; variant++)
        TRY_SPARSE(cusparseCreateCsr(&gpu->matrix[variant], bsr->block_rows, bsr->block_rows, bsr->blocks, begin,
                                     column, value, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                     CUDA_C_64F));
    if (!matrix->is_complex)
        TRY_SPARSE(cusparseCreateBsr(&gpu->matrix[BSR], bsr->block_rows, bsr->block_rows, bsr->blocks, size, size,
                                     begin, column, value, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                     CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F, CUSPARSE_ORDER_ROW));
    return LAMINA_OK;
}

/* What cusparseSpMV and its two companions all take, for q = A p. */
#define PRODUCT(gpu)                                                                                                   \
    (gpu)->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, ONE, (gpu)->matrix[(gpu)->variant], (gpu)->p_descriptor, ZERO,    \
        (gpu)->q_descriptor, (gpu)->type, ALGORITHM[(gpu)->variant]

static Status multiply_batch(void *state, int count, double *seconds) {
    const Gpu *gpu = state;
    TRY_CUDA(cudaDeviceSynchronize());
    const double start = clock_seconds();
    for (int i = 0; i < count; i++)
        TRY_SPARSE(cusparseSpMV(PRODUCT(gpu), gpu->buffer[gpu->variant]));
    TRY_CUDA(cudaDeviceSynchronize());
    *seconds = clock_seconds() - start;
    return LAMINA_OK;
}

static Status cg_iteration(const Gpu *gpu, double *rho) {
    double curvature = 0;
    TRY_SPARSE(cusparseSpMV(PRODUCT(gpu), gpu->buffer[gpu->variant]));
    TRY_BLAS(cublasDdot(gpu->blas, gpu->rows, gpu->p, 1, gpu->q, 1, &curvature));
    const double previous_rho = *rho, alpha = *rho / curvature, minus_alpha = -alpha;
    TRY_BLAS(cublasDaxpy(gpu->blas, gpu->rows, &alpha, gpu->p, 1, gpu->x, 1));
    TRY_BLAS(cublasDaxpy(gpu->blas, gpu->rows, &minus_alpha, gpu->q, 1, gpu->r, 1));
    TRY_BLAS(cublasDdot(gpu->blas, gpu->rows, gpu->r, 1, gpu->r, 1, rho));
    const double beta = *rho / previous_rho;
    TRY_BLAS(cublasDscal(gpu->blas, gpu->rows, &beta, gpu->p, 1));
    TRY_BLAS(cublasDaxpy(gpu->blas, gpu->rows, ONE, gpu->r, 1, gpu->p, 1));
    return LAMINA_OK;
}

/* Each batch starts again from x = 0, before the clock does. */
static Status cg_batch(void *state, int count, double *seconds) {
    const Gpu *gpu = state;
    double rho = 0;
    TRY_CUDA(cudaMemset(gpu->x, 0, gpu->vector_bytes));
    TRY_CUDA(cudaMemcpy(gpu->r, gpu->b, gpu->vector_bytes, cudaMemcpyDeviceToDevice));
    TRY_CUDA(cudaMemcpy(gpu->p, gpu->b, gpu->vector_bytes, cudaMemcpyDeviceToDevice));
    TRY_BLAS(cublasDdot(gpu->blas, gpu->rows, gpu->r, 1, gpu->r, 1, &rho));
    const double start = clock_seconds();
    for (int i = 0; i < count; i++)
        TRY(cg_iteration(gpu, &rho));
    TRY_CUDA(cudaDeviceSynchronize());
    *seconds = clock_seconds() - start;
    return LAMINA_OK;
}

static Status measure_multiply(Gpu *gpu, Variant variant) {
    gpu->variant = variant;
    size_t bytes = 0;
    TRY_CUDA(cudaMemset(gpu->q, 0, gpu->vector_bytes)); /* so that no variant passes on another's product */
    TRY_SPARSE(cusparseSpMV_bufferSize(PRODUCT(gpu), &bytes));
    TRY(place(gpu, NULL, bytes, &gpu->buffer[variant]));
    if (variant <= CSR_ALG2)
        TRY_SPARSE(cusparseSpMV_preprocess(PRODUCT(gpu), gpu->buffer[variant]));
    TRY(problem_time(gpu->problem, multiply_batch, gpu, gpu->problem->multiply, VARIANT_NAME[variant]));
    TRY_CUDA(cudaMemcpy(gpu->downloaded, gpu->q, gpu->vector_bytes, cudaMemcpyDeviceToHost));
    return problem_check_product(gpu->problem, gpu->downloaded, VARIANT_NAME[variant]);
}

static double multiply_seconds(const Gpu *gpu, Variant variant) {
    return json_real_value(json_object_get(gpu->problem->multiply, VARIANT_NAME[variant]));
}

static Status measure_cg(Gpu *gpu) {
    gpu->variant = multiply_seconds(gpu, CSR_ALG1) <= multiply_seconds(gpu, CSR_ALG2) ? CSR_ALG1 : CSR_ALG2;
    double seconds = 0;
    TRY(cg_batch(gpu, CHECKED_ITERATIONS, &seconds));
    TRY_CUDA(cudaMemcpy(gpu->downloaded, gpu->x, gpu->vector_bytes, cudaMemcpyDeviceToHost));
    TRY(problem_check_iterate(gpu->problem, gpu->downloaded, "CSR + cuBLAS"));
    return problem_time(gpu->problem, cg_batch, gpu, gpu->problem->cg, "CSR + cuBLAS");
}

static Status measure_all(Gpu *gpu, char name[LAMINA_NAME_SIZE]) {
    int device = 0, version = 0;
    struct cudaDeviceProp properties;
    TRY_CUDA(cudaGetDevice(&device));
    TRY_CUDA(cudaGetDeviceProperties(&properties, device));
    TRY_SPARSE(cusparseCreate(&gpu->sparse));
    TRY_BLAS(cublasCreate(&gpu->blas));
    TRY_SPARSE(cusparseGetVersion(gpu->sparse, &version));
    text_format(name, LAMINA_NAME_SIZE, "cuSPARSE %d.%d on %s", version / 1000, version / 100 % 10, properties.name);

    TRY(place_vectors(gpu));
    const DistMatrix *matrix = gpu->problem->matrix;
    if (!matrix->is_complex) {
        TRY(place_csr(gpu, &matrix->local));
        TRY(place_sell(gpu, &matrix->local));
    }
    TRY(place_blocks(gpu, matrix));
    for (Variant variant = CSR_ALG1; variant < VARIANTS; variant++)
        if (gpu->matrix[variant] != NULL)
            TRY(measure_multiply(gpu, variant));
    return gpu->problem->iterate != NULL ? measure_cg(gpu) : LAMINA_OK;
}

static void gpu_destroy(Gpu *gpu) {
    for (Variant variant = CSR_ALG1; variant < VARIANTS; variant++)
        if (gpu->matrix[variant] != NULL)
            cusparseDestroySpMat(gpu->matrix[variant]);
    if (gpu->p_descriptor != NULL)
        cusparseDestroyDnVec(gpu->p_descriptor);
    if (gpu->q_descriptor != NULL)
        cusparseDestroyDnVec(gpu->q_descriptor);
    if (gpu->blas != NULL)
        cublasDestroy(gpu->blas);
    if (gpu->sparse != NULL)
        cusparseDestroy(gpu->sparse);
    for (int i = 0; i < gpu->allocations; i++)
        cudaFree(gpu->allocation[i]);
    sell_destroy(&gpu->sell);
    bsr_destroy(&gpu->bsr);
    free(gpu->row_begin);
    free(gpu->downloaded);
}

static Status measure(const Problem *problem, char name[LAMINA_NAME_SIZE]) {
    if (problem->job->ranks > 1 || problem->matrix->nonzeros > INT32_MAX)
        return FAIL(&problem->job->error, LAMINA_BAD_INPUT,
                    "cuSPARSE is measured on one rank with fewer than 2^31 entries; add --no-peers");
    const int32_t rows = problem->matrix->rows.count;
    Gpu gpu = {.problem = problem,
               .rows = rows,
               .type = problem->matrix->is_complex ? CUDA_C_64F : CUDA_R_64F,
               .vector_bytes = (size_t)rows * sizeof(double)};
    const Status status = measure_all(&gpu, name);
    gpu_destroy(&gpu);
    return status;
}

static Status run(const Trial *trial) {
    return compare(trial, &(Peer){.jacobi = false, .measure = measure});
}

int main(int argc, char **argv) {
    return command_run(argc, argv,
                       &(Benchmark){.option = "--no-peers", .backend = "cuda", .preconditioner = "none", .run = run});
}
