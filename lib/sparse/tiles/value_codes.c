#include "sparse/tiles/value_codes.h"

#include "base/integer.h"

#include <stdlib.h>

static bool add_values(ValueCodes *codes, const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = bits_of(values[i]);
        const uint32_t slot = value_codes_slot(codes, bits);
        if (codes->slot_bits[slot] == bits)
            continue;
        if (codes->count == MAX_VALUE_CODES)
            return false;
        codes->slot_bits[slot] = bits;
        codes->slot_code[slot] = (uint8_t)codes->count;
        codes->value[codes->count++] = values[i];
    }
    return true;
}

static int compare_bits(const void *left, const void *right) {
    const uint64_t a = bits_of(*(const double *)left);
    const uint64_t b = bits_of(*(const double *)right);
    return (a > b) - (a < b);
}

bool value_codes_find(const Csr *csr, int threads, ValueCodes *codes) {
    const int64_t entries = csr_entries(csr);
    ValueCodes found = {.count = 1};
    bool few = true;
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++) {
        const int64_t begin = share_begin(entries, part, threads);
        ValueCodes own = {.count = 1};
        const bool few_here = add_values(&own, csr->value + begin, share_begin(entries, part + 1, threads) - begin);
#pragma omp critical
        few = few && few_here && add_values(&found, own.value, own.count);
    }
    /* Sorted, so that the codes do not depend on which thread came first. */
    qsort(found.value, (size_t)found.count, sizeof found.value[0], compare_bits);
    *codes = (ValueCodes){.count = 1};
    return few && add_values(codes, found.value, found.count);
}
