/* Each rank takes a run of the values, and fetches it in rounds that bound the copies. */
#include "io/read/packed.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/real.h"
#include "base/text.h"

#include <math.h>

enum { ROUND_VALUES = 1 << 20 };

#define DAMAGED "; the file is damaged, so write it again"

typedef struct Lister {
    Job *job;
    const char *path;
    const Packed *packed;
    const Listing *listing;
    int64_t block[2];
    int64_t area;
    int64_t first;  /* the major index of table[0] */
    int64_t count;  /* of major indices */
    int64_t *table; /* this rank's pointers, or all offsets */
    IndexRange own; /* values */
    Excerpt values, imaginary, major, minor;
} Lister;

/* What one thread has in hand. */
typedef struct Hand {
    Status status;
    Error error;
    Entry entry[ARRAY_BATCH];
    double imaginary[ARRAY_BATCH];
    double real[2 * ARRAY_BATCH];
    int64_t major[ARRAY_BATCH];
    int64_t minor[ARRAY_BATCH];
} Hand;

Shape packed_shape(const Packed *packed) {
    return (Shape){.rows = packed->rows,
                   .columns = packed->columns,
                   .entries = packed->values.count,
                   .dense = packed->scheme == SCHEME_DENSE || packed->scheme == SCHEME_DIAGONALS,
                   .is_complex = packed->values.element.kind == ELEMENT_COMPLEX || packed->imaginary.store != NULL};
}

/* An index that would overflow becomes one that is out of range. */
static int64_t tame(int64_t index) {
    return clamp(index, -2 * SIZE_LIMIT, 2 * SIZE_LIMIT);
}

static Status place_compressed(const Lister *lister, int64_t first, int64_t count, Hand *hand) {
    const int64_t area = lister->area, start = first / area, *pointer = lister->table;
    const int64_t blocks =
        lister->packed->by_columns ? lister->packed->rows : lister->packed->columns / lister->block[1];
    TRY(excerpt_integers(&hand->error, &lister->minor, start, (first + count - 1) / area + 1 - start, hand->minor));
    int64_t line = 0;
    for (int64_t rest = lister->count; rest > 1; rest -= rest / 2)
        line += pointer[line + rest / 2] <= start ? rest / 2 : 0;
    int64_t at = start, down = first % area / lister->block[1], across = first % lister->block[1];
    for (int64_t k = 0; k < count; k++) {
        while (pointer[line + 1] <= at)
            line++;
        hand->entry[k] = (Entry){(lister->first + line) * lister->block[0] + down,
                                 clamp(hand->minor[at - start], -1, blocks) * lister->block[1] + across, 0};
        across = across + 1 < lister->block[1] ? across + 1 : 0;
        down = across > 0 ? down : down + 1 < lister->block[0] ? down + 1 : 0;
        at += across == 0 && down == 0;
    }
    return LAMINA_OK;
}

/* Sets each entry's row and column to its major and minor index. */
static Status place_values(const Lister *lister, int64_t first, int64_t count, Hand *hand) {
    const Packed *packed = lister->packed;
    if (packed->scheme == SCHEME_COMPRESSED)
        return place_compressed(lister, first, count, hand);
    if (packed->scheme == SCHEME_COO) {
        TRY(excerpt_integers(&hand->error, &lister->major, first, count, hand->major));
        TRY(excerpt_integers(&hand->error, &lister->minor, first, count, hand->minor));
        for (int64_t k = 0; k < count; k++)
            hand->entry[k] = (Entry){tame(hand->major[k]) - packed->base[0], tame(hand->minor[k]) - packed->base[1], 0};
        return LAMINA_OK;
    }
    const bool is_dense = packed->scheme == SCHEME_DENSE;
    const int64_t length = !is_dense            ? packed->values.count / packed->major.count
                           : packed->by_columns ? packed->rows
                                                : packed->columns;
    for (int64_t k = 0; k < count; k++) {
        const int64_t line = packed->interleaved ? (first + k) % packed->major.count : (first + k) / length;
        const int64_t at = packed->interleaved ? (first + k) / packed->major.count : (first + k) % length;
        hand->entry[k] = (Entry){is_dense ? line : at - tame(lister->table[line]), at, 0};
    }
    return LAMINA_OK;
}

