/* The multiplication. Before each one, all that it may not read, or must write before it reads, holds NaN. */
#include "conformance.h"

#include "base/text.h"
#include "support/packing.h"

#include <math.h>
#include <stdlib.h>

enum { X, Y, W, D };
enum {
    FULL_VALUES = 0,
    FEW_CODES = 3,
    MANY_CODES = 100,
    FLAG_SETS = 32,
    LARGE_SAMPLE = 100000,
    LARGE_IN_SOFTWARE = 1000
};
static const int32_t codings[] = {FULL_VALUES, FEW_CODES, MANY_CODES};
static const float weight = 0.625F;

/* This rank's rows of each vector. */
typedef struct Reference {
    double *w;
    double *d;
    double *product;
    double *magnitude; /* 2 + |A| |x| */
    double *y;         /* with the room behind it */
} Reference;

static Reference reference_create(const Rig *rig) {
    const SampleRows *rows = &rig->rows;
    Frame *frame = rig_frame(rig);
    Job *job = rig->job;
    const Reference reference = {rig_doubles(job, rows->count), rig_doubles(job, rows->count),
                                 rig_doubles(job, rows->count), rig_doubles(job, rows->count),
                                 rig_doubles(job, rig_vector_length(rig))};
    for (int32_t row = 0; row < rows->count; row++) {
        reference.magnitude[row] = 2;
        for (int64_t entry = rows->begin[row]; entry < rows->begin[row + 1]; entry++) {
            const double term = rows->value[entry] * sample_number(X, rows->column[entry]);
            reference.product[row] += term;
            reference.magnitude[row] += fabs(term);
        }
        reference.y[row] = sample_number(X, rows->first + row);
        reference.w[row] = sample_number(W, rows->first + row);
        reference.d[row] = sample_number(D, rows->first + row);
    }
    for (int32_t vector = X; vector <= D; vector++)
        rig_poison(rig, rig_vector(rig, vector), rig_vector_length(rig));
    frame_upload(frame, rig_vector(rig, X), reference.y);
    frame_upload(frame, rig_vector(rig, W), reference.w);
    frame_upload(frame, rig_vector(rig, D), reference.d);
    return reference;
}

static void reference_destroy(const Reference *reference) {
    free(reference->w);
    free(reference->d);
    free(reference->product);
    free(reference->magnitude);
    free(reference->y);
}

/* What a row of y should be where x is multiplied by 2^-halvings. */
static double expected_y(const Rig *rig, const Reference *reference, int32_t flags, int32_t row, int32_t halvings) {
    const double product = ldexp(reference->product[row], -halvings);
    const double residual = reference->w[row] - product;
    if ((flags & FLAG_SMOOTH) != 0)
        return ldexp(sample_number(X, rig->rows.first + row), -halvings) + weight * reference->d[row] * residual;
    return (flags & FLAG_RESIDUAL) != 0 ? residual : product;
}

static void multiply(const Rig *rig, int32_t flags) {
    Frame *frame = rig_frame(rig);
    const FrameShape *shape = &frame->shape;
    Product product = {.x = rig_vector(rig, X), .y = rig_vector(rig, Y), .flags = flags, .weight = weight};
    if ((flags & (FLAG_RESIDUAL | FLAG_SUM_W_Y | FLAG_SMOOTH)) != 0)
        product.w = rig_vector(rig, W);
    if ((flags & (FLAG_JACOBI | FLAG_SMOOTH)) != 0)
        product.diagonal = rig_vector(rig, D);
    rig_poison(rig, reals_at(frame->device, product.x, shape->rows), rig_vector_length(rig) - shape->rows);
    rig_poison(rig, product.y, rig_vector_length(rig));
    rig_poison(rig, frame->partials.buffer, frame->partials.bytes / reals_bytes(frame->device, 1));
    krylov_multiply(rig_krylov(rig), product);
}

