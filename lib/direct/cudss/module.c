/* NVIDIA's cuDSS, on the rank's GPU. It reads the matrix from the host. It pivots only within a supernode, and replaces
 * a pivot that is still too small, so the library checks what its factors give. */
#include "direct/factoriser.h"

#include <cudss.h>
#include <stdlib.h>

_Static_assert(CUDSS_VERSION_MAJOR == 1, "the interface changes with the major version");

/* Of CUDSS_DATA_MEMORY_ESTIMATES. */
enum { PEAK_ON_DEVICE = 1, PEAK_ON_HOST = 3, LEAST_HYBRID_ON_DEVICE = 4, MOST_HYBRID_ON_HOST = 5, ESTIMATES = 16 };

struct FactorSession {
    FactorPlace place;
    cudssHandle_t handle;
    cudssConfig_t config;
    cudssData_t data;
    cudssMatrix_t a, r, d;
    BackendStream *stream;
    Buffer vectors; /* r, and then d */
    int64_t vector_bytes;
    const void *values;
    bool is_definite;
};

static Status status_of(const FactorSession *session, cudssStatus_t result) {
    if (result == CUDSS_STATUS_ALLOC_FAILED)
        return FAIL(session->place.error, LAMINA_UNAVAILABLE, "cuDSS ran out of memory; try another method");
    if (result != CUDSS_STATUS_SUCCESS)
        return FAIL(session->place.error, LAMINA_UNAVAILABLE, "cuDSS failed with status %d; try another method",
                    (int)result);
    return LAMINA_OK;
}

static Status device_status_of(const FactorSession *session, BackendResult result) {
    const FactorPlace *place = &session->place;
    return result == BACKEND_OK ? LAMINA_OK
                                : FAIL(place->error, LAMINA_UNAVAILABLE, "the GPU failed under cuDSS: %.500s",
                                       place->backend->last_error(place->context));
}

#define CUDSS(call) TRY(status_of(session, call))
#define ON_DEVICE(function, ...)                                                                                       \
    TRY(device_status_of(session, session->place.backend->function(session->place.context, __VA_ARGS__)))
#define CONFIGURE(parameter, Type, value)                                                                              \
    CUDSS(cudssConfigSet(session->config, parameter, &(Type){value}, sizeof(Type)))

static Status read_data(const FactorSession *session, cudssDataParam_t parameter, void *value, size_t bytes) {
    size_t written = 0;
    return status_of(session, cudssDataGet(session->handle, session->data, parameter, value, bytes, &written));
}

static Status execute(const FactorSession *session, int phase) {
    return status_of(session, cudssExecute(session->handle, phase, session->config, session->data, session->a,
                                           session->d, session->r));
}

static void clear(FactorSession *session) {
    const FactorPlace *place = &session->place;
    place->backend->make_current(place->context);
    if (session->data != NULL)
        (void)cudssDataDestroy(session->handle, session->data);
    if (session->config != NULL)
        (void)cudssConfigDestroy(session->config);
    const cudssMatrix_t matrices[] = {session->a, session->r, session->d};
    for (size_t i = 0; i < COUNT_OF(matrices); i++)
        if (matrices[i] != NULL)
            (void)cudssMatrixDestroy(matrices[i]);
    if (session->vectors.handle != NULL)
        place->backend->release(place->context, session->vectors.handle);
    *session = (FactorSession){.place = *place, .handle = session->handle, .stream = session->stream};
}

static void close_session(FactorSession *session) {
    clear(session);
    if (session->handle != NULL)
        (void)cudssDestroy(session->handle);
    if (session->stream != NULL)
        session->place.backend->destroy_stream(session->place.context, session->stream);
    free(session);
}

static cudaDataType_t number_of(const FactorMatrix *matrix) {
    return matrix->is_complex ? (matrix->is_single ? CUDA_C_32F : CUDA_C_64F)
                              : (matrix->is_single ? CUDA_R_32F : CUDA_R_64F);
}

