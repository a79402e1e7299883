/* The matching across ranks, and the matrix that it moves, checked against the dense matrix. */
#include "base/random.h"
#include "graph/auction.h"
#include "sparse/redistribution.h"
#include "support/io_fixture.h"
#include "support/samples.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 61, TRIALS = 9, STRIDE = 17 };

/* Row i has a 1 in column STRIDE i + 1, a few entries that are far smaller, and then both sides are scaled. A singular
 * one has several rows with only the first column. The last trial leaves rank 0 without rows. */
static DistMatrix draw_matrix(Job *job, uint64_t seed, bool is_singular) {
    const int idle = seed == TRIALS - 1 && job->ranks > 1, ranks = job->ranks - idle, rank = job->rank - idle;
    const int64_t first = rank < 0 ? 0 : ROWS * rank / ranks, count = ROWS * (rank + 1) / ranks - first;
    int64_t begin[ROWS + 1] = {0}, column[ROWS * ROWS];
    double value[ROWS * ROWS];
    for (int64_t i = first; i < first + count; i++) {
        int64_t end = begin[i - first];
        for (int64_t j = 0; j < ROWS; j++) {
            const bool is_large = j == (STRIDE * i + 1) % ROWS;
            column[end] = j;
            value[end] = (is_large ? 1 : 0.01) * pow(1e3, sample_number(seed, i)) * pow(30, sample_number(~seed, j));
            end += is_singular && i % 20 == 0 ? j == 0 : is_large || random_unit(seed, (uint64_t)(i * ROWS + j)) < 0.08;
        }
        begin[i - first + 1] = end;
    }
    DistMatrix matrix;
    assert_ok(job, dist_matrix_from_rows(job, &(OwnRows){count, count, begin, column, value}, &matrix));
    return matrix;
}

/* Gives every rank the row of every column. */
static void match(Job *job, const DistMatrix *matrix, int64_t *row_of) {
    HostOperator host;
    assert_ok(job, host_operator_create(job, matrix, &host));
    assert_ok(job, auction_match(&host, row_of + matrix->rows.first));
    host_operator_destroy(&host);
    MPI_Allreduce(MPI_IN_PLACE, row_of, ROWS, MPI_INT64_T, MPI_SUM, job->comm);
}

static void the_auction_finds_the_large_entries_and_always_a_permutation(void **state) {
    Job *job = *state;
    for (uint64_t seed = 0; seed < TRIALS + TRIALS; seed++) {
        const bool is_singular = seed >= TRIALS;
        DistMatrix matrix = draw_matrix(job, seed % TRIALS, is_singular);
        double *dense = fixture_dense(job, &matrix);
        int64_t row_of[ROWS] = {0};
        match(job, &matrix, row_of);
        bool seen[ROWS] = {false};
        int32_t zeros = 0;
        for (int64_t j = 0; j < ROWS; j++) {
            assert_in_range(row_of[j], 0, ROWS - 1);
            assert_false(seen[row_of[j]]);
            seen[row_of[j]] = true;
            zeros += dense[row_of[j] * ROWS + j] == 0;
            assert_true(is_singular || (STRIDE * row_of[j] + 1) % ROWS == j);
        }
        assert_true(is_singular ? zeros >= 3 && zeros <= 6 : zeros == 0);
        free(dense);
        dist_matrix_destroy(&matrix);
    }
}

static void check_transfer(Job *job, const Transfer *transfer, const Layout *from, const int64_t *expected) {
    int64_t own[ROWS], wanted[ROWS];
    for (int32_t i = 0; i < from->count; i++)
        own[i] = from->first + i;
    Engine engine;
    engine_open_host(&engine, job);
    assert_ok(job, transfer_items(&engine, transfer, own, wanted, sizeof *own));
    engine_close(&engine);
    for (int32_t i = 0; i < transfer->count; i++)
        assert_int_equal(wanted[i], expected[i]);
}

static void rows_move_to_their_columns_and_to_the_last_rank(void **state) {
    Job *job = *state;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        DistMatrix given = draw_matrix(job, seed, false);
        int64_t row_of[ROWS], same[ROWS];
        for (int64_t j = 0; j < ROWS; j++) {
            same[j] = j;
            row_of[j] = seed % 3 == 0 ? j : (7 * j + 3) % ROWS;
        }
        const int64_t unknowns = seed % 2 == 1 ? given.rows.count : job->rank == job->ranks - 1 ? ROWS : 0;
        Redistribution moved;
        assert_ok(job, redistribution_create(job, &given, unknowns, seed % 3 == 0 ? NULL : row_of + given.rows.first,
                                             &moved));
        assert_int_equal(moved.matrix.rows.count, unknowns);
        double *before = fixture_dense(job, &given), *after = fixture_dense(job, &moved.matrix);
        for (int64_t j = 0; j < ROWS; j++)
            assert_memory_equal(after + j * ROWS, before + row_of[j] * ROWS, ROWS * sizeof *after);
        check_transfer(job, &moved.rhs, &given.rows, row_of + moved.matrix.rows.first);
        check_transfer(job, &moved.solution, &moved.matrix.rows, same + given.rows.first);
        free(before);
        free(after);
        redistribution_destroy(&moved);
        dist_matrix_destroy(&given);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_auction_finds_the_large_entries_and_always_a_permutation),
                                       cmocka_unit_test(rows_move_to_their_columns_and_to_the_last_rank)};
    return harness_run(tests, COUNT_OF(tests));
}