static Status read_values(const Lister *lister, int64_t first, int64_t count, Hand *hand) {
    const bool in_pairs = lister->values.element.kind == ELEMENT_COMPLEX;
    TRY(excerpt_reals(&hand->error, &lister->values, first, count, hand->real));
    for (int64_t k = 0; k < count; k++) {
        hand->entry[k].value = hand->real[in_pairs ? 2 * k : k];
        hand->imaginary[k] = in_pairs ? hand->real[2 * k + 1] : 0;
    }
    if (lister->packed->imaginary.store == NULL)
        return LAMINA_OK;
    return excerpt_reals(&hand->error, &lister->imaginary, first, count, hand->imaginary);
}

static Status list_batch(const Lister *lister, int list, int64_t first, int64_t count, Hand *hand) {
    const Packed *packed = lister->packed;
    const Place place = {&hand->error, lister->path, 0};
    const Shape shape = packed_shape(packed);
    const bool transposes = shape.rows == 1 && lister->listing->shape.columns < shape.columns;
    TRY(place_values(lister, first, count, hand));
    TRY(read_values(lister, first, count, hand));
    int64_t kept = 0;
    for (int64_t k = 0; k < count; k++) {
        Entry entry = packed->by_columns ? entry_image(hand->entry[k], 1) : hand->entry[k];
        const bool is_inside =
            entry.row >= 0 && entry.row < shape.rows && entry.column >= 0 && entry.column < shape.columns;
        /* Diagonals are padded. As in a Matrix Market array, a zero is no entry, unless it is negative. */
        if (shape.dense && (!is_inside || (bits_of(entry.value) | bits_of(hand->imaginary[k])) == 0))
            continue;
        if (!is_inside)
            return FAIL_AT(place, "value %s (from 0) has an index outside the matrix of %s by %s" DAMAGED,
                           text_count(first + k).text, text_count(shape.rows).text, text_count(shape.columns).text);
        entry.row += packed->first_row;
        if (!isfinite(entry.value) || !isfinite(hand->imaginary[k]))
            return FAIL_AT(place, "row %s, column %s (from 0) holds NaN or infinity; check the program that wrote it",
                           text_count(entry.row).text, text_count(entry.column).text);
        hand->imaginary[kept] = hand->imaginary[k];
        hand->entry[kept++] = transposes ? entry_image(entry, 1) : entry;
    }
    return listing_append(&hand->error, lister->listing, list, hand->entry, hand->imaginary, kept);
}

static Status fetch(Lister *lister, int64_t first, int64_t count) {
    const Packed *packed = lister->packed;
    const int64_t start = first / lister->area;
    TRY(array_fetch(&packed->values, first, count, &lister->values));
    TRY(array_fetch(&packed->imaginary, first, count, &lister->imaginary));
    TRY(array_fetch(&packed->minor, start, divide_up(first + count, lister->area) - start, &lister->minor));
    return packed->scheme == SCHEME_COO ? array_fetch(&packed->major, first, count, &lister->major) : LAMINA_OK;
}

static void release(Lister *lister) {
    Excerpt *const excerpts[] = {&lister->values, &lister->imaginary, &lister->major, &lister->minor};
    for (size_t k = 0; k < COUNT_OF(excerpts); k++) {
        free(excerpts[k]->range.copy);
        excerpts[k]->range.copy = NULL;
    }
}

/* Returns the first hand that has failed, or NULL. */
static const Hand *list_round(const Lister *lister, int64_t first, int64_t count, Hand *hands) {
    const int threads = lister->job->threads;
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++) {
        Hand *hand = &hands[thread];
        const int64_t end = first + share_begin(count, thread + 1, threads);
        hand->status = LAMINA_OK;
        for (int64_t at = first + share_begin(count, thread, threads); at < end && hand->status == LAMINA_OK;
             at += ARRAY_BATCH)
            hand->status = list_batch(lister, thread, at, smaller(ARRAY_BATCH, end - at), hand);
    }
    for (const Hand *hand = hands; hand < hands + threads; hand++)
        if (hand->status != LAMINA_OK)
            return hand;
    return NULL;
}

/* A rank that has met a fault goes on serving the others, whose faults may be earlier. */
static Status list_rounds(Lister *lister, Hand *hands) {
    Job *job = lister->job;
    const int64_t most = job_max(job, job->threads) * ROUND_VALUES;
    const int64_t rounds = job_max(job, divide_up(lister->own.end - lister->own.begin, most));
    const Hand *failed = NULL;
    for (int64_t round = 0; round < rounds; round++) {
        const int64_t first = smaller(lister->own.begin + round * most, lister->own.end);
        const int64_t count = smaller(most, lister->own.end - first);
        const Status status = fetch(lister, first, count);
        if (status == LAMINA_OK && failed == NULL)
            failed = list_round(lister, first, count, hands);
        release(lister);
        TRY(status);
    }
    if (failed != NULL)
        job->error = failed->error;
    return job_agree(job, failed != NULL ? failed->status : LAMINA_OK);
}

