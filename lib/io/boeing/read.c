/* Rank 0 parses, and deals what it finds to the ranks in turn. All the row indices come before the first value, so a
 * rank keeps the places that it was dealt until it is dealt their values. */
#include "io/boeing/boeing.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/boeing/header.h"
#include "io/text/values.h"

enum { DEALT_ITEMS = 1 << 14 };

typedef struct Item {
    Entry entry;
    double imaginary;
    int64_t line;
} Item;

/* It grows with what has been read. */
typedef struct Integers {
    int64_t *at;
    int64_t count;
    int64_t capacity;
} Integers;

typedef struct Dealer {
    Job *job;
    FieldReader reader; /* only rank 0 has this, `pointers`, `column` and `sides` */
    Integers pointers;
    int64_t column;
    Sides sides;
    BoeingHeader header;
    const BoeingPart *part;
    const Listing *listing; /* NULL where the part is read only to be checked */
    Integers places;        /* the row and column of each entry dealt to this rank */
    int64_t placed;         /* of those integers */
    Item *items;
} Dealer;

static Status push(Error *error, Integers *integers, int64_t value) {
    int64_t *at = memory_make_room(error, integers->at, integers->count, &integers->capacity, sizeof *at);
    if (at == NULL)
        return LAMINA_UNAVAILABLE;
    integers->at = at;
    integers->at[integers->count++] = value;
    return LAMINA_OK;
}

static Status read_pointers(Dealer *dealer) {
    const Shape *shape = &dealer->part->shape;
    FieldReader *reader = &dealer->reader;
    fortran_begin_run(reader, dealer->header.pointers, "column pointers");
    for (int64_t column = 0, least = 1; column <= shape->columns; column++) {
        Slice field;
        TRY(fortran_take_field(reader, &field));
        const int64_t most = column == 0 ? 1 : shape->entries + 1;
        int64_t pointer = 0;
        if (!word_to_integer(field, &pointer) || pointer < (column == shape->columns ? most : least) || pointer > most)
            return FAIL_AT(reader->place,
                           "column pointer %s is %s, but they must rise from 1 to %s, the nonzeros plus 1; check the "
                           "sizes and the format in the header, and that the file is not 0-based",
                           text_count(column + 1).text, slice_quote(field).text, text_count(shape->entries + 1).text);
        TRY(push(&dealer->job->error, &dealer->pointers, pointer - 1));
        least = pointer;
    }
    if (dealer->pointers.at[shape->columns] != shape->entries)
        return FAIL_AT(reader->place, "the header declares nonzeros and no columns; check its sizes");
    return LAMINA_OK;
}

typedef Status ItemStep(Dealer *dealer, int64_t ordinal, Item *item);

static Status parse_place(Dealer *dealer, int64_t ordinal, Item *item) {
    const Shape *shape = &dealer->part->shape;
    while (dealer->pointers.at[dealer->column + 1] <= ordinal)
        dealer->column++;
    Slice field;
    TRY(fortran_take_field(&dealer->reader, &field));
    *item = (Item){.entry = {.column = dealer->column, .value = 1.0}, .line = dealer->reader.place.line};
    TRY(index_read(dealer->reader.place, (IndexRule){"row", shape->rows, 1, NULL}, field, &item->entry.row));
    return shape_check_side(dealer->reader.place, shape, item->entry, &dealer->sides);
}

static Status parse_value(Dealer *dealer, int64_t ordinal, Item *item) {
    const Shape *shape = &dealer->part->shape;
    *item = (Item){.entry = {ordinal % shape->rows, ordinal / shape->rows, 0.0}};
    TRY(fortran_take_real(&dealer->reader, &item->entry.value));
    if (shape->is_complex)
        TRY(fortran_take_real(&dealer->reader, &item->imaginary));
    item->line = dealer->reader.place.line;
    return LAMINA_OK;
}

static Status keep_entry(Dealer *dealer, int64_t ordinal, Item *item) {
    (void)ordinal;
    Error *error = &dealer->job->error;
    if (dealer->listing == NULL)
        return LAMINA_OK;
    TRY(shape_check_diagonal((Place){error, dealer->listing->path, item->line}, &dealer->part->shape, item->entry,
                             item->imaginary));
    return listing_append(error, dealer->listing, 0, &item->entry, &item->imaginary, 1);
}

static Status keep_place(Dealer *dealer, int64_t ordinal, Item *item) {
    (void)ordinal;
    TRY(push(&dealer->job->error, &dealer->places, item->entry.row));
    return push(&dealer->job->error, &dealer->places, item->entry.column);
}

static Status keep_value(Dealer *dealer, int64_t ordinal, Item *item) {
    item->entry.row = dealer->places.at[dealer->placed++];
    item->entry.column = dealer->places.at[dealer->placed++];
    return keep_entry(dealer, ordinal, item);
}