static Status describe_vectors(FactorSession *session, const FactorMatrix *matrix) {
    const int64_t rows = matrix->rows;
    session->vector_bytes = rows * (int64_t)factor_number_bytes(matrix);
    ON_DEVICE(allocate, 2 * session->vector_bytes, &session->vectors.handle);
    const char *r = session->place.backend->address(session->vectors), *d = r + session->vector_bytes;
    CUDSS(cudssMatrixCreateDn(&session->r, rows, 1, rows, r, number_of(matrix), CUDSS_LAYOUT_COL_MAJOR));
    return status_of(session,
                     cudssMatrixCreateDn(&session->d, rows, 1, rows, d, number_of(matrix), CUDSS_LAYOUT_COL_MAJOR));
}

static Status describe_matrix(FactorSession *session, const FactorMatrix *matrix) {
    const cudssMatrixType_t types[] = {[FORM_GENERAL] = CUDSS_MTYPE_GENERAL,
                                       [FORM_SYMMETRIC] = CUDSS_MTYPE_SYMMETRIC,
                                       [FORM_HERMITIAN] = CUDSS_MTYPE_HERMITIAN,
                                       [FORM_DEFINITE] = matrix->is_complex ? CUDSS_MTYPE_HPD : CUDSS_MTYPE_SPD};
    const int64_t rows = matrix->rows;
    session->values = matrix->value;
    session->is_definite = matrix->form == FORM_DEFINITE;
    return status_of(session, cudssMatrixCreateCsr(&session->a, rows, rows, matrix->row_begin[rows], matrix->row_begin,
                                                   NULL, matrix->column, matrix->value, CUDA_R_64I, CUDA_R_32I,
                                                   number_of(matrix), types[matrix->form],
                                                   matrix->form == FORM_GENERAL ? CUDSS_MVIEW_FULL : CUDSS_MVIEW_LOWER,
                                                   CUDSS_BASE_ZERO));
}

/* It takes the row of each pivot, and a tree of at least two levels. */
static Status give_order(FactorSession *session, const FactorMatrix *matrix) {
    const EliminationOrder *order = matrix->order;
    const int32_t levels = order->levels > 1 ? order->levels : 2, one_leaf[] = {matrix->rows, 0, 0};
    CONFIGURE(CUDSS_CONFIG_ND_NLEVELS, int, levels);
    CUDSS(cudssDataSet(session->handle, session->data, CUDSS_DATA_USER_ND_PARTITION_TREE,
                       order->levels > 1 ? order->sizes : one_leaf, (((size_t)1 << levels) - 1) * sizeof(int32_t)));
    int32_t *pivots = malloc((size_t)matrix->rows * sizeof *pivots);
    if (pivots == NULL)
        return status_of(session, CUDSS_STATUS_ALLOC_FAILED);
    for (int32_t row = 0; row < matrix->rows; row++)
        pivots[order->place[row]] = row;
    const cudssStatus_t result = cudssDataSet(session->handle, session->data, CUDSS_DATA_USER_PERM, pivots,
                                              (size_t)matrix->rows * sizeof *pivots);
    free(pivots);
    return status_of(session, result);
}

static Status plan(FactorSession *session, const FactorMatrix *matrix, bool is_hybrid) {
    CUDSS(cudssConfigCreate(&session->config));
    CUDSS(cudssDataCreate(session->handle, &session->data));
    TRY(describe_matrix(session, matrix));
    TRY(give_order(session, matrix));
    CONFIGURE(CUDSS_CONFIG_MATCHING_ALG, cudssMatchingAlg_t, CUDSS_MATCHING_ALG_NONE);
    CONFIGURE(CUDSS_CONFIG_HYBRID_MEMORY_MODE, int, is_hybrid);
    return execute(session, CUDSS_PHASE_ANALYSIS);
}

static Status estimate_memory(FactorSession *session, const FactorMatrix *matrix, bool is_hybrid,
                              int64_t estimates[ESTIMATES]) {
    clear(session);
    TRY(describe_vectors(session, matrix));
    TRY(plan(session, matrix, is_hybrid));
    return read_data(session, CUDSS_DATA_MEMORY_ESTIMATES, estimates, ESTIMATES * sizeof *estimates);
}

