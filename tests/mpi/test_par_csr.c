/* ParCsr's products, transposes, submatrices and conversions, checked against dense loops. */
#include "base/memory.h"
#include "base/random.h"
#include "sparse/convert.h"
#include "sparse/product.h"
#include "sparse/submatrix.h"
#include "sparse/transpose.h"
#include "support/io_fixture.h"
#include "support/rig.h"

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
        rows->begin[row] = matrix.nonzeros;
        for (int32_t local = 0; local < columns->total; local++) {
            const int64_t column =
                local < columns->count ? columns->first + local : matrix.ghost[local - columns->count];
            if (!has_block(m, m->rows->first + row, column))
                continue;
            rows->column[matrix.nonzeros++] = local;
            for (int32_t k = 0; k < m->height * m->width; k++)
                *value++ =
                    value_at(m, (m->rows->first + row) * m->height + k / m->width, column * m->width + k % m->width);
        }
    }
    rows->begin[rows->count] = matrix.nonzeros;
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
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        const int32_t *shape = shapes[trial >= WIDE ? trial - WIDE : trial % COUNT_OF(shapes)];
        const double density = trial >= WIDE ? 0.5 : pow(0.5, (double)(trial % 5));
        Layout layouts[3];
        for (uint64_t k = 0; k < 3; k++) {
            const int64_t count = (int64_t)(random_bits(trial, 3 * (uint64_t)job->rank + k) % 8);
            assert_ok(job, layout_create(job, trial < WIDE ? count : k < 2 ? 2 : 900 / job->ranks, &layouts[k]));
        }
        Engine engine;
        engine_open_host(&engine, job);
        check_algebra(
            &engine, &(Seeded){4 * trial, density, &layouts[0], &layouts[1], shape[0], shape[1]},
            &(Seeded){4 * trial + 2, trial < WIDE ? density : 0.9, &layouts[1], &layouts[2], shape[1], shape[2]});
        engine_close(&engine);
        for (int32_t k = 0; k < 3; k++)
            layout_destroy(&layouts[k]);
    }
}

/* The whole matrix by way of a DistMatrix, whose invariants it checks. The caller frees it. */
static double *dense_copy(Engine *engine, const ParCsr *matrix) {
    DistMatrix copy;
    assert_ok(engine->job, par_csr_to_dist_matrix(engine, matrix, &copy));
    assert_int_equal(copy.rows.count, matrix->rows.count * matrix->rows.height);
    assert_int_equal(copy.columns.count, matrix->columns->count * matrix->rows.width);
    assert_int_equal(csr_nonzeros(&copy.local), matrix->nonzeros * matrix->rows.height * matrix->rows.width);
    fixture_check_rows(engine->job, &copy);
    double *dense = fixture_dense(engine->job, &copy);
    dist_matrix_destroy(&copy);
    return dense;
}

typedef void Trial(Engine *engine, uint64_t trial, const Layout layouts[2]);

/* Some ranks own nothing. */
static void run_trials(Job *job, Trial *check) {
    enum { TRIALS = 24 };
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        Layout layouts[2];
        for (uint64_t k = 0; k < 2; k++)
            assert_ok(job,
                      layout_create(job, (int64_t)(random_bits(trial, 2 * (uint64_t)job->rank + k) % 6), &layouts[k]));
        Engine engine;
        engine_open_host(&engine, job);
        check(&engine, trial, layouts);
        assert_int_equal(engine.arena.count + engine.host_arena.count, 1); /* only the tally is left */
        engine_close(&engine);
        layout_destroy(&layouts[0]);
        layout_destroy(&layouts[1]);
    }
}

static double density_of(uint64_t trial) {
    return pow(0.5, (double)(trial % 4));
}

static void check_galerkin(Engine *engine, uint64_t trial, const Layout layouts[2]) {
    const Layout *fine = &layouts[0], *coarse = &layouts[1];
    const int32_t block_size = 1 + (int32_t)(trial % 3), width = 1 + (int32_t)(trial / 3 % 2);
    const Seeded r = {6 * trial, density_of(trial), coarse, fine, width, block_size};
    const Seeded a = {6 * trial + 2, density_of(trial), fine, fine, block_size, block_size};
    const Seeded p = {6 * trial + 4, 0.4, fine, coarse, block_size, width};
    ParCsr all[] = {
        make_matrix(engine, &r), make_matrix(engine, &a), make_matrix(engine, &p), {.nonzeros = 0}, {.nonzeros = 0}};
    Galerkin factors = {.r = &all[0], .a = &all[1], .p = &all[2]};
    assert_ok(engine->job, par_csr_galerkin(engine, &factors, &all[3]));
    double *found = dense_copy(engine, &all[3]);
    const int64_t n = coarse->total * width, inner = fine->total * block_size;
    for (int64_t at = 0; at < n * n; at++) {
        double sum = 0;
        for (int64_t k = 0; k < inner * inner; k++)
            sum +=
                value_at(&r, at / n, k / inner) * value_at(&a, k / inner, k % inner) * value_at(&p, k % inner, at % n);
        assert_true(found[at] == sum);
    }
    free(found);
    factors.most_terms = 1;
    assert_ok(engine->job, par_csr_galerkin(engine, &factors, &all[4]));
    assert_true(all[4].rows.begin == NULL || job_sum(engine->job, all[3].nonzeros) <= 2);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        par_csr_destroy(engine, &all[i]);
}