static void assert_product(const Rig *rig, const Reference *reference, int32_t flags) {
    const Frame *frame = rig_frame(rig);
    multiply(rig, flags);
    rig_read(rig, reference->y, rig_vector(rig, Y), rig_vector_length(rig));
    char what[32];
    text_format(what, sizeof what, "with flags %d, y", flags);
    long double w_y = 0;
    long double y_y = 0;
    double scale = 0;
    for (int32_t row = 0; row < frame->shape.rows; row++) {
        const double w = reference->w[row];
        const double y = expected_y(rig, reference, flags, row, 0);
        check_close(rig, what, row, reference->y[row], y, reference->magnitude[row]);
        w_y += w * y;
        y_y += y * y / ((flags & FLAG_JACOBI) != 0 ? reference->d[row] : 1);
        scale += reference->magnitude[row] * (2 + fabs(y));
    }
    for (int32_t beyond = frame->shape.rows; beyond < rig_vector_length(rig); beyond++)
        if (!isnan(reference->y[beyond]))
            fail_msg("%s[%d] was written, past the last row", what, beyond);
    const int32_t sums = ((flags & FLAG_SUM_W_Y) != 0) + ((flags & FLAG_SUM_Y_Y) != 0);
    if (sums > 0)
        check_sums(rig, sums, sums, (long double[]){(flags & FLAG_SUM_W_Y) != 0 ? w_y : y_y, y_y}, scale);
}

/* Column c has x times 2^-c. The second one has stopped, so its y must stay as it is. Only the first has a d. */
static void check_columns(const Rig *rig, const Reference *reference, int32_t columns, int32_t flags) {
    rig_prepare(rig, columns);
    Frame *frame = rig_frame(rig);
    const Product product = {.x = rig_vector(rig, X),
                             .y = rig_vector(rig, Y),
                             .w = rig_vector(rig, W),
                             .diagonal = rig_vector(rig, D),
                             .flags = flags,
                             .weight = weight};
    for (int32_t c = 0; c < columns; c++) {
        for (int32_t i = 0; i < rig_vector_length(rig); i++)
            reference->y[i] = i < frame->shape.rows ? ldexp(sample_number(X, rig->rows.first + i), -c) : NAN;
        rig_write(rig, buffer_column(product.x, c), reference->y, rig_vector_length(rig));
        rig_poison(rig, buffer_column(product.y, c), rig_vector_length(rig));
        frame_upload(frame, buffer_column(product.w, c), reference->w);
        rig_poison(rig, buffer_column(product.diagonal, c), rig_vector_length(rig));
        frame_reset_scalars(frame, c, (StopRule){0});
    }
    frame_upload(frame, product.diagonal, reference->d);
    frame_stop(frame, 1, STOP_CONVERGED);
    krylov_multiply(rig_krylov(rig), product);
    for (int32_t c = 0; c < columns; c++) {
        rig_read(rig, reference->y, buffer_column(product.y, c), rig_vector_length(rig));
        for (int32_t row = 0; row < rig_vector_length(rig); row++) {
            if (c == 1 || row >= frame->shape.rows)
                assert_true(isnan(reference->y[row]));
            else if (flags != 0)
                check_close(rig, "a column of r or of the smoothed x", row, reference->y[row],
                            expected_y(rig, reference, flags, row, c), reference->magnitude[row]);
            else
                check_close(rig, "a column of y", row, ldexp(reference->y[row], c), reference->product[row],
                            reference->magnitude[row]);
        }
    }
}

