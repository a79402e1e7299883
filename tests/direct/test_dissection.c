/* Nested dissection, on meshes and on graphs that are none. */
#include "support/io_fixture.h"

#include "base/integer.h"
#include "base/random.h"
#include "graph/dissection.h"
#include "graph/ordering.h"
#include "io/io.h"

#include <math.h>
#include <stdlib.h>

/* Also checks that the places are a permutation, which the sizes cover. */
static int32_t *tree_nodes(const EliminationOrder *order, int32_t rows) {
    int32_t *at_place = test_calloc((size_t)rows + 1, sizeof *at_place),
            *node = test_calloc((size_t)rows + 1, sizeof *node);
    int32_t placed = 0;
    const int32_t *size = order->sizes;
    for (int32_t level = order->levels - 1; level >= 0; level--) {
        for (int32_t index = 1 << level; index < 2 << level; index++, size++) {
            assert_in_range(*size, 0, rows - placed);
            for (int32_t k = 0; k < *size; k++)
                at_place[placed++] = index;
        }
    }
    for (int32_t row = 0; row < rows; row++) {
        assert_in_range(order->place[row], 0, rows - 1);
        node[row] = at_place[order->place[row]];
        at_place[order->place[row]] = 0;
        assert_true(node[row] > 0);
    }
    test_free(at_place);
    return node;
}

static void check_separates(const Csr *csr, const EliminationOrder *order) {
    int32_t *node = tree_nodes(order, csr->rows);
    for (int32_t row = 0; row < csr->rows; row++) {
        FOR_EACH_ENTRY (entry, csr, row) {
            const int32_t upper = (int32_t)smaller(node[row], node[csr->column[entry]]);
            int32_t lower = (int32_t)larger(node[row], node[csr->column[entry]]);
            while (lower > upper)
                lower /= 2;
            assert_int_equal(lower, upper);
        }
    }
    test_free(node);
}

static EliminationOrder dissect(const Job *whole, int threads, const Csr *csr, const int32_t *leader, Fill *estimate) {
    Job job = *whole;
    job.threads = threads;
    Dissection *dissection = NULL;
    EliminationOrder order;
    assert_ok(&job, dissection_begin(&job, csr, leader, MOST_DISSECTION_LEVELS, &dissection, estimate));
    assert_ok(&job, dissection_finish(dissection, &order));
    dissection_destroy(dissection);
    check_separates(csr, &order);
    return order;
}

static void meshes_get_less_fill_than_by_minimum_degree_as_was_foreseen(void **state) {
    static const char *const sources[] = {"gen:poisson7:28", "gen:poisson27:20", "gen:elasticity:16"};
    Job *job = *state;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        DistMatrix matrix = {0};
        lamina_matrix_info info;
        assert_ok(job, io_load_matrix(job, sources[i], NULL, NULL, &matrix, &info, NULL));
        const Csr *csr = &matrix.local;
        Fill estimate;
        EliminationOrder order = dissect(job, 1, csr, NULL, &estimate);
        int32_t *pivots = test_calloc((size_t)csr->rows, sizeof *pivots);
        double by_degree = 0;
        int64_t nonzeros = 0;
        assert_ok(job, ordering_by_degree(&job->error, csr, csr, pivots, &by_degree));
        for (int32_t row = 0; row < csr->rows; row++)
            pivots[order.place[row]] = row;
        assert_ok(job, fill_count(&job->error, csr, csr, pivots, &nonzeros));
        assert_true((double)nonzeros < 0.9 * by_degree);
        EliminationOrder threaded = dissect(job, 3, csr, NULL, &(Fill){0, 0});
        assert_memory_equal(threaded.place, order.place, (size_t)csr->rows * sizeof *order.place);
        elimination_order_destroy(&threaded);
        assert_true(fabs(log(estimate.nonzeros / (double)nonzeros)) < 0.25);
        test_free(pivots);
        elimination_order_destroy(&order);
        dist_matrix_destroy(&matrix);
    }
}

/* By its seed, a pattern has bands, empty rows, hubs, stray nonzeros and nodes of several rows. None is symmetric. */
static bool has_nonzero(uint64_t seed, int32_t row, int32_t column) {
    const int32_t side = 1 + (int32_t)(seed % 3), one = row / side, other = column / side, gap = abs(one - other);
    if (seed % 2 == 1 && one % 7 == 0)
        return false;
    if (seed % 4 >= 2 && (one == 5 || other == 11))
        return true;
    return gap <= (seed % 5 > 0) || (gap == 30 && seed % 5 > 1) ||
           (gap < 200 && random_bits(seed, (uint64_t)one << 32 | (uint64_t)other) % 4000 == 0);
}

static Csr pattern_of(Job *job, uint64_t seed, int32_t rows) {
    Csr csr;
    assert_ok(job, csr_create(&job->error, rows, rows, 40 * (int64_t)rows + 1, &csr));
    for (int32_t row = 0; row < rows; row++) {
        csr.row_begin[row + 1] = csr.row_begin[row];
        for (int32_t column = 0; column < rows; column++)
            if (has_nonzero(seed, row, column))
                csr.column[csr.row_begin[row + 1]++] = column;
    }
    return csr;
}

static void any_pattern_is_separated_alike_on_any_threads_and_pairs_stay_together(void **state) {
    for (uint64_t seed = 0; seed < 24; seed++) {
        const int32_t rows = seed < 6 ? 1 + (int32_t)(seed * seed) : 1500 + 150 * (int32_t)seed;
        Csr csr = pattern_of(*state, seed, rows);
        int32_t *leader = test_calloc((size_t)rows, sizeof *leader);
        for (int32_t row = 0; row < rows; row++)
            leader[row] = row % 10 == 0 && row + 3 < rows ? row + 3 : row;
        const int32_t *given = seed % 8 >= 4 ? leader : NULL;
        Fill estimate;
        EliminationOrder one = dissect(*state, 1, &csr, given, &estimate),
                         other = dissect(*state, 3, &csr, given, &estimate);
        assert_memory_equal(one.place, other.place, (size_t)rows * sizeof *one.place);
        assert_true(estimate.nonzeros >= rows / 2.0 && estimate.nonzeros <= (double)rows * rows);
        for (int32_t row = 0; given != NULL && row < rows; row++)
            assert_true(leader[row] == row || row < 40 || one.place[row] == one.place[leader[row]] + 1);
        test_free(leader);
        elimination_order_destroy(&one);
        elimination_order_destroy(&other);
        csr_destroy(&csr);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(meshes_get_less_fill_than_by_minimum_degree_as_was_foreseen),
        cmocka_unit_test(any_pattern_is_separated_alike_on_any_threads_and_pairs_stay_together),
    };
    return harness_run(tests, COUNT_OF(tests));
}
