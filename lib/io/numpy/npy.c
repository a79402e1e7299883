#include "io/numpy/npy.h"

#include "base/integer.h"
#include "base/text.h"
#include "io/text/values.h"

enum { HEADER_BYTES = 4096, VERSION_AT = 6, LENGTH_AT = 8 };

/* What follows a key and its colon. It is empty if there is no such key. */
static Slice value_of(Slice header, const char *key) {
    const char *found = memmem(header.begin, (size_t)slice_length(header), key, strlen(key));
    const char *colon = found != NULL ? memchr(found, ':', (size_t)(header.end - found)) : NULL;
    return slice_trim((Slice){colon != NULL ? colon + 1 : header.end, header.end});
}

/* Takes what precedes the first of `stops`, and that character. */
static Slice take_until(Slice *text, const char *stops) {
    Slice taken = {text->begin, text->begin};
    while (taken.end < text->end && strchr(stops, *taken.end) == NULL)
        taken.end++;
    text->begin = taken.end + (taken.end < text->end);
    return slice_trim(taken);
}

static bool read_shape(Slice text, Npy *npy) {
    if (slice_length(text) == 0 || *text.begin++ != '(' || !slice_holds(text, ')'))
        return false;
    npy->array.count = 1;
    for (Slice sizes = take_until(&text, ")"); sizes.begin < sizes.end; npy->dimensions++) {
        Slice word = take_until(&sizes, ",");
        word.end -= slice_length(word) > 0 && word.end[-1] == 'L'; /* from Python 2 */
        int64_t size = 0;
        if (!word_to_integer(word, &size) || size < 0 || size > COUNT_LIMIT / larger(npy->array.count, 1))
            return false;
        npy->array.count *= size;
        if (npy->dimensions < NPY_MOST_DIMENSIONS)
            npy->size[npy->dimensions] = size;
    }
    return true;
}

static bool read_dictionary(Slice header, Npy *npy) {
    Slice type = value_of(header, "descr");
    Slice order = value_of(header, "fortran_order");
    order = take_until(&order, ",}");
    if (slice_length(type) == 0)
        return false;
    const bool is_structured = *type.begin++ == '[';
    type = take_until(&type, "'\"");
    text_format(npy->type, sizeof npy->type, "%.*s", (int)slice_length(type), type.begin);
    if (is_structured)
        text_format(npy->type, sizeof npy->type, "structured");
    npy->by_columns = word_is(order, "true");
    return is_structured ||
           ((npy->by_columns || word_is(order, "false")) && read_shape(value_of(header, "shape"), npy));
}

static bool find_element(const char *type, Element *element) {
    static const struct {
        const char *name;
        ElementKind kind;
        int32_t bytes;
    } known[] = {{"b1", ELEMENT_UNSIGNED, 1}, {"u1", ELEMENT_UNSIGNED, 1}, {"u2", ELEMENT_UNSIGNED, 2},
                 {"u4", ELEMENT_UNSIGNED, 4}, {"u8", ELEMENT_UNSIGNED, 8}, {"i1", ELEMENT_SIGNED, 1},
                 {"i2", ELEMENT_SIGNED, 2},   {"i4", ELEMENT_SIGNED, 4},   {"i8", ELEMENT_SIGNED, 8},
                 {"f4", ELEMENT_REAL, 4},     {"f8", ELEMENT_REAL, 8},     {"c8", ELEMENT_COMPLEX, 4},
                 {"c16", ELEMENT_COMPLEX, 8}};
    for (size_t k = 0; k < COUNT_OF(known) && type[0] != '\0' && strchr("<>|", type[0]) != NULL; k++) {
        *element = (Element){known[k].kind, known[k].bytes, type[0] == '>'};
        if (strcmp(type + 1, known[k].name) == 0)
            return true;
    }
    return false;
}

/* Leaving out the zero bytes serves for ASCII in every width and byte order. */
static void keep_text(Slice bytes, Npy *npy) {
    for (size_t length = 0; bytes.begin < bytes.end && length + 1 < sizeof npy->text; bytes.begin++)
        if (*bytes.begin != '\0')
            npy->text[length++] = *bytes.begin;
}

Status npy_open(Store *store, const char *path, Npy *npy) {
    const Place place = {&store->job->error, path, 0};
    char start[HEADER_BYTES] = {0};
    int64_t bytes = 0;
    *npy = (Npy){0};
    TRY(store_reach(store, HEADER_BYTES, &bytes));
    TRY(store_read(store, 0, bytes, start));
    const Element length = {ELEMENT_UNSIGNED, start[VERSION_AT] == 1 ? 2 : 4, false};
    const int64_t offset = LENGTH_AT + length.bytes + (int64_t)element_bits(length, start + LENGTH_AT);
    if (memcmp(start, NPY_MAGIC, VERSION_AT) != 0 || (offset > bytes && bytes < HEADER_BYTES) ||
        !read_dictionary((Slice){start + LENGTH_AT + length.bytes, start + smaller(offset, bytes)}, npy))
        return FAIL_AT(place, "the NumPy header is damaged or cut short; copy or write the file again");
    if (!find_element(npy->type, &npy->array.element)) {
        keep_text((Slice){start + smaller(offset, bytes), start + bytes}, npy);
        return LAMINA_OK;
    }
    const int64_t end = offset + npy->array.count * element_size(npy->array.element);
    TRY(store_reach(store, end + 1, &bytes));
    if (bytes < end)
        return FAIL_AT(place, "the file has %s bytes, and its array would end at byte %s; it is cut short",
                       text_count(bytes).text, text_count(end).text);
    if (bytes > end)
        return FAIL_AT(place, "more follows the array, which ends at byte %s; save each in a file of its own",
                       text_count(end).text);
    npy->array.store = store;
    npy->array.offset = offset;
    return LAMINA_OK;
}
