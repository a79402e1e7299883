#include "api/objects.h"

#include "base/clock.h"
#include "base/integer.h"
#include "base/random.h"
#include "base/text.h"
#include "device/early_upload.h"
#include "io/model/model.h"
#include "sparse/assembly/complex.h"

#include <string.h>

static Status allocate_matrix(Job *job, const char *source, lamina_matrix **matrix) {
    TRY(ALLOCATE_ZEROED(&job->error, *matrix, 1));
    (*matrix)->job = job;
    const size_t size = strlen(source) + 1;
    TRY(ALLOCATE(&job->error, (*matrix)->source, (int64_t)size));
    memcpy((*matrix)->source, source, size);
    return LAMINA_OK;
}

static Status plan_halo(lamina_matrix *matrix) {
    const double start = clock_seconds();
    TRY(host_operator_create(matrix->job, &matrix->dist, &matrix->host));
    matrix->info.partition_seconds += job_max_real(matrix->job, clock_seconds() - start);
    return LAMINA_OK;
}

static Status keep_if_made(Status status, lamina_matrix **matrix) {
    if (status != LAMINA_OK) {
        lamina_matrix_destroy(*matrix);
        *matrix = NULL;
    }
    return status;
}

static Status load(Job *job, const char *source, const char *symmetry, Waking *waking, lamina_matrix **made) {
    TRY(job_agree(job, allocate_matrix(job, source, made)));
    lamina_matrix *matrix = *made;
    TRY(io_load_matrix(job, source, symmetry, waking, &matrix->dist, &matrix->info, &matrix->inclusions));
    return plan_halo(matrix);
}

/* 0 for a file, which each host may have under a name of its own. */
static int64_t model_digest(const char *source) {
    return model_is_named(source) ? (int64_t)random_of_text(source) : 0;
}

static Status check_source(Job *job, const char *source, const char *symmetry, lamina_matrix **matrix) {
    static const char function[] = "lamina_matrix_load";
    const bool given = source != NULL && matrix != NULL;
    if (require(job, given, function, "an argument is NULL") != LAMINA_OK || !given)
        return LAMINA_BAD_INPUT;
    TRY(require(job, ranks_agree_on(job, symmetry != NULL ? (int64_t)random_of_text(symmetry) : 0), function,
                "the ranks differ in the symmetry"));
    return require(job, ranks_agree_on(job, model_digest(source)), function, "the ranks name different matrices");
}

lamina_status lamina_matrix_load_as(lamina_context *context, const char *source, const char *symmetry,
                                    const lamina_config *config, lamina_matrix **matrix) {
    CLEAR(matrix);
    REQUIRE_OBJECT(context);
    TRY(check_source(&context->job, source, symmetry, matrix));
    Waking waking = {.config = config};
    const Status status = load(&context->job, source, symmetry, config != NULL ? &waking : NULL, matrix);
    waking_finish(&waking);
    if (*matrix != NULL)
        (*matrix)->early = waking.early;
    return keep_if_made(status, matrix);
}

lamina_status lamina_matrix_load_for(lamina_context *context, const char *source, const lamina_config *config,
                                     lamina_matrix **matrix) {
    return lamina_matrix_load_as(context, source, NULL, config, matrix);
}

lamina_status lamina_matrix_load(lamina_context *context, const char *source, lamina_matrix **matrix) {
    return lamina_matrix_load_for(context, source, NULL, matrix);
}

static bool is_index_size(size_t size) {
    return size == sizeof(int32_t) || size == sizeof(int64_t);
}

static Status check_description(Error *error, const lamina_rows *rows) {
    const int32_t most = rows->is_complex ? MAX_BLOCK_ROWS / 2 : MAX_BLOCK_ROWS;
    if (rows->count > 0 && (!is_index_size(rows->offset_size) || !is_index_size(rows->column_size)))
        return FAIL(error, LAMINA_BAD_INPUT,
                    "offset_size is %zu and column_size %zu; each must be 4 or 8, the sizeof one index",
                    rows->offset_size, rows->column_size);
    if (rows->base != 0 && rows->base != 1)
        return FAIL(error, LAMINA_BAD_INPUT, "base is %d; it must be 0 or 1", rows->base);
    if (!rows->is_rectangular && rows->unknowns != 0 && rows->unknowns != rows->count)
        return FAIL(error, LAMINA_BAD_INPUT, "unknowns differs from count; set is_rectangular, or leave it 0");
    if (rows->block_size < 0 || rows->block_size > most || rows->count % larger(rows->block_size, 1) != 0)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "block_size is %d; it must be at most %d and divide each rank's count of rows, or be 0",
                    rows->block_size, most);
    return LAMINA_OK;
}

