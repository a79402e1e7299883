#include "sparse/empty_column.h"

#include "sparse/exchange.h"

#include <string.h>

static void mark_used(const HostOperator *a, uint8_t *used) {
    const Csr *csr = &a->matrix->local;
    memset(used, 0, (size_t)csr->columns);
#pragma omp parallel for num_threads(a->job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        for (int32_t k = 0; k < csr_row_length(csr, row); k++) {
            const Nonzero at = csr_nonzero(csr, row, k);
            if (at.value != 0)
                __atomic_store_n(&used[at.column], 1, __ATOMIC_RELAXED);
        }
    }
}

int64_t empty_column_find(const HostOperator *a) {
    const DistMatrix *matrix = a->matrix;
    const HaloPlan *plan = &a->plan;
    const HaloPlan to_owners = {.sources = plan->targets,
                                .source_count = plan->target_count,
                                .targets = plan->sources,
                                .target_count = plan->source_count};
    const int32_t owned = matrix->local.owned_columns;
    Engine engine;
    uint8_t *used = NULL, *used_elsewhere = NULL;
    int64_t first = INT64_MAX;
    engine_open_host(&engine, a->job);
    NEW_ARRAY(&engine, used, matrix->local.columns);
    NEW_ARRAY(&engine, used_elsewhere, plan->sends);
    Status status = engine_agree(&engine);
    if (status == LAMINA_OK) {
        mark_used(a, used);
        status = exchange_items(&engine, &to_owners, used + owned, used_elsewhere, sizeof *used);
    }
    for (int32_t i = 0; status == LAMINA_OK && i < plan->sends; i++)
        used[plan->send_index[i]] |= used_elsewhere[i];
    for (int32_t column = owned - 1; status == LAMINA_OK && column >= 0; column--)
        first = used[column] != 0 ? first : matrix->columns.first + column;
    ENGINE_FREE_ALL(&engine, used, used_elsewhere);
    engine_close(&engine);
    first = -job_max(a->job, -first);
    return first < INT64_MAX ? first / dist_matrix_rows_per_unknown(matrix) : -1;
}
