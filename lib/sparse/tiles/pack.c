/* Packing takes three passes: plan each block's slices (threaded), give every slice its place (serial, on headers
 * only), and write the payloads (threaded). */
#include "sparse/tiles/packed.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "sparse/tiles/block_plan.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>

enum { PATTERN_SLOTS = 4096 };

typedef struct Packer {
    Error *error;
    const PackOptions *options;
    SliceFormat format;
    BlockPlan *blocks;
    int32_t block_count;
    PackedMatrix *packed;
    /* The start of the latest pattern with each hash, plus one. A collision only stores a pattern twice. */
    int32_t recent_pattern[PATTERN_SLOTS];
} Packer;

static Status plan_blocks(Packer *packer) {
    const int32_t rows = packer->format.csr->rows;
    const int32_t blocks = (int32_t)divide_up(rows, BLOCK_ROWS);
    TRY(ALLOCATE_ZEROED(packer->error, packer->blocks, blocks));
    packer->block_count = blocks;
    bool out_of_memory = false;
#pragma omp parallel for schedule(dynamic) reduction(|| : out_of_memory) num_threads(packer->options->threads)
    for (int32_t b = 0; b < blocks; b++) {
        const int32_t begin = b * BLOCK_ROWS;
        block_plan_create(&packer->format, begin, (int32_t)smaller(begin + BLOCK_ROWS, rows), &packer->blocks[b]);
        out_of_memory = out_of_memory || packer->blocks[b].out_of_memory;
    }
    if (out_of_memory)
        return FAIL(packer->error, LAMINA_UNAVAILABLE, "out of host memory while packing the matrix; use more nodes");
    return LAMINA_OK;
}

/* Sized for the worst case; only the part in use is ever touched. */
static Status allocate_directory(const Packer *packer) {
    int64_t slices = 0;
    int64_t pattern_length = 0;
    int64_t bytes = 0;
    for (int32_t b = 0; b < packer->block_count; b++) {
        const BlockPlan *block = &packer->blocks[b];
        slices += block->slice_count;
        for (int64_t i = 0; i < block->slice_count; i++) {
            const SliceHeader *header = &block->slices[i].slice.header;
            pattern_length += slice_has_pattern(header) ? round_up(header->length, BYTE_COLUMNS) : 0;
            bytes += slice_payload_bytes(&packer->format, header);
        }
    }
    if (bytes / PAYLOAD_UNIT > UINT32_MAX || slices > INT32_MAX / 4 || pattern_length > INT32_MAX)
        return FAIL(packer->error, LAMINA_UNAVAILABLE,
                    "one rank's rows would pack into %s, past the limit; use more ranks", text_bytes(bytes).text);
    PackedMatrix *packed = packer->packed;
    TRY(ALLOCATE(packer->error, packed->slices, slices));
    TRY(ALLOCATE(packer->error, packed->patterns, pattern_length));
    TRY(ALLOCATE(packer->error, packed->split_rows, csr_entries(packer->format.csr) / PIECE_ENTRIES));

    packed->payload = memory_allocate_pages(packer->error, bytes);
    return packed->payload != NULL ? LAMINA_OK : LAMINA_UNAVAILABLE;
}

/* Most slices of a regular matrix share a few patterns, which then stay in the nearest cache. */
static int32_t store_pattern(Packer *packer, const int32_t *pattern, int32_t length) {
    PackedMatrix *packed = packer->packed;
    const size_t bytes = (size_t)length * sizeof *pattern;
    uint64_t hash = 0;
    for (int32_t j = 0; j < length; j++)
        hash = hash * 31 + (uint32_t)pattern[j];
    int32_t *recent = &packer->recent_pattern[random_mix(hash) % PATTERN_SLOTS];
    const int32_t known = *recent - 1;
    if (known >= 0 && known + length <= packed->pattern_length && memcmp(packed->patterns + known, pattern, bytes) == 0)
        return known;
    const int32_t start = packed->pattern_length;
    packed->pattern_length += (int32_t)round_up(length, BYTE_COLUMNS);
    memset(packed->patterns + start, 0, (size_t)(packed->pattern_length - start) * sizeof *pattern);
    memcpy(packed->patterns + start, pattern, bytes);
    *recent = start + 1;
    return start;
}

static void number_pieces(const Packer *packer) {
    PackedMatrix *packed = packer->packed;
    for (int32_t b = 0; b < packer->block_count; b++) {
        for (int64_t i = 0; i < packer->blocks[b].slice_count; i++) {
            PlannedSlice *planned = &packer->blocks[b].slices[i];
            if (SLICE_ROW_KIND(planned->slice.header) != ROWS_PIECE)
                continue;
            if (planned->slice.first_entry == packer->format.csr->row_begin[planned->long_row])
                packed->split_rows[packed->split_row_count++] = (SplitRow){planned->long_row, packed->piece_count, 0};
            packed->split_rows[packed->split_row_count - 1].pieces++;
            planned->slice.header.first_row = packed->piece_count++;
        }
    }
}

