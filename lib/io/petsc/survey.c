/* The file does not say how wide its values are, so it is walked once for each width. The right walk meets the header
 * of the next object, or the end, just where the values stop. */
#include "io/petsc/survey.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/petsc/format.h"
#include "io/petsc/petsc.h"
#include "io/petsc/width.h"
#include "io/read/array.h"

enum { SAMPLE_WORDS = 4096, MOST_FURTHER = 1024 };

static const char further_role[] = "a further vector";

static const char *class_name(int64_t id) {
    static const struct {
        int64_t id;
        const char *name;
    } classes[] = {{1211213, "array of reals"},
                   {VEC_CLASS, "Vec"},
                   {MAT_CLASS, "Mat"},
                   {1211218, "IS"},
                   {1211219, "Bag"},
                   {1211221, "DM"},
                   {1211222, "PC"},
                   {1211223, "KSP"},
                   {1211224, "SNES"},
                   {1211225, "TS"}};
    for (size_t k = 0; k < COUNT_OF(classes); k++)
        if (classes[k].id == id)
            return classes[k].name;
    return NULL;
}

/* The width of the class id that `bytes` begin with, or 0. */
static int index_width(const char *bytes, int64_t count) {
    for (int width = 4; width <= 8 && width <= count; width *= 2)
        if (class_name(petsc_get_integer(bytes, 0, width)) != NULL)
            return width;
    return 0;
}

bool petsc_is_binary(Slice start) {
    return index_width(start.begin, slice_length(start)) != 0;
}

typedef struct Walk {
    int value_bytes;
    bool is_complex;
    int64_t entries; /* of the first matrix, where its header's count overflowed; else 0 */
    Survey survey;
    int further; /* vectors that are passed over */
    PetscObject last;
    int64_t end;   /* of the last object */
    int landmarks; /* class ids met just after values */
    bool fits;
    Error fault; /* why it does not */
} Walk;

/* The start of what follows the objects so far. */
typedef struct Ahead {
    char bytes[8 * MAT_HEADER_WORDS];
    int64_t count; /* negative past the end */
} Ahead;

static Status read_sizes(Place place, const Ahead *ahead, const Walk *walk, PetscObject *object) {
    const int width = object->index_bytes;
    if (ahead->count < (int64_t)width * (object->is_vec ? VEC_HEADER_WORDS : MAT_HEADER_WORDS))
        return FAIL_AT(place, "the file is cut short in the header of %s; copy or write it again", object->role);
    const int64_t rows = petsc_get_integer(ahead->bytes, 1, width);
    const int64_t columns = object->is_vec ? 1 : petsc_get_integer(ahead->bytes, 2, width);
    const int64_t declared = object->is_vec ? DENSE_MARK : petsc_get_integer(ahead->bytes, 3, width);
    const int64_t entries = walk->end == 0 && walk->entries > 0 ? walk->entries : declared;
    const bool dense = entries == DENSE_MARK;
    if (rows < 0 || columns < 0 || entries < DENSE_MARK)
        return FAIL_AT(place, "the header of %s gives a negative size; the file is damaged, so write it again",
                       object->role);
    if (larger(larger(rows, columns), entries) > COUNT_LIMIT || (dense && rows > 0 && columns > COUNT_LIMIT / rows))
        return FAIL_AT(place,
                       "the header of %s gives a size past the limit of 2^56; the file is damaged, so write it again",
                       object->role);
    object->shape = (Shape){.rows = rows,
                            .columns = columns,
                            .entries = dense ? rows * columns : entries,
                            .dense = dense,
                            .is_complex = walk->is_complex};
    return LAMINA_OK;
}

static const char *next_role(const Walk *walk, bool is_vec) {
    static const char *const roles[MOST_OBJECTS] = {"the matrix", "the right-hand side", "the guess"};
    if (walk->further > 0 || walk->survey.count == MOST_OBJECTS)
        return further_role;
    return walk->survey.count == 0 && is_vec ? "the vector" : roles[walk->survey.count];
}

