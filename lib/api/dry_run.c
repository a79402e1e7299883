#include "api/objects.h"

#include "sparse/dominance.h"
#include "sparse/pattern.h"
#include "tools/dry_run.h"

lamina_status lamina_matrix_pattern(lamina_matrix *matrix, int32_t height, int32_t width, int64_t *counts) {
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, counts != NULL);
    return pattern_count(matrix->job, &matrix->dist, height, width, counts);
}

static int64_t csr_bytes_of(const lamina_matrix_info *info) {
    const int64_t value = info->is_complex ? 16 : 8;
    const int64_t column = info->columns <= INT32_MAX ? 4 : 8;
    const int64_t offset = info->entries <= INT32_MAX ? 4 : 8;
    return info->entries * (value + column) + (info->rows + 1) * offset;
}

lamina_status lamina_matrix_preview(lamina_matrix *matrix, const lamina_config *config, lamina_preview *dry_run) {
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, config != NULL && dry_run != NULL);
    REQUIRE_VALUES(matrix);
    *dry_run = (lamina_preview){.dominance = dominance_examine(matrix->job, &matrix->dist),
                                .csr_bytes = csr_bytes_of(&matrix->info)};
    const DistVector *b = &matrix->inclusions.rhs.vector;
    const int32_t columns = b->values != NULL ? dist_vector_real_columns(b) : 1;
    return dry_run_create(&matrix->host, matrix_traits(matrix, NULL), config, columns, dry_run);
}
