/* Overlapping subdomains, checked against a breadth-first search of the dense matrix. */
#include "base/random.h"
#include "sparse/subdomain.h"
#include "support/io_fixture.h"
#include "support/samples.h"

#include <stdlib.h>

enum { MOST_RANK_ROWS = 14, MOST_ROWS = 8 * MOST_RANK_ROWS, TRIALS = 16, OUTSIDE = INT32_MAX };

/* The pattern is not symmetric, and some ranks own nothing. */
static DistMatrix draw_matrix(Job *job, uint64_t seed) {
    const int32_t count =
        (seed + (uint64_t)job->rank) % 5 == 4 ? 0 : (int32_t)(random_bits(seed, (uint64_t)job->rank) % MOST_RANK_ROWS);
    const int64_t first = job_sum_before(job, count), total = job_sum(job, count);
    assert_true(total <= MOST_ROWS);
    int64_t begin[MOST_RANK_ROWS + 1] = {0}, column[MOST_RANK_ROWS * MOST_ROWS];
    double value[MOST_RANK_ROWS * MOST_ROWS];
    for (int32_t row = 0; row < count; row++) {
        begin[row + 1] = begin[row];
        for (int64_t j = 0; j < total; j++) {
            const int64_t place = (first + row) * total + j;
            column[begin[row + 1]] = j;
            value[begin[row + 1]] = sample_number(seed, place);
            begin[row + 1] += random_unit(seed + 99, (uint64_t)place) * (double)total < (double)(1 + seed % 3);
        }
    }
    DistMatrix matrix;
    assert_ok(job, dist_matrix_from_rows(job, &(OwnRows){count, count, begin, column, value}, &matrix));
    return matrix;
}

/* The number of steps from the rank's own rows to each row. */
static void find_distances(const Layout *rows, const double *dense, int32_t *distance) {
    const int64_t n = rows->total;
    for (int64_t i = 0; i < n; i++)
        distance[i] = i >= rows->first && i < rows->first + rows->count ? 0 : OUTSIDE;
    for (int32_t step = 0; step < n; step++)
        for (int64_t at = 0; at < n * n; at++)
            if (dense[at] != 0 && distance[at / n] == step && distance[at % n] == OUTSIDE)
                distance[at % n] = step + 1;
}

static void check_subdomain(const Layout *rows, const double *dense, const int32_t *distance,
                            const Subdomain *subdomain) {
    int64_t global[MOST_ROWS];
    int32_t size = 0;
    for (; size < rows->count; size++)
        global[size] = rows->first + size;
    for (int64_t i = 0; i < rows->total; i++)
        if (distance[i] > 0 && distance[i] <= subdomain->overlap)
            global[size++] = i;
    const Csr *csr = &subdomain->matrix.local;
    assert_int_equal(csr->rows, size);
    assert_int_equal(csr->columns, size);
    assert_int_equal(subdomain->remotes, size - rows->count);
    for (int32_t i = 0; i < size; i++) {
        assert_true(i < rows->count || subdomain->remote[i - rows->count] == global[i]);
        int64_t entry = csr->row_begin[i];
        for (int32_t j = 0; j < size; j++) {
            const double expected = dense[global[i] * rows->total + global[j]];
            if (expected == 0)
                continue;
            assert_int_equal(csr->column[entry], j);
            assert_true(csr->value[entry++] == expected);
        }
        assert_int_equal(entry, csr->row_begin[i + 1]);
    }
}

static int64_t remote_nonzeros(int64_t n, const double *dense, const int32_t *distance, int32_t overlap) {
    int64_t nonzeros = 0;
    for (int64_t at = 0; at < n * n; at++)
        nonzeros += dense[at] != 0 && distance[at / n] > 0 && distance[at / n] <= overlap;
    return nonzeros;
}

/* Only the last rank has a limit. */
static void check_overlaps(Job *job, uint64_t seed, int64_t most_nonzeros) {
    static const int32_t overlaps[] = {0, 1, 2, 3, 1000};
    DistMatrix matrix = draw_matrix(job, seed);
    double *dense = fixture_dense(job, &matrix);
    int32_t distance[MOST_ROWS] = {0};
    find_distances(&matrix.rows, dense, distance);
    Job alone;
    job_create_local(&alone, job);
    const int64_t limit = job->rank == job->ranks - 1 ? most_nonzeros : 0;
    for (size_t i = 0; i < COUNT_OF(overlaps); i++) {
        int32_t allowed = overlaps[i];
        while (limit > 0 && remote_nonzeros(matrix.rows.total, dense, distance, allowed) > limit)
            allowed--;
        Subdomain subdomain;
        assert_ok(job, subdomain_create(job, &alone, &matrix,
                                        (SubdomainRequest){.overlap = overlaps[i], .most_remote_nonzeros = limit},
                                        &subdomain));
        assert_int_equal(subdomain.overlap, -job_max(job, -allowed));
        check_subdomain(&matrix.rows, dense, distance, &subdomain);
        subdomain_destroy(&subdomain);
    }
    job_destroy(&alone);
    free(dense);
    dist_matrix_destroy(&matrix);
}

static void a_subdomain_holds_the_rows_within_its_overlap(void **state) {
    for (uint64_t seed = 0; seed < TRIALS; seed++)
        check_overlaps(*state, seed, 0);
}

static void one_ranks_limit_cuts_the_overlap_short_on_all(void **state) {
    for (uint64_t seed = 0; seed < TRIALS; seed++)
        check_overlaps(*state, seed, 1 + 2 * (int64_t)seed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_subdomain_holds_the_rows_within_its_overlap),
                                       cmocka_unit_test(one_ranks_limit_cuts_the_overlap_short_on_all)};
    return harness_run(tests, COUNT_OF(tests));
}