static Status add_object(Place place, const Ahead *ahead, Walk *walk) {
    Survey *survey = &walk->survey;
    const int width = index_width(ahead->bytes, ahead->count);
    if (width == 0)
        return FAIL_AT(place,
                       "%s ends at byte %s, and what follows is no PETSc object; the file is damaged or cut short, so "
                       "copy or write it again",
                       walk->last.role, text_count(walk->end).text);
    walk->landmarks += walk->last.shape.entries > 0;
    const int64_t id = petsc_get_integer(ahead->bytes, 0, width);
    if (id != MAT_CLASS && id != VEC_CLASS)
        return FAIL_AT(place, "the file holds a PETSc %s, and only Mat and Vec are read; save them by themselves",
                       class_name(id));
    PetscObject object = {.role = next_role(walk, id == VEC_CLASS),
                          .is_vec = id == VEC_CLASS,
                          .index_bytes = width,
                          .value_bytes = walk->value_bytes};
    TRY(read_sizes(place, ahead, walk, &object));
    if (survey->count > 0 && (survey->object[0].is_vec || !object.shape.dense || walk->further == MOST_FURTHER))
        return FAIL_AT(place,
                       "another %s begins at byte %s, and a file may hold one vector, or one matrix and its vectors; "
                       "save it by itself",
                       class_name(id), text_count(walk->end).text);
    object.lengths = walk->end + (int64_t)width * (object.is_vec ? VEC_HEADER_WORDS : MAT_HEADER_WORDS);
    object.columns = object.lengths + (object.shape.dense ? 0 : width * object.shape.rows);
    object.values = object.columns + (object.shape.dense ? 0 : width * object.shape.entries);
    walk->end = object.values + walk->value_bytes * object.shape.entries;
    if (survey->count == 2 && object.shape.rows != survey->object[0].shape.columns)
        object.role = further_role;
    if (object.role == further_role)
        walk->further++;
    else
        survey->object[survey->count++] = object;
    walk->last = object;
    return LAMINA_OK;
}

static Status look_at(Store *store, int64_t offset, Ahead *ahead) {
    int64_t reached = 0;
    TRY(store_reach(store, offset + (int64_t)sizeof ahead->bytes, &reached));
    ahead->count = reached - offset;
    return ahead->count > 0 ? store_read(store, offset, ahead->count, ahead->bytes) : LAMINA_OK;
}

/* PETSc's own sample files end in Vecs that spell out labels, and those are real even in a complex file. */
static Status allow_real_labels(Store *store, Walk *walk) {
    const int64_t end = walk->last.values + walk->value_bytes / 2 * walk->last.shape.entries;
    Ahead ahead;
    TRY(look_at(store, end, &ahead));
    if (ahead.count == 0 || index_width(ahead.bytes, ahead.count) != 0)
        walk->end = end;
    return LAMINA_OK;
}

/* Fails only if the input cannot be read. */
static Status take_walk(Store *store, Walk *walk) {
    const Place place = {&walk->fault, store->input->path, 0};
    for (;;) {
        Ahead ahead;
        TRY(look_at(store, walk->end, &ahead));
        if (ahead.count < 0)
            place_complain(place,
                           "the file has %s bytes, and %s would end at byte %s; it is cut short, or its header is "
                           "wrong",
                           text_count(walk->end + ahead.count).text, walk->last.role, text_count(walk->end).text);
        walk->fits = ahead.count == 0;
        if (ahead.count <= 0 || add_object(place, &ahead, walk) != LAMINA_OK)
            return LAMINA_OK;
        if (walk->further > 0 && walk->is_complex)
            TRY(allow_real_labels(store, walk));
    }
}

static Status doubt_singles(Store *store, Walk *walk) {
    if (!walk->fits || walk->landmarks > 0)
        return LAMINA_OK;
    char sample[SAMPLE_WORDS * SINGLE_BYTES];
    const int64_t words = smaller(walk->last.shape.entries, SAMPLE_WORDS);
    TRY(store_read(store, walk->last.values, words * SINGLE_BYTES, sample));
    walk->fits = width_resembles_singles(sample, words);
    return LAMINA_OK;
}

enum { STRETCHES = 8, STRETCH_VALUES = 128 };

typedef struct ValueSample {
    char bytes[MOST_OBJECTS * STRETCHES * STRETCH_VALUES * COMPLEX_BYTES];
    int64_t values;
} ValueSample;

/* Each object gives stretches from end to end. */
static Status take_sample(Store *store, const Survey *survey, ValueSample *sample) {
    const int width = survey->object[0].value_bytes;
    sample->values = 0;
    for (const PetscObject *object = survey->object; object < survey->object + survey->count; object++) {
        for (int stretch = 0; stretch < STRETCHES; stretch++) {
            const int64_t first = share_begin(object->shape.entries, stretch, STRETCHES);
            const int64_t end = share_begin(object->shape.entries, stretch + 1, STRETCHES);
            const int64_t count = smaller(end - first, STRETCH_VALUES);
            if (count > 0)
                TRY(store_read(store, object->values + first * width, count * width,
                               sample->bytes + sample->values * width));
            sample->values += count;
        }
    }
    return LAMINA_OK;
}

static Status read_as_quadruples(const Store *store, Survey *survey) {
    for (int k = 0; k < survey->count; k++)
        survey->object[k].shape.is_complex = false;
    job_log(store->job, LAMINA_LOG_WARNING,
            "%s: read as real numbers of quadruple precision, by the bits of its values", store->input->path);
    return LAMINA_OK;
}