/* A sample that is large for its device takes every fifth set of flags, among which each flag is both on and off. */
static void check_products(Rig *rig, const char *settings) {
    rig_start(rig, "%s method=cg pc=none %s", settings_under_test(), settings);
    frame_reset_scalars(rig_frame(rig), 0, (StopRule){0});
    const Reference reference = reference_create(rig);
    const int32_t large = rig->solver->device.properties.software ? LARGE_IN_SOFTWARE : LARGE_SAMPLE;
    const int32_t step = job_max(rig->job, rig->rows.count > large) != 0 ? 5 : 1;
    for (int32_t flags = 0; flags < FLAG_SETS; flags += step)
        assert_product(rig, &reference, flags);
    assert_product(rig, &reference, FLAG_SMOOTH);
    const bool small = job_max(rig->job, rig->rows.count) <= 2000;
    check_columns(rig, &reference, small ? 18 : step == 1 ? 8 : 3, 0);
    check_columns(rig, &reference, 2, FLAG_RESIDUAL);
    if (step == 1)
        check_columns(rig, &reference, small ? 10 : 3, FLAG_SMOOTH);
    reference_destroy(&reference);
}

static const PackedMatrix *packed_of(const Rig *rig) {
    return rig_stored(rig)->local.packed;
}

/* Collective: over all ranks. */
static int64_t count_slices(const Rig *rig, enum RowKind kind, enum IndexWidth width) {
    const PackedMatrix *packed = packed_of(rig);
    int64_t count = 0;
    for (int32_t i = 0; i < packed->slice_count; i++)
        count += packed->slices[i].length > 0 && packed->slices[i].kind == 16 * kind + width;
    return job_sum(rig->job, count);
}

static void check_each_coding(Job *job, Sample sample, enum RowKind kind, enum IndexWidth width) {
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        sample.distinct = codings[i];
        Rig *rig = rig_from_sample(job, sample);
        check_products(rig, "");
        assert_true(count_slices(rig, kind, width) > 0);
        if (width == INDEX_STEP && device_is_host(&rig->solver->device)) {
            rig_prepare(rig, 8);
            assert_true(job_max(job, rig_stored(rig)->panel.x.handle != NULL) != 0);
        }
        if (rig->rows.begin[rig->rows.count] >= MAX_VALUE_CODES)
            assert_int_equal(packed_of(rig)->code_count, codings[i] > 0 ? codings[i] + 1 : 0);
        assert_false(packed_of(rig)->narrow);
        if (sample.shape == SHAPE_HUBS)
            assert_true(job_sum(job, packed_of(rig)->hubs.count) > 0);
        rig_destroy(rig);
    }
}

void multiplies_each_index_width(void **state) {
    check_each_coding(*state, (Sample){SHAPE_BAND, {33001, 1000, 517}, 0}, ROWS_CONSECUTIVE, INDEX_DIAGONAL);
    check_each_coding(*state, (Sample){SHAPE_JITTERED, {3001, 2500, 77}, 0}, ROWS_CONSECUTIVE, INDEX_NEAR);
    check_each_coding(*state, (Sample){SHAPE_WINDOW, {3001, 2048, 77}, 0}, ROWS_CONSECUTIVE, INDEX_STEP);
    check_each_coding(*state, (Sample){SHAPE_FAR, {110001, 999, 64}, 0}, ROWS_CONSECUTIVE, INDEX_FULL);
}

void multiplies_each_row_kind(void **state) {
    check_each_coding(*state, (Sample){SHAPE_RAGGED, {17011, 3000, 130}, 0}, ROWS_LISTED, INDEX_STEP);
    check_each_coding(*state, (Sample){SHAPE_LONG, {9001, 4400, 1}, 0}, ROWS_ONE, INDEX_STEP);
    check_each_coding(*state, (Sample){SHAPE_LONG, {9100, 0, 4400}, 0}, ROWS_PIECE, INDEX_STEP);
}

void multiplies_with_hubs(void **state) {
    check_each_coding(*state, (Sample){SHAPE_HUBS, {140001, 999, 64}, 0}, ROWS_LISTED, INDEX_FULL);
}