/* Appends the interior or the boundary slices. */
static void place_slices(Packer *packer, bool boundary) {
    PackedMatrix *packed = packer->packed;

    for (int32_t b = 0; b < packer->block_count; b++) {
        for (int64_t i = 0; i < packer->blocks[b].slice_count; i++) {
            PlannedSlice *planned = &packer->blocks[b].slices[i];
            if (planned->slice.boundary != boundary)
                continue;
            SliceHeader *header = &planned->slice.header;
            header->payload = (uint32_t)(packed->payload_bytes / PAYLOAD_UNIT);
            if (slice_has_pattern(header))
                header->base = store_pattern(packer, block_plan_notes(&packer->blocks[b], planned), header->length);
            packed->slices[packed->slice_count++] = *header;
            packed->payload_bytes += slice_payload_bytes(&packer->format, header);
        }
    }
}

static void write_payloads(const Packer *packer) {
    /* Neighbouring blocks go to one thread, so that threads seldom wait for the same huge page to be cleared. */
#pragma omp parallel for schedule(guided) num_threads(packer->options->threads)
    for (int32_t b = 0; b < packer->block_count; b++) {
        const BlockPlan *block = &packer->blocks[b];
        for (int64_t i = 0; i < block->slice_count; i++) {
            const PlannedSlice *planned = &block->slices[i];
            const void *notes = block_plan_notes(block, planned);
            slice_write(&packer->format, &planned->slice, notes, notes,
                        packer->packed->payload + (int64_t)planned->slice.header.payload * PAYLOAD_UNIT);
        }
    }
}

/* Whether most entries needed a full index although narrower ones were allowed. */
static bool is_scattered(const Packer *packer) {
    const PackedMatrix *packed = packer->packed;
    int64_t slots = 0;
    for (int32_t i = 0; i < packed->slice_count; i++)
        slots += SLICE_INDEX_WIDTH(packed->slices[i]) == INDEX_FULL ? packed->slices[i].length * SLICE_ROWS : 0;
    return packer->options->index_compression && slots > csr_entries(packer->format.csr) / 2;
}

static Status pack(Packer *packer) {
    TRY(plan_blocks(packer));
    TRY(allocate_directory(packer));
    number_pieces(packer);
    place_slices(packer, false);
    packer->packed->interior_slices = packer->packed->slice_count;
    place_slices(packer, true);
    if (is_scattered(packer))
        TRY(hubs_find(packer->error, packer->format.csr, &packer->packed->hubs));
    write_payloads(packer);
    free(packer->packed->hubs.number);
    packer->packed->hubs.number = NULL;
    return packed_cut_layers(packer->error, packer->packed, packer->options->layer_bytes);
}

/* A device may flush a subnormal float to zero. */
static bool is_normal_float(double value) {
    return fabs(value) >= FLT_MIN && fabs(value) <= FLT_MAX && (double)(float)value == value;
}

/* Whether floats hold all the scaled values exactly. The first one that they do not stops every thread. */
static bool floats_suffice(const Csr *csr, double scale, int threads) {
    const int64_t entries = csr_entries(csr);
    atomic_bool suffice = true;
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++) {
        const int64_t end = share_begin(entries, part + 1, threads);
        for (int64_t i = share_begin(entries, part, threads);
             i < end && atomic_load_explicit(&suffice, memory_order_relaxed); i++)
            if (csr->value[i] != 0 && !is_normal_float(scale * csr->value[i]))
                suffice = false;
    }
    return suffice;
}

Status packed_create(Error *error, const Csr *csr, const PackOptions *options, PackedMatrix *packed) {
    *packed = (PackedMatrix){.rows = csr->rows, .columns = csr->columns, .owned_columns = csr->owned_columns};
    ValueCodes codes;
    const bool coded = options->value_compression && value_codes_find(csr, options->threads, &codes);
    const double scale = ldexp(1, options->exponent);
    packed->narrow =
        options->value_compression && !coded && !options->single && floats_suffice(csr, scale, options->threads);
    packed->code_count = coded ? codes.count : 0;
    for (int32_t code = 0; code < packed->code_count; code++)
        packed->code_values[code] = scale * codes.value[code];
    Packer packer = {.error = error,
                     .options = options,
                     .format = {csr, coded ? &codes : NULL, &packed->hubs, options->paired, options->index_compression,
                                options->single || packed->narrow, scale},
                     .packed = packed};
    const Status status = pack(&packer);
    for (int32_t b = 0; b < packer.block_count; b++)
        block_plan_destroy(&packer.blocks[b]);
    free(packer.blocks);
    return status;
}
