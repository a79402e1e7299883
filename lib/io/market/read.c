#include "io/market/amgx.h"
#include "io/market/body.h"
#include "io/market/index_column.h"
#include "io/market/market.h"
#include "io/market/read_header.h"
#include "io/market/triplets.h"
#include "io/read/relist.h"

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
    shape.entries += amgx_diagonal_entries(header);
    const bool in_complex_system = reading->vector != NULL && reading->vector->field != VECTOR_REAL;
    if (header->bare && in_complex_system && shape.columns % 2 == 0)
        return FAIL_AT(((Place){&job->error, path, shape.line}),
                       "in a complex system, these columns may be real vectors or real and imaginary parts; save them "
                       "as a Matrix Market array, whose banner says which");
    TRY(header->may_give_length ? listing_create(job, path, shape, &reading->main)
                                : reading_begin(reading, path, shape));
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

static bool drop_first_rows(const void *count, Entry *entry) {
    entry->row -= *(const int64_t *)count;
    return entry->row >= 0;
}

/* A first value that equals the vector's length is that length if the file has one value too many. */
static Status drop_length(Reading *reading, int64_t values, MarketHeader *header) {
    Shape shape = reading->main.shape;
    shape.rows = shape.entries = reading_length(reading);
    const int64_t surplus = values - shape.rows;
    header->assumed |= surplus > 0 ? ASSUMED_LENGTH : 0;
    return relist(reading->job, &reading->main, shape, (EntryMap){drop_first_rows, &surplus});
}

static void note_assumptions(Reading *reading, const char *path, const MarketHeader *header) {
    const char *field = market_field_name(header);
    if ((header->assumed & ASSUMED_BANNER) != 0)
        reading_assume(reading, "%s: there is no banner, so this is taken as Matrix Market, %s %s", path,
                       header->shape.dense ? "array" : "coordinate", field);
    else if ((header->assumed & ASSUMED_ARRAY) != 0)
        reading_assume(reading,
                       "%s: the banner says coordinate, but there are no indices, so this is taken as a %s array", path,
                       field);
    else if ((header->assumed & ASSUMED_FIELD) != 0)
        reading_assume(reading, "%s: the banner has no field; by the first entry, it is taken as %s", path, field);
    else if ((header->assumed & ASSUMED_LENGTH) != 0)
        reading_assume(reading, "%s: the first number is taken as the count of rows", path);
}

Status market_read(Reading *reading, Input *input) {
    Job *job = reading->job;
    const int64_t length = reading_length(reading);
    MarketHeader header = {0};
    TRY(job_agree(job, job->rank == 0 ? market_read_header(&job->error, &input->stream, length, &header) : LAMINA_OK));
    MPI_Bcast(&header, sizeof header, MPI_BYTE, 0, job->comm);
    keep_needed_column(reading->vector, &header);
    header.transposed = reading->matrix == NULL && length != 1 && header.shape.rows == 1 && header.shape.columns > 1;
    reading->info.format = "Matrix Market";
    reading->info.field = market_field_name(&header);
    reading->info.symmetry = shape_symmetry_name(&header.shape);
    reading->block_size = header.block_size;
    if (header.uncounted && !header.vector)
        return triplets_read(reading, input, &header);
    const Shape *shape = &header.shape;
    if ((header.assumed & ASSUMED_BANNER) != 0)
        reading->triangle = shape->dense || shape->rows != shape->columns ? TRIANGLE_LITERAL : TRIANGLE_DOUBTFUL;
    int64_t items = 0;
    TRY(begin_listings(reading, input->path, &header));
    TRY(market_read_body(reading, input, &header, &items));
    if (header.may_give_length)
        TRY(drop_length(reading, items, &header));
    note_assumptions(reading, input->path, &header);
    index_column_report(job, input->path, &header);
    return LAMINA_OK;
}