/* The padding's zero takes a code too. The small counts surround the tables that fit a processor's registers. */
void multiplies_at_the_limits_of_value_codes(void **state) {
    static const int32_t counts[] = {1, 4, 7, 8, 15, 16, 255, 256};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        Rig *rig = rig_from_sample(*state, (Sample){SHAPE_BAND, {700, 333, 200}, counts[i]});
        check_products(rig, "");
        assert_int_equal(packed_of(rig)->code_count, counts[i] < MAX_VALUE_CODES ? counts[i] + 1 : 0);
        rig_destroy(rig);
    }
}

/* x and the sums keep all their bits, which check_close() sees. Every rank has too many values for codes. */
void multiplies_float_values(void **state) {
    static const struct {
        Shape shape;
        int32_t rows;
        enum RowKind kind;
        enum IndexWidth width;
        const char *settings;
    } cases[] = {{SHAPE_BAND, 1101, ROWS_CONSECUTIVE, INDEX_DIAGONAL, ""},
                 {SHAPE_JITTERED, 2001, ROWS_CONSECUTIVE, INDEX_NEAR, ""},
                 {SHAPE_RAGGED, 1101, ROWS_LISTED, INDEX_STEP, ""},
                 {SHAPE_RAGGED, 1101, ROWS_LISTED, INDEX_FULL, "kernel_optimizations.index_compression=false"},
                 {SHAPE_LONG, 3001, ROWS_PIECE, INDEX_STEP, ""},
                 {SHAPE_LONG, 1101, ROWS_ONE, INDEX_STEP, "kernel_optimizations.vectorized_loads=false"},
                 {SHAPE_BAND, 1101, ROWS_CONSECUTIVE, INDEX_DIAGONAL, "kernel_optimizations.loop_unrolling=false"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Rig *rig = rig_from_sample(*state, (Sample){cases[i].shape, {cases[i].rows, 500, 177}, DISTINCT_FLOATS});
        check_products(rig, cases[i].settings);
        assert_true(count_slices(rig, cases[i].kind, cases[i].width) > 0);
        assert_int_equal(packed_of(rig)->code_count, 0);
        assert_int_equal(packed_of(rig)->narrow, !rig->solver->tree.single);
        rig_destroy(rig);
    }
}

static void check_block_form(Rig *rig, const char *settings, enum TileForm form) {
    char all[128];
    text_format(all, sizeof all, "block_tiles=always %s", settings);
    check_products(rig, all);
    if (rig->job->rank == 0)
        assert_int_equal(packed_of(rig)->form, form);
}

/* But for complex numbers, the first rank's last node lacks rows, and the second rank starts inside it. */
void multiplies_each_block_form(void **state) {
    static const struct {
        Shape shape;
        enum TileForm form;
        int32_t rest; /* of the first rank's rows, past a multiple of six */
    } cases[] = {{SHAPE_PAIRS, FORM_2X2, 1}, {SHAPE_TRIPLES, FORM_3X3, 1}, {SHAPE_COMPLEX, FORM_COMPLEX, 0}};
    static const char *const settings[] = {
        "", "kernel_optimizations.vectorized_loads=false", "kernel_optimizations.loop_unrolling=false tile_size=64",
        "kernel_optimizations.vectorized_loads=false kernel_optimizations.loop_unrolling=false"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int32_t rest = cases[i].rest;
        Rig *rig = rig_from_sample(*state, (Sample){cases[i].shape, {69000 + rest, 504 - rest, 178}, FULL_VALUES});
        check_block_form(rig, "", cases[i].form);
        assert_true(count_slices(rig, ROWS_CONSECUTIVE, INDEX_STEP) > 0);
        assert_true(count_slices(rig, ROWS_CONSECUTIVE, INDEX_FULL) > 0);
        assert_true(count_slices(rig, ROWS_LISTED, INDEX_STEP) > 0);
        rig_destroy(rig);
        for (int32_t distinct = DISTINCT_FLOATS; distinct <= FULL_VALUES; distinct++) {
            rig = rig_from_sample(*state, (Sample){cases[i].shape, {3000 + rest, 504 - rest, 178}, distinct});
            for (size_t k = 0; k < COUNT_OF(settings); k++)
                check_block_form(rig, settings[k], cases[i].form);
            check_block_form(rig, "block_tiles=never", FORM_SCALAR);
            rig_destroy(rig);
        }
    }
}

/* The last of three ranks has no whole nodes, so the second one's last block reaches past its ghosts. */
void multiplies_in_patches(void **state) {
    for (int32_t form = FORM_SCALAR; form <= FORM_3X3; form++) {
        for (int32_t distinct = DISTINCT_FLOATS; distinct <= FULL_VALUES; distinct++) {
            Sample sample = mesh_samples[form];
            sample.distinct = distinct;
            Rig *rig = rig_from_sample(*state, sample);
            check_products(rig, "symmetric_tiles=always");
            const bool has_patches = rig->solver->device.properties.patch_bytes > 0;
            if (rig->job->rank == 0 && has_patches) {
                assert_true(packed_of(rig)->patch_reals > 0 && packed_of(rig)->slice_count > 1);
                assert_int_equal(packed_of(rig)->form, form);
            }
            rig_destroy(rig);
            if (!has_patches)
                skip();
        }
    }
}

void multiplies_odd_sizes_and_empty_ranks(void **state) {
    static const Sample samples[] = {{SHAPE_TRIDIAGONAL, {1, 0, 0}, 0},     {SHAPE_TRIDIAGONAL, {2, 1, 1}, 0},
                                     {SHAPE_BAND, {31, 0, 33}, 0},          {SHAPE_FAR, {63, 65, 0}, 0},
                                     {SHAPE_FAR, {64, 1, 127}, 2},          {SHAPE_EMPTY, {65, 3, 0}, 0},
                                     {SHAPE_TRIDIAGONAL, {257, 0, 129}, 0}, {SHAPE_RAGGED, {449, 53, 600}, 0}};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Rig *rig = rig_from_sample(*state, samples[i]);
        check_products(rig, "");
        check_products(rig, "kernel_optimizations.value_compression=false");
        rig_destroy(rig);
    }
}

