/* Rank 0 reads every part's header for the sizes. Then all ranks read each part in turn, as they would any file. */
#include "io/hypre/hypre.h"

#include "base/integer.h"
#include "base/text.h"
#include "io/hypre/part.h"
#include "io/market/body.h"
#include "io/read/packed.h"

#include <limits.h>
#include <unistd.h>

enum { NUMBER_DIGITS = 5 };

/* What the headers tell together. */
typedef struct IjParts {
    int64_t count;
    IjPart first;
    IjPart whole; /* whose ranges cover all, and which has all entries */
} IjParts;

/* Where the part's number stands in the last name of a path, or NULL. */
static const char *number_in(const char *path) {
    const char *found = NULL;
    for (const char *at = path; *at != '\0'; at++) {
        if (*at == '/')
            found = NULL;
        else if (*at == '.' && strspn(at + 1, "0123456789") == NUMBER_DIGITS &&
                 (at[1 + NUMBER_DIGITS] == '\0' || at[1 + NUMBER_DIGITS] == '.'))
            found = at + 1;
    }
    return found;
}

static void name_part(const char *path, int64_t index, char name[PATH_MAX]) {
    const char *number = number_in(path);
    text_format(name, PATH_MAX, "%.*s%05d%s", (int)(number - path), path, (int)index, number + NUMBER_DIGITS);
}

static bool has_part(const char *path, int64_t index, char name[PATH_MAX]) {
    name_part(path, index, name);
    return access(name, F_OK) == 0;
}

bool hypre_begins(const Stream *stream, int64_t length) {
    PartForm form;
    return part_begins(stream->window, number_in(stream->path) != NULL, length, &form);
}

static Status add_part(Error *error, const char *name, IjParts *parts) {
    Stream stream;
    IjPart part, *whole = &parts->whole;
    Status status = stream_open(error, name, name, &stream);
    if (status == LAMINA_OK)
        status = part_read_header(error, &stream, whole->form, &part);
    stream_close(&stream);
    TRY(status);
    const bool columns_fit =
        whole->form.is_vector ? part.columns.end == whole->columns.end : part.columns.begin == whole->columns.end;
    if (part.rows.begin != whole->rows.end || !columns_fit || part.all_rows != whole->all_rows)
        return FAIL(
            error, LAMINA_BAD_INPUT,
            "%s: this part does not begin where the one before it ends; remove it if it is left from another run",
            name);
    whole->rows.end = part.rows.end;
    whole->columns.end = part.columns.end;
    whole->entries = smaller(whole->entries + part.entries, SIZE_LIMIT);
    whole->is_complex |= part.is_complex;
    parts->count++;
    return LAMINA_OK;
}

static Shape shape_of(const IjPart *part) {
    Shape shape = {.rows = part->rows.end - part->rows.begin,
                   .columns = part->columns.end - part->columns.begin,
                   .entries = part->entries,
                   .dense = part->form.is_vector,
                   .is_complex = part->is_complex};
    if (!part->form.is_binary && (!shape.dense || __builtin_mul_overflow(shape.rows, shape.columns, &shape.entries)))
        shape.entries = SIZE_LIMIT;
    return shape;
}

static Status survey(Error *error, Stream *stream, int64_t length, IjParts *parts) {
    const char *number = number_in(stream->path);
    const bool is_first = number != NULL && strspn(number, "0") == NUMBER_DIGITS;
    PartForm form;
    (void)part_begins(stream->window, number != NULL, length, &form);
    TRY(part_read_header(error, stream, form, &parts->first));
    parts->whole = parts->first;
    parts->count = 1;
    char name[PATH_MAX] = "";
    if (number != NULL && !is_first && parts->first.rows.begin > 1) {
        name_part(stream->path, 0, name);
        return FAIL(error, LAMINA_BAD_INPUT,
                    "%s: this is a later part of hypre's IJ files; name %s, which takes them all", stream->path, name);
    }
    while (is_first && has_part(stream->path, parts->count, name))
        TRY(add_part(error, name, parts));
    const Shape shape = shape_of(&parts->whole);
    const IjPart *first = &parts->first;
    if (form.is_binary &&
        (shape.rows != first->all_rows || shape.columns != first->all_columns || shape.entries != first->all_entries))
        return FAIL(
            error, LAMINA_BAD_INPUT,
            "%s: the header declares %s rows and %s nonzeros, and the parts that were found have %s and %s; put "
            "all parts beside it, under the names that hypre gave them",
            stream->path, text_count(first->all_rows).text, text_count(first->all_entries).text,
            text_count(shape.rows).text, text_count(shape.entries).text);
    return shape_check_sizes((Place){error, stream->path, 0}, &shape);
}

