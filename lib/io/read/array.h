/* An array of binary numbers in a store, of any type and byte order. */
#ifndef LAMINA_IO_READ_ARRAY_H
#define LAMINA_IO_READ_ARRAY_H

#include "io/read/store.h"
#include "io/read/variable.h"

enum { ARRAY_BATCH = 1024 };

typedef struct BinaryArray {
    const Store *store; /* NULL where there is no such array */
    int64_t offset;
    int64_t count;
    Element element;
} BinaryArray;

/* Some elements of an array, which one rank can read by itself. */
typedef struct Excerpt {
    Element element;
    int64_t first;
    Range range;
} Excerpt;

/* Collective: each rank names its own elements. The caller frees excerpt->range.copy, also after a failure. */
Status array_fetch(const BinaryArray *array, int64_t first, int64_t count, Excerpt *excerpt);

/* Collective: the same elements, decoded into `out`. */
Status array_read_integers(const BinaryArray *array, int64_t first, int64_t count, int64_t *out);

/* Each decodes up to ARRAY_BATCH elements; a complex one gives two reals, and a real that is not whole the integer -1.
 * Threads may call them at the same time. */
Status excerpt_integers(Error *error, const Excerpt *excerpt, int64_t first, int64_t count, int64_t *out);
Status excerpt_reals(Error *error, const Excerpt *excerpt, int64_t first, int64_t count, double *out);

/* One word of `element.bytes` bytes. */
uint64_t element_bits(Element element, const char *bytes);

static inline int64_t element_size(Element element) {
    return element.kind == ELEMENT_COMPLEX ? 2 * element.bytes : element.bytes;
}

static inline bool element_is_integer(Element element) {
    return element.kind == ELEMENT_SIGNED || element.kind == ELEMENT_UNSIGNED;
}

#endif