/* `given` counts this rank's values, before any were summed. */
static Status finish_copy(lamina_matrix *matrix, const char *format, int64_t given, double start) {
    Job *job = matrix->job;
    const DistMatrix *dist = &matrix->dist;
    if (dist->rows.total == 0 || dist->columns.total == 0)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "no rank has any %s", dist->rows.total == 0 ? "rows" : "unknowns");
    const int32_t reals = dist_matrix_rows_per_unknown(dist);
    const int64_t entries = dist->nonzeros / reals / reals;
    matrix->info = (lamina_matrix_info){.rows = dist->rows.total / reals,
                                        .columns = dist->columns.total / reals,
                                        .entries = entries,
                                        .duplicates = job_sum(job, given) - entries,
                                        .format = format,
                                        .field = dist->is_complex ? "complex" : "real",
                                        .symmetry = "general",
                                        .is_complex = dist->is_complex,
                                        .read_seconds = job_max_real(job, clock_seconds() - start)};
    return plan_halo(matrix);
}

static Status copy_rows(Job *job, const lamina_rows *rows, const int64_t *length, lamina_matrix **made) {
    const double start = clock_seconds();
    TRY(job_agree(job, check_description(&job->error, rows)));
    TRY(require(job, ranks_agree_on(job, 4 * rows->block_size + 2 * rows->is_rectangular + rows->is_complex),
                "lamina_matrix_create", "the ranks differ in block_size, is_rectangular or is_complex"));
    TRY(job_agree(job, allocate_matrix(job, "the caller's rows", made)));
    lamina_matrix *matrix = *made;
    const CallerRows own = {.count = rows->count,
                            .unknowns = rows->is_rectangular ? rows->unknowns : rows->count,
                            .offsets = {rows->offsets, rows->offset_size},
                            .columns = {rows->columns, rows->column_size},
                            .values = rows->values,
                            .length = length,
                            .base = rows->base,
                            .is_complex = rows->is_complex};
    TRY(rows_build(job, &own, &matrix->dist, &matrix->origin));
    matrix->dist.node_rows = dist_matrix_rows_per_unknown(&matrix->dist) * rows->block_size;
    return finish_copy(matrix, "rows", matrix->origin.row_begin[rows->count], start);
}

lamina_status lamina_matrix_create(lamina_context *context, const lamina_rows *rows, lamina_matrix **matrix) {
    CLEAR(matrix);
    REQUIRE_OBJECT(context);
    REQUIRE_GIVEN(&context->job, rows != NULL && matrix != NULL);
    return keep_if_made(copy_rows(&context->job, rows, NULL, matrix), matrix);
}

lamina_status lamina_matrix_create_csr(lamina_context *context, int64_t own_rows, int64_t unknowns, int64_t count,
                                       const void *offsets, size_t offset_size, const void *columns, size_t column_size,
                                       const double *values, bool is_complex, int32_t base, lamina_matrix **matrix) {
    CLEAR(matrix);
    REQUIRE_OBJECT(context);
    REQUIRE_GIVEN(&context->job, matrix != NULL);
    const lamina_rows rows = {.count = own_rows,
                              .offsets = offsets,
                              .columns = columns,
                              .values = values,
                              .offset_size = offset_size,
                              .column_size = column_size,
                              .base = base,
                              .is_complex = is_complex,
                              .is_rectangular = true,
                              .unknowns = unknowns};
    return keep_if_made(copy_rows(&context->job, &rows, &count, matrix), matrix);
}

static Status copy_triplets(Job *job, const CallerTriplets *triplets, lamina_matrix **made) {
    const double start = clock_seconds();
    TRY(job_agree(job, allocate_matrix(job, "the caller's triplets", made)));
    lamina_matrix *matrix = *made;
    TRY(triplets_build(job, triplets, &matrix->dist, &matrix->origin, &matrix->summation));
    return finish_copy(matrix, "triplets", triplets->count, start);
}

lamina_status lamina_matrix_create_triplets(lamina_context *context, int64_t own_rows, int64_t unknowns, int64_t count,
                                            const void *rows, size_t row_size, const void *columns, size_t column_size,
                                            const double *values, bool is_complex, int32_t base,
                                            lamina_matrix **matrix) {
    CLEAR(matrix);
    REQUIRE_OBJECT(context);
    Job *job = &context->job;
    REQUIRE_GIVEN(job, matrix != NULL);
    REQUIRE(job, count == 0 || (count > 0 && is_index_size(row_size) && is_index_size(column_size)),
            "count must be 0 or more, and row_size and column_size 4 or 8, the sizeof one index");
    REQUIRE(job, base == 0 || base == 1, "base must be 0 or 1");
    REQUIRE(job, ranks_agree_on(job, is_complex), "the ranks differ in is_complex");
    const CallerTriplets triplets = {.own_rows = own_rows,
                                     .unknowns = unknowns,
                                     .count = count,
                                     .rows = {rows, row_size},
                                     .columns = {columns, column_size},
                                     .values = values,
                                     .base = base,
                                     .is_complex = is_complex};
    return keep_if_made(copy_triplets(job, &triplets, matrix), matrix);
}