static Status read_text(Reading *reading, Input *input, const IjPart *part, const IjPart *whole, int64_t *entries) {
    const bool is_vector = part->form.is_vector;
    MarketHeader header = {.shape = shape_of(is_vector ? part : whole),
                           .dialect = DIALECT_HYPRE,
                           .field = whole->is_complex ? MARKET_COMPLEX : MARKET_REAL,
                           .bare = is_vector,
                           .declares_rows = is_vector,
                           .uncounted = !is_vector,
                           .first_column = is_vector ? FIRST_COLUMN_HEADED_INDEX : FIRST_COLUMN_VECTOR,
                           .base = is_vector ? part->rows.begin : whole->rows.begin,
                           .column_shift = whole->columns.begin - whole->rows.begin,
                           .first_row = is_vector ? part->rows.begin - whole->rows.begin : 0,
                           .lines = part->lines};
    header.shape.line = part->lines;
    return market_read_body(reading, input, &header, entries);
}

static Status read_binary(Reading *reading, Store *store, const IjPart *part, const IjPart *whole) {
    const char *path = store->input->path;
    const Element index = {ELEMENT_SIGNED, part->index_bytes, false};
    const int64_t index_bytes = part->entries * part->index_bytes, values = part->header_bytes + 2 * index_bytes;
    const int64_t end = values + part->entries * part->value_bytes;
    int64_t bytes = 0;
    TRY(store_reach(store, end + 1, &bytes));
    if (bytes != end)
        return FAIL(&store->job->error, LAMINA_BAD_INPUT,
                    "%s: by its header the file ends at byte %s, and it is %s; copy or write it again", path,
                    text_count(end).text, bytes < end ? "cut short" : "longer");
    const Shape shape = shape_of(part->form.is_vector ? part : whole);
    Packed packed = {.rows = shape.rows,
                     .columns = shape.columns,
                     .values = {store, values, part->entries, {ELEMENT_REAL, part->value_bytes, false}}};
    if (part->form.is_vector) {
        packed.by_columns = part->by_columns;
        packed.first_row = part->rows.begin - whole->rows.begin;
    } else {
        packed.scheme = SCHEME_COO;
        packed.major = (BinaryArray){store, part->header_bytes, part->entries, index};
        packed.minor = (BinaryArray){store, part->header_bytes + index_bytes, part->entries, index};
        packed.base[0] = whole->rows.begin;
        packed.base[1] = whole->columns.begin;
    }
    return packed_list(store->job, path, &packed, &reading->main);
}

static Status read_body(Reading *reading, Input *input, const IjPart *part, const IjPart *whole, int64_t *entries) {
    Store store = {.job = reading->job, .input = input};
    int64_t own = part->entries;
    const Status status =
        part->form.is_binary ? read_binary(reading, &store, part, whole) : read_text(reading, input, part, whole, &own);
    store_destroy(&store);
    *entries += own;
    return status;
}

static Status read_further(Reading *reading, Input *input, const IjPart *whole, int64_t *entries) {
    Job *job = reading->job;
    IjPart part = {0};
    TRY(job_agree(job, job->rank == 0 ? part_read_header(&job->error, &input->stream, whole->form, &part) : LAMINA_OK));
    MPI_Bcast(&part, sizeof part, MPI_BYTE, 0, job->comm);
    if (!range_covers(whole->rows, part.rows) || !range_covers(whole->columns, part.columns))
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%s: the file changed while it was read; run again once it is written", input->path);
    reading->info.source_bytes += input->file_bytes;
    return read_body(reading, input, &part, whole, entries);
}

Status hypre_read(Reading *reading, Input *input) {
    Job *job = reading->job;
    IjParts parts = {0};
    TRY(job_agree(job,
                  job->rank == 0 ? survey(&job->error, &input->stream, reading_length(reading), &parts) : LAMINA_OK));
    MPI_Bcast(&parts, sizeof parts, MPI_BYTE, 0, job->comm);
    char first[PATH_MAX]; /* another rank may know the file by another name */
    text_format(first, sizeof first, "%s", input->path);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, job->comm);
    reading->info.format = parts.whole.form.is_binary ? "hypre IJ binary" : "hypre IJ";
    reading->info.field = parts.whole.is_complex ? "complex" : "real";
    reading->info.symmetry = "general";
    reading->triangle = TRIANGLE_LITERAL;
    TRY(listing_create(job, input->path, shape_of(&parts.whole), &reading->main));
    int64_t entries = 0;
    Status status = read_body(reading, input, &parts.first, &parts.whole, &entries);
    for (int64_t index = 1; index < parts.count && status == LAMINA_OK; index++) {
        char name[PATH_MAX];
        Input further;
        name_part(first, index, name);
        status = input_open(job, name, &further);
        if (status == LAMINA_OK)
            status = read_further(reading, &further, &parts.whole, &entries);
        input_close(&further);
    }
    TRY(status);
    job_log(job, LAMINA_LOG_DETAIL, "%s: parts read: %s", input->path, text_count(parts.count).text);
    reading->main.shape.entries = entries;
    return reading_accept(reading, input->path, reading->main.shape);
}
