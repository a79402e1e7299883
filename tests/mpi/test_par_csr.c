/* Multigrid's distributed products and transposes, held against dense loops. */
#include "base/memory.h"
#include "base/random.h"
#include "sparse/product.h"
#include "sparse/transpose.h"
#include "support/rig.h"

#include "cpu/backends.h"

#include <math.h>

/* A seeded matrix that every rank can compute whole. */
typedef struct Seeded {
    uint64_t seed;
    double density;
    const Layout *rows;
    const Layout *columns;
    int32_t height;
    int32_t width;
} Seeded;

static bool has_block(const Seeded *m, int64_t row, int64_t column) {
    return random_unit(m->seed, (uint64_t)(row * m->columns->total + column)) < m->density;
}

/* Small integers, so that every sum is exact. */
static double value_at(const Seeded *m, int64_t i, int64_t j) {
    const uint64_t bits = random_bits(m->seed + 1, (uint64_t)(i * m->columns->total * m->width + j));
    return has_block(m, i / m->height, j / m->width) ? (double)(bits % 9) + 1 : 0;
}

/* Every column of another rank is a ghost. */
static ParCsr make_matrix(Engine *engine, const Seeded *m) {
    const Layout *columns = m->columns;
    ParCsr matrix = {.rows = rows_begin(engine, m->rows->count, m->height, m->width), .columns = columns};
    Rows *rows = &matrix.rows;
    assert_ok(engine->job, ALLOCATE(&engine->job->error, matrix.ghost, columns->total));
    for (int64_t column = 0; column < columns->total; column++)
        if (column < columns->first || column >= columns->first + columns->count)
            matrix.ghost[matrix.ghosts++] = column;
    NEW_ARRAY(engine, rows->column, rows->count * columns->total);
    double *value = NEW_ARRAY(engine, rows->value, rows->count * columns->total * m->height * m->width);
    for (int32_t row = 0; row < rows->count; row++) {
        rows->begin[row] = matrix.entries;
        for (int32_t local = 0; local < columns->total; local++) {
            const int64_t column =
                local < columns->count ? columns->first + local : matrix.ghost[local - columns->count];
            if (!has_block(m, m->rows->first + row, column))
                continue;
            rows->column[matrix.entries++] = local;
            for (int32_t k = 0; k < m->height * m->width; k++)
                *value++ =
                    value_at(m, (m->rows->first + row) * m->height + k / m->width, column * m->width + k % m->width);
        }
    }
    rows->begin[rows->count] = matrix.entries;
    return matrix;
}

/* One of the rank's rows of single values, whose blocks must ascend. The caller frees it. */
static double *dense_row(Job *job, const ParCsr *matrix, int32_t i) {
    const Rows rows = matrix->rows;
    const Layout *columns = matrix->columns;
    double *dense = rig_doubles(job, columns->total * rows.width);
    for (int64_t entry = rows.begin[i / rows.height]; entry < rows.begin[i / rows.height + 1]; entry++) {
        const int32_t local = rows.column[entry];
        assert_true(entry == rows.begin[i / rows.height] || local > rows.column[entry - 1]);
        const int64_t column = local < columns->count ? columns->first + local : matrix->ghost[local - columns->count];
        for (int32_t j = 0; j < rows.width; j++)
            dense[column * rows.width + j] = rows.value[(entry * rows.height + i % rows.height) * rows.width + j];
    }
    return dense;
}

static void check_algebra(Engine *engine, const Seeded *left, const Seeded *right) {
    Job *job = engine->job;
    ParCsr a = make_matrix(engine, left), b = make_matrix(engine, right), product = {0}, transposed = {0};
    assert_ok(job, par_csr_multiply(engine, &a, &b, (ProductLimits){true, INT64_MAX}, &product));
    for (int32_t i = 0; i < left->rows->count * left->height; i++) {
        double *found = dense_row(job, &product, i);
        for (int64_t k = 0; k < left->columns->total * left->width; k++) {
            const double factor = value_at(left, left->rows->first * left->height + i, k);
            for (int64_t j = 0; factor != 0 && j < right->columns->total * right->width; j++)
                found[j] -= factor * value_at(right, k, j);
        }
        for (int64_t j = 0; j < right->columns->total * right->width; j++)
            assert_true(found[j] == 0);
        free(found);
    }
    assert_ok(job, par_csr_transpose(engine, &a, left->rows, &transposed));
    for (int32_t j = 0; j < left->columns->count * left->width; j++) {
        double *found = dense_row(job, &transposed, j);
        for (int64_t i = 0; i < left->rows->total * left->height; i++)
            assert_true(found[i] == value_at(left, i, left->columns->first * left->width + j));
        free(found);
    }
    ParCsr *const all[] = {&a, &b, &product, &transposed};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        par_csr_destroy(engine, all[i]);
}

/* Some ranks own nothing, and in the last trials a row outgrows the first table. */
static void products_and_transposes_match_dense_loops(void **state) {
    enum { TRIALS = 40, WIDE = 38 };
    static const int32_t shapes[][3] = {{1, 1, 1}, {3, 3, 6}, {6, 3, 6}, {6, 6, 6}, {2, 5, 1}, {3, 3, 3}, {1, 1, 8}};
    Job *job = *state;
    const Config config = config_defaults();
    Device device;
    assert_ok(job, device_open(job, &config, (DeviceChoice){BACKEND_CPU, &scalar_backend, 0}, &device));
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        const int32_t *shape = shapes[trial >= WIDE ? trial - WIDE : trial % COUNT_OF(shapes)];
        const double density = trial >= WIDE ? 0.5 : pow(0.5, (double)(trial % 5));
        Layout layouts[3];
        for (uint64_t k = 0; k < 3; k++) {
            const int64_t count = (int64_t)(random_bits(trial, 3 * (uint64_t)job->rank + k) % 8);
            assert_ok(job, layout_create(job, trial < WIDE ? count : k < 2 ? 2 : 900 / job->ranks, &layouts[k]));
        }
        Engine engine;
        engine_open(&engine, &device, true, 0);
        check_algebra(
            &engine, &(Seeded){4 * trial, density, &layouts[0], &layouts[1], shape[0], shape[1]},
            &(Seeded){4 * trial + 2, trial < WIDE ? density : 0.9, &layouts[1], &layouts[2], shape[1], shape[2]});
        engine_close(&engine);
        for (int32_t k = 0; k < 3; k++)
            layout_destroy(&layouts[k]);
    }
    device_close(&device);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_and_transposes_match_dense_loops)};
    return harness_run(tests, COUNT_OF(tests));
}