/* A complex number is as wide as a real one of twice the precision, so only the values can tell. */
static Status doubt_field(Store *store, Survey *survey) {
    enum { ODDS_TO_WARN = 10, ODDS_TO_REFUSE = 15 };
    ValueSample sample;
    TRY(take_sample(store, survey, &sample));
    if (survey->object[0].value_bytes == COMPLEX_BYTES)
        return width_resembles_quadruples(sample.bytes, sample.values) ? read_as_quadruples(store, survey) : LAMINA_OK;
    const int64_t odds = width_odds_of_complex_singles(sample.bytes, sample.values);
    if (odds >= ODDS_TO_REFUSE)
        return FAIL(&store->job->error, LAMINA_BAD_INPUT,
                    "%s: the values are complex numbers of single precision, by their bits, but nothing else shows it; "
                    "save them in double precision, or as Matrix Market",
                    store->input->path);
    if (odds >= ODDS_TO_WARN)
        job_log(store->job, LAMINA_LOG_WARNING,
                "%s: read as real doubles, but the values look like complex floats; if they are, save them in double "
                "precision",
                store->input->path);
    return LAMINA_OK;
}

/* Complex floats come last, so they win only by their labels. */
static Status find_best_walk(Store *store, int64_t entries, Walk *best) {
    static const struct {
        int bytes;
        bool is_complex;
    } scalars[] = {{DOUBLE_BYTES, false}, {COMPLEX_BYTES, true}, {SINGLE_BYTES, false}, {DOUBLE_BYTES, true}};
    for (size_t k = 0; k < COUNT_OF(scalars); k++) {
        Walk walk = {scalars[k].bytes, scalars[k].is_complex, entries, .last.role = "the start of the file"};
        TRY(take_walk(store, &walk));
        if (walk.value_bytes == SINGLE_BYTES)
            TRY(doubt_singles(store, &walk));
        if (k == 0 || 2 * walk.landmarks + walk.fits > 2 * best->landmarks + best->fits)
            *best = walk;
    }
    return LAMINA_OK;
}

static Status sum_lengths(const BinaryArray *lengths, int64_t *sum) {
    Job *job = lengths->store->job;
    const int64_t first = share_begin(lengths->count, job->rank, job->ranks);
    const int64_t count = share_begin(lengths->count, job->rank + 1, job->ranks) - first;
    int64_t *length = NULL, own = 0;
    Status status = job_agree(job, ALLOCATE(&job->error, length, count));
    if (status == LAMINA_OK)
        status = array_read_integers(lengths, first, count, length);
    for (int64_t k = 0; k < count && status == LAMINA_OK; k++)
        own += length[k];
    free(length);
    *sum = job_sum(job, own);
    return status;
}

/* With 32-bit integers, PETSc writes a count that is too large as the largest, or in older versions as its low bits.
 * Gives the true count where the row lengths bear that out, and else 0. */
static Status recover_count(Store *store, int64_t *entries) {
    enum { WIDTH = 4, HEADER_BYTES = WIDTH * MAT_HEADER_WORDS };
    Ahead ahead;
    *entries = 0;
    TRY(look_at(store, 0, &ahead));
    if (ahead.count < HEADER_BYTES || petsc_get_integer(ahead.bytes, 0, WIDTH) != MAT_CLASS)
        return LAMINA_OK;
    const int64_t rows = larger(petsc_get_integer(ahead.bytes, 1, WIDTH), 0);
    const int64_t declared = petsc_get_integer(ahead.bytes, 3, WIDTH);
    int64_t reached = 0, sum = 0;
    TRY(store_reach(store, HEADER_BYTES + WIDTH * rows, &reached));
    if (reached == HEADER_BYTES + WIDTH * rows)
        TRY(sum_lengths(&(BinaryArray){store, HEADER_BYTES, rows, {ELEMENT_SIGNED, WIDTH, true}}, &sum));
    if (sum > 0 && (declared == INT32_MAX || (sum > INT32_MAX && (uint32_t)sum == (uint32_t)declared)))
        *entries = sum;
    return LAMINA_OK;
}

Status petsc_survey(Store *store, Survey *survey) {
    Walk best;
    int64_t entries = 0;
    TRY(find_best_walk(store, 0, &best));
    if (!best.fits)
        TRY(recover_count(store, &entries));
    if (entries > 0)
        TRY(find_best_walk(store, entries, &best));
    if (entries > 0 && best.fits)
        job_log(store->job, LAMINA_LOG_WARNING,
                "%s: the header's count of nonzeros overflowed; the row lengths give %s", store->input->path,
                text_count(entries).text);
    if (!best.fits) {
        store->job->error = best.fault;
        return LAMINA_BAD_INPUT;
    }
    if (best.value_bytes == SINGLE_BYTES && best.landmarks == 0)
        job_log(store->job, LAMINA_LOG_WARNING,
                "%s: read as single precision, by its length and its values; if it held doubles, it is cut short",
                store->input->path);
    if (best.further > 0)
        job_log(store->job, LAMINA_LOG_DETAIL, "%s: vectors passed over at the end of the file: %d", store->input->path,
                best.further);
    *survey = best.survey;
    return best.value_bytes == (best.is_complex ? COMPLEX_BYTES : DOUBLE_BYTES) ? doubt_field(store, survey)
                                                                                : LAMINA_OK;
}