static void galerkin_products_match_dense_loops(void **state) {
    run_trials(*state, check_galerkin);
}

static int32_t field_of(uint64_t trial, int64_t index) {
    return 1000 * (int32_t)(random_bits(trial + 77, (uint64_t)index) % 3) - 1000;
}

/* Lists in `global` the members on all ranks. */
static IndexSet make_set(Job *job, uint64_t trial, const Layout *layout, const int32_t *chosen, int32_t count,
                         int64_t *global) {
    int32_t field[8];
    for (int32_t i = 0; i < layout->count; i++)
        field[i] = field_of(trial, layout->first + i);
    IndexSet set;
    assert_ok(job, index_set_of_fields(job, field, layout->count, chosen, count, &set));
    int64_t members = 0;
    for (int64_t index = 0; index < layout->total; index++)
        for (int32_t k = 0; k < count; k++)
            if (field_of(trial, index) == chosen[k])
                global[members++] = index;
    assert_int_equal(set.layout.total, members);
    for (int32_t i = 0; i < set.layout.count; i++)
        assert_int_equal(layout->first + set.local[i], global[set.layout.first + i]);
    return set;
}

/* As blocks on the engine, and where they are single values also from one DistMatrix to another. */
static void check_submatrix(Engine *engine, uint64_t trial, const Layout layouts[2]) {
    static const int32_t fields[] = {1000, -1000, 0, 1000, 5};
    Job *job = engine->job;
    const int32_t block_size = 1 + (int32_t)(trial % 2);
    const Seeded a = {2 * trial, density_of(trial / 2), &layouts[0], &layouts[0], block_size, block_size};
    int64_t old_row[64] = {0}, old_column[64] = {0};
    IndexSet rows = make_set(job, trial, a.rows, fields + trial % 3, 2, old_row);
    IndexSet columns =
        make_set(job, trial, a.rows, fields + trial % 5, trial % 5 < 2 ? 3 - (int32_t)(trial % 5) : 1, old_column);
    ParCsr whole = make_matrix(engine, &a), part = {0};
    assert_ok(job, par_csr_submatrix(engine, &whole, &rows, &columns, &part));
    double *found = dense_copy(engine, &part);
    const int64_t height = rows.layout.total * block_size, width = columns.layout.total * block_size;
    for (int64_t i = 0; i < height; i++)
        for (int64_t j = 0; j < width; j++)
            assert_true(found[i * width + j] == value_at(&a, old_row[i / block_size] * block_size + i % block_size,
                                                         old_column[j / block_size] * block_size + j % block_size));
    if (block_size == 1) {
        DistMatrix to;
        assert_ok(job, par_csr_to_dist_matrix(engine, &part, &to));
        fixture_check_rows(job, &to);
        double *again = fixture_dense(job, &to);
        assert_memory_equal(again, found, (size_t)(height * width) * sizeof *found);
        free(again);
        dist_matrix_destroy(&to);
    }
    free(found);
    par_csr_destroy(engine, &whole);
    par_csr_destroy(engine, &part);
    index_set_destroy(&rows);
    index_set_destroy(&columns);
}

static void submatrices_match_dense_loops(void **state) {
    run_trials(*state, check_submatrix);
}

static void check_conversions(Engine *engine, uint64_t trial, const Layout layouts[2]) {
    const int32_t block_size = 1 + (int32_t)(trial % 3);
    const Seeded a = {2 * trial, density_of(trial), &layouts[0], &layouts[0], block_size, block_size};
    ParCsr blocks = make_matrix(engine, &a);
    DistMatrix expanded;
    assert_ok(engine->job, par_csr_to_dist_matrix(engine, &blocks, &expanded));
    assert_int_equal(expanded.node_rows, block_size > 1 ? block_size : 0);
    ParCsr view = par_csr_view(engine, &expanded);
    assert_ptr_equal(view.rows.value, expanded.local.value);
    assert_ptr_equal(view.ghost, expanded.ghost);
    ParCsr again = par_csr_in_blocks(engine, &view, block_size, a.rows);
    assert_int_equal(again.nonzeros, blocks.nonzeros);
    double *found = dense_copy(engine, &again);
    const int64_t n = a.rows->total * block_size;
    for (int64_t at = 0; at < n * n; at++)
        assert_true(found[at] == value_at(&a, at / n, at % n));
    free(found);
    par_csr_destroy(engine, &blocks);
    par_csr_destroy(engine, &view);
    par_csr_destroy(engine, &again);
    dist_matrix_destroy(&expanded);
}

static void blocks_expand_to_a_dist_matrix_and_back(void **state) {
    run_trials(*state, check_conversions);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_and_transposes_match_dense_loops),
                                       cmocka_unit_test(galerkin_products_match_dense_loops),
                                       cmocka_unit_test(submatrices_match_dense_loops),
                                       cmocka_unit_test(blocks_expand_to_a_dist_matrix_and_back)};
    return harness_run(tests, COUNT_OF(tests));
}
