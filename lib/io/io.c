#include "io/io.h"

#include "base/clock.h"
#include "io/model/model.h"
#include "io/read/bundle.h"
#include "io/read/formats.h"
#include "io/read/symmetry.h"

#include "portable/kernel_table.h"

#include <stdlib.h>

static Status read_file(Reading *reading, const char *path) {
    Input input;
    Status status = input_open(reading->job, path, &input);
    if (status == LAMINA_OK)
        status = input.has_members ? bundle_read(reading, path, &input) : formats_read(reading, &input);
    reading->info.source_bytes += input.file_bytes;
    input_close(&input);
    return status;
}

static Status include(Job *job, Listing *listing, const DistMatrix *matrix, const Layout *layout, Included *included) {
    if (!listing_exists(listing))
        return LAMINA_OK;
    included->vector = (DistVector){.layout = layout, .field = matrix->is_complex ? VECTOR_INTERLEAVED : VECTOR_REAL};
    if (shape_check_vector(&included->misfit, listing->path, &listing->shape, &included->vector) != LAMINA_OK)
        return LAMINA_OK;
    return listing_to_vector(job, listing, &included->vector);
}

static void tell_assumption(const Reading *reading) {
    if (reading->assumption.message[0] != '\0')
        job_log(reading->job, LAMINA_LOG_WARNING, "%s", reading->assumption.message);
}

static void take_block_size(const Reading *reading, const char *path) {
    DistMatrix *matrix = reading->matrix;
    const int32_t reals = dist_matrix_rows_per_unknown(matrix);
    const int64_t size = reading->block_size, rows = matrix->rows.total;
    if (size < 2 || size > MAX_BLOCK_ROWS / reals || rows != matrix->columns.total || rows % (reals * size) != 0)
        return;
    matrix->node_rows = reals * (int32_t)size;
    job_log(reading->job, LAMINA_LOG_DETAIL, "%s: the file gives a block size of %d", path, (int)size);
}

static Status read_system(Reading *reading, const char *path, const char *symmetry, Inclusions *inclusions) {
    Job *job = reading->job;
    DistMatrix *matrix = reading->matrix;
    TRY(read_file(reading, path));
    TRY(symmetry_settle(reading, path, symmetry));
    if (listing_exists(&reading->main))
        TRY(listing_to_matrix(job, &reading->main, matrix, &reading->info));
    tell_assumption(reading);
    take_block_size(reading, path);
    reading->info.has_rhs = listing_exists(&reading->rhs);
    reading->info.has_guess = listing_exists(&reading->guess);
    if (inclusions == NULL)
        return LAMINA_OK;
    inclusions->labels = reading->labels;
    reading->labels = (Labels){0};
    TRY(include(job, &reading->rhs, matrix, &matrix->rows, &inclusions->rhs));
    return include(job, &reading->guess, matrix, &matrix->columns, &inclusions->guess);
}

void inclusions_destroy(Inclusions *inclusions) {
    free(inclusions->rhs.vector.values);
    free(inclusions->guess.vector.values);
    free(inclusions->labels.label);
}

static Status load_model(Reading *reading, const char *source, const char *symmetry) {
    TRY(model_load(reading->job, source, reading->waking, reading->matrix, &reading->info));
    return symmetry_settle(reading, source, symmetry);
}

Status io_load_matrix(Job *job, const char *source, const char *symmetry, Waking *waking, DistMatrix *matrix,
                      lamina_matrix_info *info, Inclusions *inclusions) {
    const double start = clock_seconds();
    *matrix = (DistMatrix){0};
    if (inclusions != NULL)
        *inclusions = (Inclusions){0};
    TRY(job_agree(job, symmetry_check_name(&job->error, symmetry)));
    Reading reading = {.job = job, .matrix = matrix, .waking = waking};
    const Status status = model_is_named(source) ? load_model(&reading, source, symmetry)
                                                 : read_system(&reading, source, symmetry, inclusions);
    *info = reading.info;
    reading_destroy(&reading);
    TRY(status);
    const int64_t reals = dist_matrix_rows_per_unknown(matrix);
    info->is_complex = matrix->is_complex;
    info->rows = matrix->rows.total / reals;
    info->columns = matrix->columns.total / reals;
    info->entries = matrix->nonzeros / (reals * reals);
    info->read_seconds = job_max_real(job, clock_seconds() - start) - info->partition_seconds;
    return LAMINA_OK;
}

static Status read_vector(Reading *reading, const char *path, DistVector *vector) {
    Job *job = reading->job;
    TRY(read_file(reading, path));
    if (listing_exists(&reading->rhs) || listing_exists(&reading->guess))
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%s: this is a matrix with its vectors; name it as the matrix, and they are used", path);
    TRY(listing_to_vector(job, &reading->main, vector));
    tell_assumption(reading);
    return LAMINA_OK;
}

Status io_load_vector(Job *job, const char *path, VectorRole role, DistVector *vector) {
    Reading reading = {.job = job, .vector = vector, .role = role};
    const Status status = read_vector(&reading, path, vector);
    reading_destroy(&reading);
    return status;
}