static Status step_through(Dealer *dealer, ItemStep *step, int64_t first, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        TRY(step(dealer, first + k, &dealer->items[k]));
    return LAMINA_OK;
}

static Status deal(Dealer *dealer, ItemStep *parse, ItemStep *keep) {
    Job *job = dealer->job;
    const int64_t total = dealer->part->shape.entries;
    for (int64_t first = 0; first < total; first += DEALT_ITEMS) {
        const int64_t count = smaller(DEALT_ITEMS, total - first);
        const int bytes = (int)count * (int)sizeof(Item);
        const int keeper = (int)(first / DEALT_ITEMS % job->ranks);
        TRY(job_agree(job, job->rank == 0 ? step_through(dealer, parse, first, count) : LAMINA_OK));
        if (keeper != 0 && job->rank == 0)
            MPI_Send(dealer->items, bytes, MPI_BYTE, keeper, TAG_TEXT, job->comm);
        else if (keeper != 0 && job->rank == keeper)
            MPI_Recv(dealer->items, bytes, MPI_BYTE, 0, TAG_TEXT, job->comm, MPI_STATUS_IGNORE);
        TRY(job_agree(job, job->rank == keeper ? step_through(dealer, keep, first, count) : LAMINA_OK));
    }
    return LAMINA_OK;
}

static Status read_part(Dealer *dealer, int index, const Listing *listing) {
    static const char *const names[BOEING_PARTS] = {"values", "right-hand sides", "guesses", "exact solutions"};
    const BoeingPart *part = dealer->part = &dealer->header.part[index];
    dealer->listing = listing;
    dealer->pointers.count = dealer->column = dealer->places.count = dealer->placed = 0;
    if (!part->shape.dense) {
        TRY(job_agree(dealer->job, dealer->job->rank == 0 ? read_pointers(dealer) : LAMINA_OK));
        fortran_begin_run(&dealer->reader, dealer->header.indices, "row indices");
        TRY(deal(dealer, parse_place, part->has_values ? keep_place : keep_entry));
    }
    fortran_begin_run(&dealer->reader, part->values, names[index]);
    if (part->has_values)
        TRY(deal(dealer, parse_value, part->shape.dense ? keep_entry : keep_value));
    /* The collection has stale numbers after the last index. That count is confirmed by the pointers; this one is not.
     */
    return job_agree(dealer->job, dealer->job->rank == 0 ? fortran_end_run(&dealer->reader) : LAMINA_OK);
}

static Status check_end(FieldReader *reader) {
    for (;;) {
        Slice line;
        TRY(stream_take_line(reader->place.error, reader->stream, ++reader->place.line, &line));
        if (line.begin == NULL)
            return LAMINA_OK;
        if (slice_length(slice_trim(line)) > 0)
            return FAIL_AT(reader->place, "%s follows the last of the %s; correct the header, or remove the rest",
                           slice_quote(slice_trim(line)).text, reader->what);
    }
}

static void describe(const BoeingHeader *header, lamina_matrix_info *info) {
    const BoeingPart *part = &header->part[BOEING_MAIN];
    info->format = header->rutherford ? "Rutherford-Boeing" : "Harwell-Boeing";
    info->field = part->shape.is_complex ? "complex"
                  : !part->has_values    ? "pattern"
                  : header->integer      ? "integer"
                                         : "real";
    info->symmetry = shape_symmetry_name(&part->shape);
}

static Status read_parts(Dealer *dealer, Reading *reading, const char *path) {
    Job *job = dealer->job;
    BoeingHeader *header = &dealer->header;
    TRY(job_agree(job, job->rank == 0 ? boeing_read_header(&dealer->reader, header) : LAMINA_OK));
    MPI_Bcast(header, sizeof *header, MPI_BYTE, 0, job->comm);
    describe(header, &reading->info);
    TRY(reading_begin(reading, path, header->part[BOEING_MAIN].shape));
    TRY(job_agree(job, ALLOCATE(&job->error, dealer->items, DEALT_ITEMS)));
    Listing *const listings[BOEING_PARTS] = {&reading->main, &reading->rhs, &reading->guess, NULL};
    for (int index = 0; index < BOEING_PARTS; index++) {
        if (!header->part[index].present)
            continue;
        if (index != BOEING_MAIN && listings[index] != NULL)
            TRY(listing_create(job, path, header->part[index].shape, listings[index]));
        TRY(read_part(dealer, index, listings[index]));
    }
    return job_agree(job, job->rank == 0 ? check_end(&dealer->reader) : LAMINA_OK);
}

Status boeing_read(Reading *reading, Input *input) {
    Job *job = reading->job;
    Dealer dealer = {.job = job, .reader = {.place = {&job->error, input->path, 0}, .stream = &input->stream}};
    const Status status = read_parts(&dealer, reading, input->path);
    free(dealer.pointers.at);
    free(dealer.places.at);
    free(dealer.items);
    return status;
}