/* The first factorisation loads cuDSS's kernels. A tiny one does that while the matrix is still being ordered. */
static Status open_session(const FactorPlace *place, FactorSession **opened) {
    FactorSession *session = *opened = calloc(1, sizeof *session);
    if (session == NULL)
        return FAIL(place->error, LAMINA_UNAVAILABLE, "out of memory");
    session->place = *place;
    place->backend->make_current(place->context);
    CUDSS(cudssCreate(&session->handle));
    static int64_t row_begin[] = {0, 1, 3, 5};
    static int32_t column[] = {0, 0, 1, 1, 2}, places[] = {0, 1, 2};
    static double value[] = {4, 1, 4, 1, 4};
    const EliminationOrder order = {places, 1, NULL};
    const FactorMatrix matrix = {.form = FORM_DEFINITE,
                                 .rows = 3,
                                 .held_rows = 3,
                                 .row_begin = row_begin,
                                 .column = column,
                                 .value = value,
                                 .order = &order};
    if (plan(session, &matrix, false) == LAMINA_OK)
        (void)execute(session, CUDSS_PHASE_FACTORIZATION);
    return LAMINA_OK;
}

/* In hybrid mode the factors lie on the host, and pass through what the device has. */
static Status analyse(FactorSession *session, const FactorPlace *place, const FactorMatrix *matrix,
                      FactorMemory *memory) {
    session->place = *place;
    if (session->stream == NULL) {
        ON_DEVICE(create_stream, false, &session->stream);
        CUDSS(cudssSetStream(session->handle, (cudaStream_t)session->stream));
    }
    int64_t estimates[ESTIMATES] = {0};
    TRY(estimate_memory(session, matrix, false, estimates));
    const int64_t room = place->device_bytes - 2 * session->vector_bytes;
    *memory = (FactorMemory){.host_bytes = estimates[PEAK_ON_HOST],
                             .device_bytes = estimates[PEAK_ON_DEVICE] + 2 * session->vector_bytes};
    if (estimates[PEAK_ON_DEVICE] > room) {
        TRY(estimate_memory(session, matrix, true, estimates));
        if (estimates[LEAST_HYBRID_ON_DEVICE] > room)
            return status_of(session, CUDSS_STATUS_ALLOC_FAILED);
        CONFIGURE(CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, int64_t, room);
        *memory = (FactorMemory){
            .host_bytes = estimates[MOST_HYBRID_ON_HOST], .device_bytes = place->device_bytes, .is_hybrid = true};
    }
    return read_data(session, CUDSS_DATA_LU_NNZ, &memory->nonzeros, sizeof memory->nonzeros);
}

static Status factorise(FactorSession *session, const PivotRequest *request, FactorOutcome *outcome) {
    (void)request;
    int failure = 0;
    int replaced = 0;
    session->place.backend->make_current(session->place.context);
    CUDSS(cudssDataSet(session->handle, session->data, CUDSS_DATA_INFO, &failure, sizeof failure));
    CUDSS(cudssMatrixSetValues(session->a, session->values));
    TRY(execute(session, CUDSS_PHASE_FACTORIZATION));
    ON_DEVICE(finish, session->stream);
    TRY(read_data(session, CUDSS_DATA_INFO, &failure, sizeof failure));
    TRY(read_data(session, CUDSS_DATA_NPIVOTS, &replaced, sizeof replaced));
    *outcome = (FactorOutcome){.is_indefinite = session->is_definite && failure > 0, .null_pivots = replaced};
    if (failure != 0 && !outcome->is_indefinite)
        return status_of(session, CUDSS_STATUS_EXECUTION_FAILED);
    return read_data(session, CUDSS_DATA_LU_NNZ, &outcome->nonzeros, sizeof outcome->nonzeros);
}

static Status solve(FactorSession *session, void *vector) {
    session->place.backend->make_current(session->place.context);
    ON_DEVICE(upload, session->stream, session->vectors, vector, session->vector_bytes);
    ON_DEVICE(finish, session->stream);
    TRY(execute(session, CUDSS_PHASE_SOLVE));
    ON_DEVICE(download, session->stream, vector, buffer_at(session->vectors, session->vector_bytes),
              session->vector_bytes);
    ON_DEVICE(finish, session->stream);
    return LAMINA_OK;
}

__attribute__((visibility("default")))
const Factoriser lamina_factoriser = {FACTORISER_VERSION, open_session, close_session, analyse, factorise, solve, NULL};
