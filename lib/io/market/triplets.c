#include "io/market/triplets.h"

#include "base/integer.h"
#include "base/text.h"
#include "io/market/body.h"
#include "io/read/relist.h"

static bool count_from_zero(const void *base, Entry *entry) {
    entry->row -= *(const int64_t *)base;
    entry->column -= *(const int64_t *)base;
    return true;
}

/* A first line of three whole numbers is a size line if it counts the rest and bounds their indices, or bounds them and
 * has spconvert's 0. Where it does only one of the two, the file may be a damaged one with a size line. */
static Status settle_leading(Place place, const Leading *leading, const Extents *rest, int64_t entries,
                             bool *is_sizes) {
    const int64_t base = rest->least > 0;
    const bool bounds = rest->last_row - base < leading->row && rest->last_column - base < leading->column;
    const bool counts = leading->value == entries;
    *is_sizes = bounds && (counts || leading->value == 0);
    if (*is_sizes || !leading->is_integer || leading->row < 2 || leading->column < 2 || (!bounds && !counts))
        return LAMINA_OK;
    if (bounds)
        return FAIL_AT(place,
                       "if this is a size line, it declares %s entries and the file has %s, so that it is cut short or "
                       "that line is wrong; if it is an entry, write its value with a decimal point",
                       text_count(leading->value).text, text_count(entries).text);
    return FAIL_AT(
        place,
        "if this is a size line, the entries reach past it, to row %s and column %s; if it is an entry, write "
        "its value with a decimal point",
        text_count(rest->last_row).text, text_count(rest->last_column).text);
}

static Status size_triplets(Reading *reading, const Leading *leading) {
    Job *job = reading->job;
    Listing *listing = &reading->main;
    Shape shape = listing->shape;
    const Extents rest = relist_survey(job, listing);
    bool is_sized = false;
    if (leading->line > 0)
        TRY(settle_leading((Place){&job->error, listing->path, leading->line}, leading, &rest, shape.entries,
                           &is_sized));
    const bool is_entry = leading->line > 0 && !is_sized;
    const int64_t base = rest.least > 0 && !(is_entry && smaller(leading->row, leading->column) == 0);
    shape.rows = is_sized ? leading->row : larger(rest.last_row, is_entry ? leading->row : 0) + 1 - base;
    shape.columns = is_sized ? leading->column : larger(rest.last_column, is_entry ? leading->column : 0) + 1 - base;
    shape.entries += is_entry;
    TRY(relist(job, listing, shape, (EntryMap){count_from_zero, &base}));
    const Entry first = {leading->row - base, leading->column - base, (double)leading->value};
    TRY(job_agree(job, listing_append(&job->error, listing, 0, &first, NULL, is_entry && job->rank == 0)));
    reading->info.format = is_sized ? "Matrix Market" : "triplets";
    reading->triangle = is_sized && shape.rows != shape.columns ? TRIANGLE_LITERAL : TRIANGLE_DOUBTFUL;
    reading_assume(reading, "%s: there is no banner, so %s ROW COLUMN %s, with indices from %d", listing->path,
                   is_sized ? "the first line is taken as the sizes and the rest as" : "the lines are taken as",
                   shape.is_complex ? "REAL IMAGINARY" : "VALUE", (int)base);
    return LAMINA_OK;
}

static Status number_labels(Reading *reading) {
    TRY(labels_number(reading->job, &reading->main, &reading->labels));
    reading->info.format = "Abaqus";
    reading->triangle = TRIANGLE_SYMMETRIC;
    reading_assume(
        reading, "%s: the lines are taken as NODE, DOF, NODE, DOF, VALUE; the unknowns ascend by node and then by dof",
        reading->main.path);
    return LAMINA_OK;
}

Status triplets_read(Reading *reading, Input *input, const MarketHeader *header) {
    int64_t entries = 0;
    TRY(listing_create(reading->job, input->path, header->shape, &reading->main));
    TRY(market_read_body(reading, input, header, &entries));
    reading->main.shape.entries = entries;
    TRY(header->labelled ? number_labels(reading) : size_triplets(reading, &header->leading));
    return reading_accept(reading, input->path, reading->main.shape);
}
