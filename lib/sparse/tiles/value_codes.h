/* One-byte codes for a matrix with few distinct values. */
#ifndef LAMINA_SPARSE_TILES_VALUE_CODES_H
#define LAMINA_SPARSE_TILES_VALUE_CODES_H

#include "sparse/csr.h"

#include "base/real.h"
#include "portable/tile_format.h"

#include <stdbool.h>
#include <string.h>

enum { CODE_SLOT_BITS = 10, CODE_SLOTS = 1 << CODE_SLOT_BITS };

/* Values are told apart by their bits. Code 0 is +0.0, the padding, whose bits also mark an empty slot. */
typedef struct ValueCodes {
    int32_t count;
    double value[MAX_VALUE_CODES];
    uint64_t slot_bits[CODE_SLOTS];
    uint8_t slot_code[CODE_SLOTS];
} ValueCodes;

/* False if the matrix has too many distinct values. */
bool value_codes_find(const Csr *csr, int threads, ValueCodes *codes);

/* The slot that holds these bits, or the empty one where they belong. */
static inline uint32_t value_codes_slot(const ValueCodes *codes, uint64_t bits) {
    uint32_t slot = (uint32_t)((bits * 0x9e3779b97f4a7c15U) >> (64 - CODE_SLOT_BITS));
    while (codes->slot_bits[slot] != bits && codes->slot_bits[slot] != 0)
        slot = (slot + 1) % CODE_SLOTS;
    return slot;
}

static inline uint8_t value_codes_encode(const ValueCodes *codes, double value) {
    return codes->slot_code[value_codes_slot(codes, bits_of(value))];
}

#endif