static int64_t major_count(const Lister *lister) {
    return lister->packed->by_columns ? lister->packed->columns : lister->packed->rows / lister->block[0];
}

static bool sizes_agree(const Lister *lister) {
    const Packed *packed = lister->packed;
    const int64_t values = packed->values.count;
    int64_t cells = 0;
    if (packed->imaginary.store != NULL && packed->imaginary.count != values)
        return false;
    if (packed->scheme == SCHEME_DENSE)
        return !__builtin_mul_overflow(packed->rows, packed->columns, &cells) && cells == values;
    if (packed->major.element.kind == ELEMENT_COMPLEX || packed->minor.element.kind == ELEMENT_COMPLEX)
        return false;
    if (packed->scheme == SCHEME_COO)
        return packed->major.count == values && packed->minor.count == values;
    if (packed->scheme == SCHEME_DIAGONALS)
        return element_is_integer(packed->major.element) &&
               (packed->major.count > 0 ? values % packed->major.count == 0 : values == 0);
    return packed->rows % lister->block[0] == 0 && packed->columns % lister->block[1] == 0 &&
           packed->major.count == major_count(lister) + 1;
}

static Status read_table(Lister *lister, int64_t count) {
    Job *job = lister->job;
    TRY(job_agree(job, ALLOCATE(&job->error, lister->table, count)));
    return array_read_integers(&lister->packed->major, lister->first, count, lister->table);
}

static Status share_by_pointers(Lister *lister) {
    Job *job = lister->job;
    const Packed *packed = lister->packed;
    lister->first = share_begin(major_count(lister), job->rank, job->ranks);
    lister->count = share_begin(major_count(lister), job->rank + 1, job->ranks) - lister->first;
    TRY(read_table(lister, lister->count + 1));
    const int64_t *pointer = lister->table;
    bool ascend = (lister->first > 0 || pointer[0] == 0) &&
                  pointer[lister->count] <= smaller(packed->minor.count, packed->values.count / lister->area);
    for (int64_t k = 0; k < lister->count; k++)
        ascend &= pointer[k] <= pointer[k + 1];
    if (job_max(job, !ascend))
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%s: the %s pointers do not ascend from 0 to the count of values" DAMAGED, lister->path,
                    packed->by_columns ? "column" : "row");
    lister->own = (IndexRange){pointer[0] * lister->area, pointer[lister->count] * lister->area};
    return LAMINA_OK;
}

static Status share_values(Lister *lister, Listing *listing) {
    Job *job = lister->job;
    const Packed *packed = lister->packed;
    if (__builtin_mul_overflow(lister->block[0], lister->block[1], &lister->area) || !sizes_agree(lister))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "%s: the arrays do not make up a matrix of %s by %s" DAMAGED,
                    lister->path, text_count(packed->rows).text, text_count(packed->columns).text);
    if (packed->scheme == SCHEME_COMPRESSED) {
        TRY(share_by_pointers(lister));
        listing->shape.entries =
            job_sum(job, lister->own.end - lister->own.begin); /* the arrays may have room to spare */
        return LAMINA_OK;
    }
    lister->own = (IndexRange){share_begin(packed->values.count, job->rank, job->ranks),
                               share_begin(packed->values.count, job->rank + 1, job->ranks)};
    return packed->scheme == SCHEME_DIAGONALS ? read_table(lister, packed->major.count) : LAMINA_OK;
}

Status packed_list(Job *job, const char *path, const Packed *packed, Listing *listing) {
    Lister lister = {.job = job,
                     .path = path,
                     .packed = packed,
                     .listing = listing,
                     .block = {larger(packed->block[0], 1), larger(packed->block[1], 1)}};
    Hand *hands = NULL;
    Status status = share_values(&lister, listing);
    if (status == LAMINA_OK)
        status = job_agree(job, ALLOCATE(&job->error, hands, job->threads));
    if (status == LAMINA_OK)
        status = list_rounds(&lister, hands);
    free(hands);
    free(lister.table);
    return status;
}
