#include "io/io.h"

#include "base/clock.h"
#include "io/model/model.h"
#include "io/read/bundle.h"
#include "io/read/formats.h"

static Status read_file(Reading *reading, const char *path) {
    Input input;
    Status status = input_open(reading->job, path, &input);
    if (status == LAMINA_OK)
        status = input.has_members ? bundle_read(reading, path, &input) : formats_read(reading, &input);
    reading->info.source_bytes = input.file_bytes;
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

static Status read_system(Reading *reading, const char *path, Inclusions *inclusions) {
    Job *job = reading->job;
    DistMatrix *matrix = reading->matrix;
    TRY(read_file(reading, path));
    if (listing_exists(&reading->main))
        TRY(listing_to_matrix(job, &reading->main, matrix, &reading->info));
    reading->info.has_rhs = listing_exists(&reading->rhs);
    reading->info.has_guess = listing_exists(&reading->guess);
    if (inclusions == NULL)
        return LAMINA_OK;
    TRY(include(job, &reading->rhs, matrix, &matrix->rows, &inclusions->rhs));
    return include(job, &reading->guess, matrix, &matrix->columns, &inclusions->guess);
}

Status io_load_matrix(Job *job, const char *source, Waking *waking, DistMatrix *matrix, lamina_matrix_info *info,
                      Inclusions *inclusions) {
    const double start = clock_seconds();
    *matrix = (DistMatrix){0};
    if (inclusions != NULL)
        *inclusions = (Inclusions){0};
    Reading reading = {.job = job, .matrix = matrix, .waking = waking};
    const Status status = model_is_named(source) ? model_load(job, source, waking, matrix, &reading.info)
                                                 : read_system(&reading, source, inclusions);
    *info = reading.info;
    reading_destroy(&reading);
    TRY(status);
    const int64_t side = dist_matrix_rows_per_unknown(matrix);
    info->is_complex = matrix->is_complex;
    info->rows = matrix->rows.total / side;
    info->columns = matrix->columns.total / side;
    info->entries = matrix->nonzeros / (side * side);
    info->read_seconds = job_max_real(job, clock_seconds() - start) - info->partition_seconds;
    return LAMINA_OK;
}

static Status read_vector(Reading *reading, const char *path, DistVector *vector) {
    Job *job = reading->job;
    TRY(read_file(reading, path));
    if (listing_exists(&reading->rhs) || listing_exists(&reading->guess))
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%s: this is a matrix with its vectors; name it as the matrix, and they are used", path);
    return listing_to_vector(job, &reading->main, vector);
}

Status io_load_vector(Job *job, const char *path, DistVector *vector) {
    Reading reading = {.job = job, .vector = vector};
    const Status status = read_vector(&reading, path, vector);
    reading_destroy(&reading);
    return status;
}
