/* The packed bytes, read by a decoder written from tile_format.h alone. */
#include "support/packing.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static PackedMatrix pack(Rig *rig, const PackOptions *options, int threads) {
    Job job = *rig->job;
    job.threads = threads;
    PackedMatrix packed;
    assert_ok(&job, packed_create(&job, &rig->matrix.local, options, &packed));
    assert_ok(&job, packed_cut_layers(&job.error, &packed, 20000));
    return packed;
}

static void packing_does_not_depend_on_threads(void **state) {
    for (size_t i = 0; i < COUNT_OF(packing_samples); i++) {
        Rig *rig = rig_from_sample(*state, packing_samples[i]);
        const PackOptions options = all_compressions(true);
        PackedMatrix one = pack(rig, &options, 1);
        PackedMatrix many = pack(rig, &options, 3);
        check_same_tiles(&one, &many);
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
    const int32_t block_size = FORM_SIZE(packed->form), planes = FORM_PLANES(packed->form);
    const uint8_t *indices = values + (ptrdiff_t)PLANE_BYTES(header.length * planes, value_bytes);
    int64_t entries = 0;
    for (int32_t p = 0; p < SLICE_ROWS; p++) {
        for (int32_t j = 0, column = header.base; j < header.length; j++) {
            const int32_t index = item_at(paired, width, j, p);
            if (width == INDEX_FULL)
                column = ((const int32_t *)indices)[index];
            else if (width == INDEX_STEP)
                column += ((const uint16_t *)indices)[index];
            else
                column = packed->patterns[header.base + j] + header.first_row + p + (width > 0 ? indices[index] : 0);
            const bool hub = column >= packed->columns && column < packed->columns + packed->hubs.count;
            const int32_t source = hub ? packed->hubs.column[column - packed->columns] : column;
            if (source < 0 || source + block_size > readable)
                fail_msg("a slice of kind %d reads column %d of %d", header.kind, source, readable);
            for (int32_t k = 0; k < block_size * block_size; k++) {
                const int32_t value = item_at(paired, value_bytes, j * planes + k % planes, p);
                entries += value_bytes == 1   ? values[value] != 0
                           : value_bytes == 4 ? ((const float *)values)[value] != 0
                                              : ((const double *)values)[value] != 0;
            }
        }
    }
    return entries;
}

static void interior_slices_read_no_ghost_even_as_padding(void **state) {
    for (size_t i = 0; i < 2 * COUNT_OF(packing_samples); i++) {
        Rig *rig = rig_from_sample(*state, packing_samples[i / 2]);
        const Csr *csr = &rig->matrix.local;
        const PackOptions options = all_compressions(i % 2 == 1);
        PackedMatrix packed = pack(rig, &options, 1);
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
        assert_int_equal(entries, csr_nonzeros(csr));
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
        csr->value[csr_nonzeros(csr) - 1] = cases[i].last_value;
        const PackOptions options = {.value_compression = cases[i].compression, .scale = ldexp(1, cases[i].exponent)};
        PackedMatrix packed = pack(rig, &options, 2);
        assert_int_equal(packed.narrow, cases[i].narrow);
        packed_destroy(&packed);
    }
    rig_destroy(rig);
}

/* Each third of the values has few enough, so only their union can have too many. */
static void values_have_codes_up_to_the_last_that_a_byte_holds(void **state) {
    Rig *rig = rig_from_sample(*state, (Sample){SHAPE_BAND, {33001, 33001, 33001}, 0});
    const Csr *csr = &rig->matrix.local;
    const PackOptions options = all_compressions(false);
    for (int64_t distinct = MAX_VALUE_CODES - 1; distinct <= MAX_VALUE_CODES; distinct++) {
        for (int64_t i = 0; i < csr_nonzeros(csr); i++)
            csr->value[i] = ceil((double)(distinct * (csr_nonzeros(csr) - i)) / (double)csr_nonzeros(csr));
        for (int threads = 1; threads <= 3; threads += 2) {
            PackedMatrix packed = pack(rig, &options, threads);
            assert_int_equal(packed.code_count, distinct < MAX_VALUE_CODES ? MAX_VALUE_CODES : 0);
            for (int32_t code = 0; code < packed.code_count; code++)
                assert_true(packed.code_values[code] == code);
            packed_destroy(&packed);
        }
    }
    rig_destroy(rig);
}

/* Every entry becomes a block of `height` by `width` multiples of it, which `plain` holds as single values. */
static Rows widen(Job *job, const Csr *csr, int32_t height, int32_t width, Csr *plain) {
    const int32_t area = height * width;
    const Rows blocks = {csr->row_begin, csr->column, rig_doubles(job, csr_nonzeros(csr) * area),
                         csr->rows,      height,      width};
    assert_ok(job, csr_create(&job->error, csr->rows * height, csr->columns * width, csr_nonzeros(csr) * area, plain));
    plain->owned_columns = csr->owned_columns * width;
    int64_t next = 0;
    for (int32_t row = 0; row < plain->rows; row++) {
        FOR_EACH_ENTRY (entry, csr, row / height) {
            for (int32_t k = 0; k < width; k++) {
                const int32_t place = row % height * width + k;
                plain->column[next] = csr->column[entry] * width + k;
                plain->value[next++] = blocks.value[entry * area + place] = csr->value[entry] * (place + 1);
            }
        }
        plain->row_begin[row + 1] = next;
    }
    return blocks;
}

/* The sample for hubs follows the order in which values are stored, so only blocks of one row find the same. */
static void blocks_pack_as_their_single_values_do(void **state) {
    Job *job = *state;
    PackOptions options = all_compressions(true);
    for (size_t i = 0; i < COUNT_OF(packing_samples); i++) {
        static const int32_t heights[] = {3, 2, 1}, widths[] = {3, 1, 2};
        options.hubs = heights[i % 3] == 1;
        Rig *rig = rig_from_sample(job, packing_samples[i]);
        Csr plain;
        const Rows blocks = widen(job, &rig->matrix.local, heights[i % 3], widths[i % 3], &plain);
        const PackSource source = {blocks, csr_nonzeros(&plain), plain.columns, plain.owned_columns};
        PackedMatrix expected, packed;
        assert_ok(job, packed_create(job, &plain, &options, &expected));
        Engine engine;
        Kept payload = {0};
        engine_open_host(&engine, job);
        packed_create_on(&engine, &source, slicing_for(&source), &options, &packed, &payload);
        assert_ok(job, engine_agree(&engine));
        check_same_tiles(&expected, &packed);
        if (packing_samples[i].shape == SHAPE_HUBS && job->rank == 0)
            assert_true(packed.hubs.count > 0);
        engine_close(&engine);
        packed_destroy(&expected);
        packed_destroy(&packed);
        csr_destroy(&plain);
        free(blocks.value);
        rig_destroy(rig);
    }
}

static void blocks_are_taken_only_where_they_save_bytes(void **state) {
    for (size_t i = 0; i < COUNT_OF(packing_samples); i++) {
        Rig *rig = rig_from_sample(*state, packing_samples[i]);
        PackOptions options = all_compressions(true);
        PackedMatrix chosen = pack(rig, &options, 1);
        options.blocks = false;
        PackedMatrix scalar = pack(rig, &options, 1);
        assert_int_equal(scalar.form, FORM_SCALAR);
        if (chosen.form == FORM_SCALAR)
            check_same_tiles(&chosen, &scalar);
        else
            assert_true(chosen.payload_bytes < scalar.payload_bytes);
        if (rig->job->rank == 0)
            assert_int_equal(chosen.form != FORM_SCALAR, packing_samples[i].shape >= SHAPE_PAIRS);
        packed_destroy(&chosen);
        packed_destroy(&scalar);
        rig_destroy(rig);
    }
}

static int32_t form_of(Rig *rig, const PackOptions *options) {
    PackedMatrix packed = pack(rig, options, 1);
    const int32_t form = packed.form;
    packed_destroy(&packed);
    return form;
}

/* No sample of the nodes would find it. */
static void one_value_that_is_not_complex_keeps_both_rows(void **state) {
    Rig *rig = rig_from_sample(*state, (Sample){SHAPE_COMPLEX, {9000, 9000, 9000}, 0});
    PackOptions options = all_compressions(true);
    assert_int_equal(form_of(rig, &options), FORM_COMPLEX);
    rig->matrix.local.value[777] *= 1 + DBL_EPSILON;
    assert_int_not_equal(form_of(rig, &options), FORM_COMPLEX);
    rig_destroy(rig);
}

static void a_gpu_takes_blocks_only_with_enough_slices(void **state) {
    PackOptions options = all_compressions(true);
    options.blocks_fill_gpu = true;
    for (int32_t rows = 70000; rows <= 420000; rows *= 6) {
        Rig *rig = rig_from_sample(*state, (Sample){SHAPE_COMPLEX, {rows, 0, 0}, 0});
        if (rig->job->rank == 0)
            assert_int_equal(form_of(rig, &options), rows > 70000 ? FORM_COMPLEX : FORM_SCALAR);
        rig_destroy(rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packing_does_not_depend_on_threads),
        cmocka_unit_test(interior_slices_read_no_ghost_even_as_padding),
        cmocka_unit_test(values_are_narrow_only_where_no_bit_is_lost),
        cmocka_unit_test(values_have_codes_up_to_the_last_that_a_byte_holds),
        cmocka_unit_test(blocks_pack_as_their_single_values_do),
        cmocka_unit_test(blocks_are_taken_only_where_they_save_bytes),
        cmocka_unit_test(one_value_that_is_not_complex_keeps_both_rows),
        cmocka_unit_test(a_gpu_takes_blocks_only_with_enough_slices),
    };
    return harness_run(tests, COUNT_OF(tests));
}
