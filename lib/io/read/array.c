#include "io/read/array.h"

#include "base/integer.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ELEMENT_BYTES = 16 };

Status array_fetch(const BinaryArray *array, int64_t first, int64_t count, Excerpt *excerpt) {
    const int64_t size = element_size(array->element);
    *excerpt = (Excerpt){.element = array->element, .first = first};
    if (array->store == NULL)
        return LAMINA_OK;
    return store_fetch(array->store, array->offset + first * size, count * size, &excerpt->range);
}

static inline uint64_t bits_at(Element element, const char *bytes, int64_t index) {
    const bool swaps = element.big_endian != HOST_IS_BIG_ENDIAN;
    union {
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } word;
    switch (element.bytes) {
    case 8:
        memcpy(&word.eight, bytes + 8 * index, 8);
        return swaps ? __builtin_bswap64(word.eight) : word.eight;
    case 4:
        memcpy(&word.four, bytes + 4 * index, 4);
        return swaps ? __builtin_bswap32(word.four) : word.four;
    case 2:
        memcpy(&word.two, bytes + 2 * index, 2);
        return swaps ? __builtin_bswap16(word.two) : word.two;
    default:
        return (unsigned char)bytes[index];
    }
}

uint64_t element_bits(Element element, const char *bytes) {
    return bits_at(element, bytes, 0);
}

static inline int64_t integer_of(Element element, uint64_t bits) {
    const uint64_t sign = element.kind == ELEMENT_SIGNED ? UINT64_C(1) << (8 * element.bytes - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

static inline double real_of(Element element, uint64_t bits) {
    if (element_is_integer(element))
        return element.kind == ELEMENT_SIGNED ? (double)integer_of(element, bits) : (double)bits;
    float single;
    double real;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    memcpy(&real, &bits, sizeof real);
    return element.bytes == sizeof single ? (double)single : real;
}

static int64_t whole_of(double real) {
    return fabs(real) < 0x1p53 && real == rint(real) ? (int64_t)real : -1;
}

static Status read_raw(Error *error, const Excerpt *excerpt, int64_t first, int64_t count, char *raw) {
    const int64_t size = element_size(excerpt->element);
    return range_read(error, &excerpt->range, (first - excerpt->first) * size, count * size, raw);
}

Status excerpt_integers(Error *error, const Excerpt *excerpt, int64_t first, int64_t count, int64_t *out) {
    const Element element = excerpt->element;
    char raw[MOST_ELEMENT_BYTES * ARRAY_BATCH];
    TRY(read_raw(error, excerpt, first, count, raw));
    for (int64_t k = 0; k < count; k++) {
        const uint64_t bits = bits_at(element, raw, k);
        out[k] = element_is_integer(element) ? integer_of(element, bits) : whole_of(real_of(element, bits));
    }
    return LAMINA_OK;
}

Status excerpt_reals(Error *error, const Excerpt *excerpt, int64_t first, int64_t count, double *out) {
    const Element element = excerpt->element;
    char raw[MOST_ELEMENT_BYTES * ARRAY_BATCH];
    TRY(read_raw(error, excerpt, first, count, raw));
    for (int64_t k = 0; k < (element.kind == ELEMENT_COMPLEX ? 2 * count : count); k++)
        out[k] = real_of(element, bits_at(element, raw, k));
    return LAMINA_OK;
}

Status array_read_integers(const BinaryArray *array, int64_t first, int64_t count, int64_t *out) {
    Job *job = array->store->job;
    Excerpt excerpt;
    Status status = array_fetch(array, first, count, &excerpt);
    for (int64_t done = 0; done < count && status == LAMINA_OK; done += ARRAY_BATCH)
        status = excerpt_integers(&job->error, &excerpt, first + done, smaller(ARRAY_BATCH, count - done), out + done);
    free(excerpt.range.copy);
    return job_agree(job, status);
}