void multiplies_with_any_optimization_off(void **state) {
    static const char *const settings[] = {"tile_size=64",
                                           "tile_size=2048",
                                           "tile_size=192",
                                           "kernel_optimizations.vectorized_loads=false",
                                           "kernel_optimizations.loop_unrolling=false",
                                           "kernel_optimizations.shared_memory_tiling=false",
                                           "kernel_optimizations.fusion=false"};
    static const Sample samples[] = {{SHAPE_BAND, {1501, 500, 77}, FEW_CODES},
                                     {SHAPE_JITTERED, {2001, 500, 77}, FULL_VALUES},
                                     {SHAPE_RAGGED, {1501, 500, 77}, MANY_CODES},
                                     {SHAPE_LONG, {4401, 500, 77}, FULL_VALUES}};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Rig *rig = rig_from_sample(*state, samples[i]);
        for (size_t k = 0; k < COUNT_OF(settings); k++)
            check_products(rig, settings[k]);
        check_products(rig, "kernel_optimizations.index_compression=false");
        for (int32_t slice = 0; slice < packed_of(rig)->slice_count; slice++)
            assert_int_equal(SLICE_INDEX_WIDTH(packed_of(rig)->slices[slice]), INDEX_FULL);
        check_products(rig, "kernel_optimizations.value_compression=false");
        assert_int_equal(packed_of(rig)->code_count, 0);
        rig_destroy(rig);
    }
}

void folds_many_partial_sums(void **state) {
    Rig *rig = rig_from_sample(*state, (Sample){SHAPE_TRIDIAGONAL, {270001, 100, 0}, FEW_CODES});
    check_products(rig, "");
    assert_true(job_max(rig->job, packed_of(rig)->slice_count) > 4096);
    rig_destroy(rig);
}
