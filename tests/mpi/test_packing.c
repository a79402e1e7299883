/* The packed bytes, read by a decoder written from tile_format.h alone. */
#include "sparse/tiles/packed.h"
#include "support/rig.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const Sample samples[] = {{SHAPE_BAND, {33001, 1000, 517}, 3},
                                 {SHAPE_JITTERED, {3001, 2500, 77}, 0},
                                 {SHAPE_JITTERED, {3001, 2500, 0}, 9},
                                 {SHAPE_RAGGED, {17011, 3000, 130}, 200},
                                 {SHAPE_LONG, {9001, 4400, 1}, 0},
                                 {SHAPE_HUBS, {140001, 999, 64}, 0},
                                 {SHAPE_TRIDIAGONAL, {65, 1, 64}, 0},
                                 {SHAPE_EMPTY, {65, 0, 3}, 0},
                                 {SHAPE_RAGGED, {1501, 500, 77}, DISTINCT_FLOATS}};

static PackedMatrix pack(Rig *rig, bool paired, int threads) {
    const PackOptions options = {.paired = paired,
                                 .index_compression = true,
                                 .value_compression = true,
                                 .layer_bytes = 20000,
                                 .threads = threads};
    PackedMatrix packed;
    assert_ok(rig->job, packed_create(&rig->job->error, &rig->matrix.local, &options, &packed));
    return packed;
}

static void check_same_bytes(const void *left, const void *right, int64_t count, size_t size) {
    assert_true(count == 0 || memcmp(left, right, (size_t)count * size) == 0);
}

static void packing_does_not_depend_on_threads(void **state) {
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Rig *rig = rig_from_sample(*state, samples[i]);
        PackedMatrix one = pack(rig, true, 1);
        PackedMatrix many = pack(rig, true, 3);
        assert_int_equal(one.payload_bytes, many.payload_bytes);
        assert_int_equal(one.slice_count, many.slice_count);
        assert_int_equal(one.pattern_length, many.pattern_length);
        assert_int_equal(one.hubs.count, many.hubs.count);
        check_same_bytes(one.payload, many.payload, one.payload_bytes, 1);
        check_same_bytes(one.slices, many.slices, one.slice_count, sizeof *one.slices);
        check_same_bytes(one.patterns, many.patterns, one.pattern_length, sizeof *one.patterns);
        check_same_bytes(one.hubs.column, many.hubs.column, one.hubs.count, sizeof *one.hubs.column);
        check_same_bytes(one.code_values, many.code_values, MAX_VALUE_CODES, sizeof(double));
        packed_destroy(&one);
        packed_destroy(&many);
        rig_destroy(rig);
    }
}

static int32_t item_at(bool paired, int32_t item_bytes, int32_t j, int32_t position) {
    const int32_t lane = position % SLICE_LANES, half = position / SLICE_LANES;
    if (!paired)
        return j * SLICE_ROWS + position;
    if (item_bytes > 1)
        return j * SLICE_ROWS + 2 * lane + half;
    return j / BYTE_COLUMNS * BYTE_COLUMNS * SLICE_ROWS + (lane * BYTE_COLUMNS + j % BYTE_COLUMNS) * 2 + half;
}

/* Holds the column of every slot, padding included, below `readable`, and returns how many slots are not padding. */
static int64_t check_slice(const PackedMatrix *packed, bool paired, SliceHeader header, int32_t readable) {
    const int32_t value_bytes = packed->code_count > 0 ? 1 : packed->narrow ? 4 : 8, width = SLICE_INDEX_WIDTH(header);
    const uint8_t *values = packed->payload + (int64_t)header.payload * PAYLOAD_UNIT + SLICE_LIST_BYTES(header);
    const uint8_t *indices = values + (ptrdiff_t)PLANE_BYTES(header.length, value_bytes);
    int64_t entries = 0;
    for (int32_t p = 0; p < SLICE_ROWS; p++) {
        for (int32_t j = 0, column = header.base; j < header.length; j++) {
            const int32_t index = item_at(paired, width, j, p), value = item_at(paired, value_bytes, j, p);
            if (width == INDEX_FULL)
                column = ((const int32_t *)indices)[index];
            else if (width == INDEX_STEP)
                column += ((const uint16_t *)indices)[index];
            else
                column = packed->patterns[header.base + j] + header.first_row + p + (width > 0 ? indices[index] : 0);
            const bool hub = column >= packed->columns && column < packed->columns + packed->hubs.count;
            const int32_t source = hub ? packed->hubs.column[column - packed->columns] : column;
            if (source < 0 || source >= readable)
                fail_msg("a slice of kind %d reads column %d of %d", header.kind, source, readable);
            entries += value_bytes == 1   ? values[value] != 0
                       : value_bytes == 4 ? ((const float *)values)[value] != 0
                                          : ((const double *)values)[value] != 0;
        }
    }
    return entries;
}

static void interior_slices_read_no_ghost_even_as_padding(void **state) {
    for (size_t i = 0; i < 2 * COUNT_OF(samples); i++) {
        Rig *rig = rig_from_sample(*state, samples[i / 2]);
        const Csr *csr = &rig->matrix.local;
        PackedMatrix packed = pack(rig, i % 2 == 1, 1);
        int64_t entries = 0, offset = 0;
        int32_t slice = 0;
        for (int32_t layer = 0; layer < packed.layer_count; layer++) {
            assert_int_equal(packed.layers[layer].first_slice, slice);
            assert_int_equal(packed.layers[layer].offset, offset);
            offset += packed.layers[layer].bytes;
            for (const int32_t end = slice + packed.layers[layer].slices; slice < end; slice++)
                entries += check_slice(&packed, i % 2 == 1, packed.slices[slice],
                                       layer < packed.interior_layers ? csr->owned_columns : csr->columns);
        }
        assert_int_equal(slice, packed.slice_count);
        assert_int_equal(offset, packed.payload_bytes);
        assert_int_equal(entries, csr_entries(csr));
        packed_destroy(&packed);
        rig_destroy(rig);
    }
}

static void values_are_narrow_only_where_no_bit_is_lost(void **state) {
    static const struct {
        double last_value;
        int32_t exponent;
        bool compression;
        bool narrow;
    } cases[] = {{1, 0, true, true},           {1, 0, false, false},      {0, 0, true, true},
                 {0.1, 0, true, false},        {-FLT_MIN, 0, true, true}, {FLT_MIN, -1, true, false},
                 {FLT_MAX, 0, true, true},     {FLT_MAX, 1, true, false}, {0x1p130, -10, true, true},
                 {0x1p-1074, -1, true, false}, {NAN, 0, true, false}};
    Rig *rig = rig_from_sample(*state, (Sample){SHAPE_BAND, {300, 200, 100}, DISTINCT_FLOATS});
    const Csr *csr = &rig->matrix.local;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        csr->value[csr_entries(csr) - 1] = cases[i].last_value;
        const PackOptions options = {.exponent = cases[i].exponent,
                                     .value_compression = cases[i].compression,
                                     .layer_bytes = INT64_MAX,
                                     .threads = 2};
        PackedMatrix packed;
        assert_ok(rig->job, packed_create(&rig->job->error, csr, &options, &packed));
        assert_int_equal(packed.narrow, cases[i].narrow);
        packed_destroy(&packed);
    }
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packing_does_not_depend_on_threads),
        cmocka_unit_test(interior_slices_read_no_ghost_even_as_padding),
        cmocka_unit_test(values_are_narrow_only_where_no_bit_is_lost),
    };
    return harness_run(tests, COUNT_OF(tests));
}
