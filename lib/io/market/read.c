#include "io/market/body.h"
#include "io/market/index_column.h"
#include "io/market/market.h"
#include "io/market/read_header.h"

static Status begin_appended(Job *job, const char *path, const MarketHeader *header, int64_t length, Listing *listing) {
    const Shape shape = {.rows = length, .columns = 1, .entries = length, .is_complex = header->shape.is_complex};
    return listing_create(job, path, shape, listing);
}

static Status begin_listings(Reading *reading, const char *path, const MarketHeader *header) {
    Job *job = reading->job;
    Shape shape = header->shape;
    if (header->transposed) {
        shape.rows = header->shape.columns;
        shape.columns = 1;
    }
    const bool in_complex_system = reading->vector != NULL && reading->vector->field != VECTOR_REAL;
    if (header->bare && in_complex_system && shape.columns % 2 == 0)
        return FAIL_AT(((Place){&job->error, path, shape.line}),
                       "in a complex system, these columns may be real vectors or real and imaginary parts; save them "
                       "as a Matrix Market array, whose banner says which");
    TRY(reading_begin(reading, path, shape));
    if (header->has_rhs)
        TRY(begin_appended(job, path, header, shape.rows, &reading->rhs));
    return header->has_guess ? begin_appended(job, path, header, shape.columns, &reading->guess) : LAMINA_OK;
}

/* A vector that has its shape already, as a guess has b's, settles what a column without a heading is. */
static void keep_needed_column(const DistVector *vector, MarketHeader *header) {
    Shape *shape = &header->shape;
    if (header->first_column != FIRST_COLUMN_ASSUMED_INDEX || vector == NULL || vector->values == NULL ||
        vector->columns != shape->columns + 1)
        return;
    header->first_column = FIRST_COLUMN_COUNTING_VECTOR;
    shape->columns++;
    shape->entries += shape->rows;
}

Status market_read(Reading *reading, Input *input) {
    Job *job = reading->job;
    const int64_t length = reading->vector != NULL ? vector_length(reading->vector) : -1;
    MarketHeader header = {0};
    TRY(job_agree(job, job->rank == 0 ? market_read_header(&job->error, &input->stream, length, &header) : LAMINA_OK));
    MPI_Bcast(&header, sizeof header, MPI_BYTE, 0, job->comm);
    keep_needed_column(reading->vector, &header);
    header.transposed = reading->matrix == NULL && length != 1 && header.shape.rows == 1 && header.shape.columns > 1;
    reading->info.format = "Matrix Market";
    reading->info.field = market_field_name(&header);
    reading->info.symmetry = shape_symmetry_name(&header.shape);
    TRY(begin_listings(reading, input->path, &header));
    TRY(market_read_body(reading, input, &header));
    index_column_report(job, input->path, &header);
    return LAMINA_OK;
}
