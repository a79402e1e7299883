/* What an SpMV reads beside the payload: the headers, their patterns and the split rows. */
#include "sparse/tiles/packer.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

#include <string.h>

enum { PATTERN_SLOTS = 4096 };

/* Most slices of a regular matrix share a few patterns, which then stay in the nearest cache. `recent` has the start of
 * the latest pattern with each hash, plus one. A collision only stores a pattern twice. */
static int32_t store_pattern(PackedMatrix *packed, int32_t *recent, const int32_t *pattern, int32_t length) {
    const size_t bytes = (size_t)length * sizeof *pattern;
    uint64_t hash = 0;
    for (int32_t j = 0; j < length; j++)
        hash = hash * 31 + (uint32_t)pattern[j];
    int32_t *slot = &recent[random_mix(hash) % PATTERN_SLOTS];
    const int32_t known = *slot - 1;
    if (known >= 0 && known + length <= packed->pattern_length && memcmp(packed->patterns + known, pattern, bytes) == 0)
        return known;
    const int32_t start = packed->pattern_length;
    packed->pattern_length += (int32_t)round_up(length, BYTE_COLUMNS);
    memset(packed->patterns + start, 0, (size_t)(packed->pattern_length - start) * sizeof *pattern);
    memcpy(packed->patterns + start, pattern, bytes);
    *slot = start + 1;
    return start;
}

/* The order of the slices. A long one of blocks takes a good part of a GPU's whole SpMV, so it must start early. */
typedef enum SliceGroup { GROUP_EARLY, GROUP_INTERIOR, GROUP_BOUNDARY } SliceGroup;

static SliceGroup group_of(const Packer *packer, const PlannedSlice *slice) {
    const int32_t block_size = FORM_SIZE(packer->with.form);
    const bool is_early = packer->with.form != FORM_SCALAR && packer->with.options.paired &&
                          2 * packer_rows(packer) * slice->header.length * block_size * block_size > 3 * packer->slots;
    return slice->boundary ? GROUP_BOUNDARY : is_early ? GROUP_EARLY : GROUP_INTERIOR;
}

/* Pieces are numbered across all groups, the same in each pass. */
static void append_slices(const Packer *packer, const int32_t *patterns, int32_t *recent, SliceGroup group) {
    PackedMatrix *packed = packer->packed;
    packed->split_row_count = packed->piece_count = 0;
    for (PlannedSlice *slice = packer->slices; slice < packer->slices + packer->slice_count; slice++) {
        SliceHeader header = slice->header;
        if (SLICE_ROW_KIND(header) == ROWS_PIECE) {
            if (slice->start == 0)
                packed->split_rows[packed->split_row_count++] = (SplitRow){header.first_row, packed->piece_count, 0};
            packed->split_rows[packed->split_row_count - 1].pieces++;
            header.first_row = packed->piece_count++;
        }
        if (group_of(packer, slice) != group)
            continue;
        header.payload = slice->header.payload = (uint32_t)(packed->payload_bytes / PAYLOAD_UNIT);
        if (SLICE_INDEX_WIDTH(header) <= INDEX_NEAR)
            header.base = store_pattern(packed, recent, patterns + slice->start, header.length);
        packed->slices[packed->slice_count++] = header;
        packed->payload_bytes += slice_bytes(packer, header);
    }
}

/* The patterns are sized for the worst case; only the part in use is ever touched. */
static Status make_directory(const Packer *packer, const int32_t *patterns) {
    Error *error = &packer->engine->job->error;
    PackedMatrix *packed = packer->packed;
    const int64_t bytes = packer_payload_bytes(packer);
    int64_t pattern_length = 0;
    for (const PlannedSlice *slice = packer->slices; slice < packer->slices + packer->slice_count; slice++)
        pattern_length +=
            SLICE_INDEX_WIDTH(slice->header) <= INDEX_NEAR ? round_up(slice->header.length, BYTE_COLUMNS) : 0;
    if (bytes / PAYLOAD_UNIT > UINT32_MAX || packer->slice_count > INT32_MAX / 4 || pattern_length > INT32_MAX ||
        packer->pattern_room > UINT32_MAX)
        return FAIL(error, LAMINA_UNAVAILABLE, "one rank's rows would pack into %s, past the limit; use more ranks",
                    text_bytes(bytes).text);
    TRY(ALLOCATE(error, packed->slices, packer->slice_count));
    TRY(ALLOCATE(error, packed->patterns, pattern_length));
    TRY(ALLOCATE(error, packed->split_rows, packer->nonzeros / packer->with.slicing.piece_nonzeros));
    int32_t recent[PATTERN_SLOTS] = {0};
    append_slices(packer, patterns, recent, GROUP_EARLY);
    append_slices(packer, patterns, recent, GROUP_INTERIOR);
    packed->interior_slices = packed->slice_count;
    append_slices(packer, patterns, recent, GROUP_BOUNDARY);
    return packed_cut_layers(error, packed, INT64_MAX);
}

void packer_place_slices(Packer *packer) {
    Engine *engine = packer->engine;
    const int32_t *patterns = engine_download(engine, packer->with.patterns, packer->pattern_room, sizeof *patterns);
    if (engine_works(engine))
        engine_note(engine, make_directory(packer, patterns));
    engine_free(engine, patterns);
}