void matrix_note_new_values(lamina_matrix *matrix, lamina_solver *ahead) {
    matrix->ahead = ahead;
    matrix->examined = matrix->has_lost_values = false;
    matrix->revision++;
    matrix->updates++;
}

lamina_status lamina_matrix_set_values(lamina_matrix *matrix, const double *values) {
    REQUIRE_OBJECT(matrix);
    Job *job = matrix->job;
    REQUIRE(job, matrix->origin.row_begin != NULL, "the matrix must come from lamina_matrix_create()");
    if (matrix->summation.term_begin != NULL)
        TRY(triplets_set_values(job, &matrix->summation, &matrix->origin, values, &matrix->dist));
    else
        TRY(rows_set_values(job, &matrix->origin, values, &matrix->dist));
    matrix_note_new_values(matrix, NULL);
    return LAMINA_OK;
}

void lamina_matrix_destroy(lamina_matrix *matrix) {
    if (matrix == NULL)
        return;
    early_upload_destroy(&matrix->early);
    host_operator_destroy(&matrix->host);
    dist_matrix_destroy(&matrix->dist);
    inclusions_destroy(&matrix->inclusions);
    origin_destroy(&matrix->origin);
    summation_destroy(&matrix->summation);
    free(matrix->row_scales);
    free(matrix->source);
    free(matrix);
}

const lamina_matrix_info *lamina_matrix_describe(const lamina_matrix *matrix) {
    return matrix != NULL ? &matrix->info : NULL;
}

lamina_range lamina_matrix_range(const lamina_matrix *matrix, lamina_vector_role role) {
    if (matrix == NULL)
        return (lamina_range){0};
    const Layout *layout = role == LAMINA_RIGHT_HAND_SIDE ? &matrix->dist.rows : &matrix->dist.columns;
    const int32_t reals = dist_matrix_rows_per_unknown(&matrix->dist);
    return (lamina_range){layout->first / reals, layout->count / reals};
}

/* Keeping the rows' scales saves a solver a pass over the matrix, which it makes if there is no memory for them now. */
static void examine(lamina_matrix *matrix, Upload *upload) {
    const int32_t rows = matrix->dist.rows.count;
    Error unused;
    if (matrix->row_scales == NULL && ALLOCATE(&unused, matrix->row_scales, rows) == LAMINA_OK)
        memory_touch(matrix->row_scales, rows * (int64_t)sizeof(double), matrix->job->threads);
    matrix->traits = traits_examine_keeping(matrix->job, &matrix->dist, upload, matrix->row_scales);
    if (matrix->traits.rows_are_level) {
        free(matrix->row_scales);
        matrix->traits.row_scales = matrix->row_scales = NULL;
    }
}

const Traits *matrix_traits(lamina_matrix *matrix, Upload *upload) {
    if (!matrix->examined)
        examine(matrix, upload);
    matrix->examined = true;
    return &matrix->traits;
}

lamina_status lamina_matrix_examine(lamina_matrix *matrix, lamina_matrix_traits *traits) {
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, traits != NULL);
    REQUIRE_VALUES(matrix);
    const Traits *found = matrix_traits(matrix, NULL);
    *traits = found->shown;
    traits->hermitian = traits->symmetric;
    if (matrix->dist.is_complex)
        *traits = complex_traits(matrix->job, &matrix->dist, traits);
    traits->nearly_symmetric =
        traits->symmetric || (matrix->dist.is_complex ? found->complex_symmetric : found->nearly_symmetric);
    traits->nearly_hermitian = found->nearly_symmetric;
    return LAMINA_OK;
}

lamina_status lamina_matrix_multiply(lamina_matrix *matrix, const lamina_vector *x, lamina_vector *b) {
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, x != NULL && b != NULL);
    TRY(vectors_check(matrix->job, &matrix->dist, b, x));
    REQUIRE_VALUES(matrix);
    for (int32_t index = 0; index < dist_vector_real_columns(&x->dist); index++)
        host_multiply(&matrix->host, dist_vector_real_column(&x->dist, index),
                      dist_vector_real_column(&b->dist, index));
    return LAMINA_OK;
}
