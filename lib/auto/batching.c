#include "auto/batching.h"

#include "krylov/type.h"

/* It saves on the matrix, and loses on the vectors, which it copies and which no longer stay in the cache. */
bool batching_shares_spmv(const Problem *problem, int32_t nrhs) {
    enum { LEAST_RHS = 6, LEAST_ROW = 10, LEAST_ROW_BYTES = 64 };
    const int64_t rows = problem->matrix->rows.total, bytes = job_sum(problem->job, problem->packed_bytes);
    return nrhs >= LEAST_RHS && problem->matrix->nonzeros >= LEAST_ROW * rows &&
           (bytes == 0 || bytes >= LEAST_ROW_BYTES * rows);
}

/* A batch that stays in the cache loses little, and saves launches and messages. Incomplete factors take the right-hand
 * sides in turn, or read all of x for each colour. */
bool batching_pays(const Problem *problem, const OpSpec *spec, int32_t nrhs) {
    enum { CACHED_REALS = 1 << 17 };
    const KrylovMethod *method = krylov_method_for(spec);
    return method == NULL || method->is_block || schema_tree_has(spec, PROPERTY_COMPLETE_FACTORS) ||
           nrhs * problem->matrix->rows.total <= (int64_t)CACHED_REALS * problem->job->ranks ||
           job_max(problem->job, backend_is_gpu(problem->selection->choice.kind)) != 0 ||
           (batching_shares_spmv(problem, nrhs) && !schema_tree_has(spec, PROPERTY_INCOMPLETE_FACTORS));
}
