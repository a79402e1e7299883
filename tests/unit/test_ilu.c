/* The host's side of the incomplete factors, on seeded random matrices. */
#include "base/random.h"
#include "graph/matching.h"
#include "graph/ordering.h"
#include "precond/ilu/inverse.h"
#include "support/rig.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 60, SEEDS = 60 };

typedef struct Dense {
    int32_t rows;
    double at[MOST_ROWS][MOST_ROWS];
} Dense;

/* Entries spread over 12 digits. A cyclic shift makes the pattern regular, and leaves the diagonal mostly empty. */
static Dense draw(uint64_t seed, int32_t rows, double density) {
    Dense a = {.rows = rows};
    for (int32_t i = 0; i < rows; i++) {
        for (int32_t j = 0; j < rows; j++) {
            const int32_t place = i * rows + j;
            if (j == (i + 1) % rows || random_unit(seed, (uint64_t)place) < density)
                a.at[i][j] =
                    sample_number(seed + 1000, place) * pow(1e3, sample_number(seed, i) + sample_number(~seed, j));
        }
    }
    return a;
}

static Csr to_csr(Job *job, const Dense *a) {
    Csr csr;
    assert_ok(job, csr_create(&job->error, a->rows, a->rows, (int64_t)a->rows * a->rows, &csr));
    int64_t entries = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        for (int32_t j = 0; j < a->rows; j++) {
            csr.column[entries] = j;
            csr.value[entries] = a->at[i][j];
            entries += a->at[i][j] != 0;
        }
        csr.row_begin[i + 1] = entries;
    }
    return csr;
}

static void check_permutation(const int32_t *order, int32_t rows) {
    bool seen[MOST_ROWS] = {false};
    for (int32_t i = 0; i < rows; i++) {
        assert_in_range(order[i], 0, rows - 1);
        assert_false(seen[order[i]]);
        seen[order[i]] = true;
    }
}

/* A diagonal of ones with nothing larger proves that no other matching has a larger product. */
static void the_matching_puts_the_largest_entries_on_the_diagonal(void **state) {
    Job *job = *state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Dense a = draw(seed, 1 + (int32_t)seed % MOST_ROWS, 0.1);
        const bool singular = seed % 3 == 2;
        for (int32_t i = 0; singular && i < a.rows; i++)
            a.at[i][0] = a.at[a.rows / 2][i] = 0;
        Csr csr = to_csr(job, &a);
        Matching matching;
        assert_ok(job, matching_create(&job->error, job->threads, &csr, &matching));
        check_permutation(matching.row_of, a.rows);
        for (int32_t i = 0; i < a.rows; i++) {
            for (int32_t j = 0; j < a.rows; j++) {
                const double scaled = fabs(matching.row_scale[i] * a.at[i][j] * matching.column_scale[j]);
                assert_true(scaled < 1 + 1e-10 && (singular || matching.row_of[j] != i || scaled > 1 - 1e-10));
            }
        }
        matching_destroy(&matching);
        csr_destroy(&csr);
    }
}

static int32_t count_triangle(const Dense *a, const int32_t *order) {
    bool joined[MOST_ROWS][MOST_ROWS];
    for (int32_t i = 0; i < a->rows; i++)
        for (int32_t j = 0; j < a->rows; j++)
            joined[i][j] = a->at[order[i]][order[j]] != 0 || a->at[order[j]][order[i]] != 0;
    int32_t entries = 0;
    for (int32_t k = 0; k < a->rows; k++) {
        for (int32_t i = k + 1; i < a->rows; i++) {
            entries += joined[k][i];
            for (int32_t j = k + 1; j < a->rows; j++)
                joined[i][j] = joined[i][j] || (joined[k][i] && joined[k][j]);
        }
    }
    return entries;
}

static void the_order_cuts_the_fill_and_foretells_it(void **state) {
    Job *job = *state;
    int32_t natural[MOST_ROWS];
    for (int32_t i = 0; i < MOST_ROWS; i++)
        natural[i] = i;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const Dense a = draw(seed, MOST_ROWS, 0.01 + 0.0005 * (double)seed);
        Csr csr = to_csr(job, &a);
        Csr transposed;
        assert_ok(job, csr_transpose(&job->error, &csr, &transposed));
        int32_t order[MOST_ROWS];
        double triangle = 0;
        assert_ok(job, ordering_by_degree(&job->error, &csr, &transposed, order, &triangle));
        check_permutation(order, a.rows);
        assert_int_equal(count_triangle(&a, order), (int32_t)triangle);
        assert_true(triangle < 0.8 * count_triangle(&a, natural));
        csr_destroy(&csr);
        csr_destroy(&transposed);
    }
}

/* Within a level the tasks run backward, which only works if none needs another. */
static void substitute(Job *job, const Substitution *list, bool in_levels, const double *r, double *z) {
    double *slots = rig_doubles(job, list->inputs + list->tasks);
    memcpy(slots, r, (size_t)list->inputs * sizeof *r);
    for (int32_t level = 0; level < list->levels; level++) {
        const int32_t begin = list->level_begin[level], end = list->level_begin[level + 1];
        for (int32_t turn = begin; turn < end; turn++) {
            const int32_t task = in_levels ? begin + end - 1 - turn : turn;
            for (int32_t term = list->task_begin[task]; term < list->task_begin[task + 1]; term++)
                slots[list->inputs + task] += list->factor[term] * slots[list->source[term]];
        }
    }
    for (int32_t i = 0; i < list->outputs; i++)
        z[i] = slots[list->output_slot[i]];
    free(slots);
}

static void check_inverse(Job *job, const Dense *a, const Substitution *list, bool in_levels) {
    double r[MOST_ROWS];
    double z[MOST_ROWS] = {0};
    for (int32_t i = 0; i < a->rows; i++)
        r[i] = sample_number(5, i);
    substitute(job, list, in_levels, r, z);
    for (int32_t i = 0; i < a->rows; i++) {
        double left = r[i];
        double size = 0;
        for (int32_t j = 0; j < a->rows; j++) {
            left -= a->at[i][j] * z[j];
            size += fabs(a->at[i][j] * z[j]);
        }
        assert_true(fabs(left) < 1e-7 * size);
    }
}

static void complete_factors_invert_and_others_keep_to_the_budget(void **state) {
    Job *job = *state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const Dense a = draw(seed, 1 + (int32_t)seed % MOST_ROWS, 0.2);
        for (int32_t complete = 0; complete < 2; complete++) {
            Csr csr = to_csr(job, &a);
            const InverseRequest request = {
                .budget = complete ? (int64_t)a.rows * a.rows : csr_nonzeros(&csr), .outputs = a.rows, .threads = 1};
            Substitution list;
            Substitution leveled;
            InverseSummary summary;
            assert_ok(job, inverse_create(&job->error, &csr, &request, &list, &summary));
            assert_ok(job, substitution_in_levels(&job->error, &list, &leveled));
            assert_true(summary.nonzeros <= request.budget);
            if (complete) {
                check_inverse(job, &a, &list, false);
                check_inverse(job, &a, &leveled, true);
            }
            substitution_destroy(&list);
            substitution_destroy(&leveled);
        }
    }
}

static void cholesky_factors_shift_an_indefinite_matrix(void **state) {
    Job *job = *state;
    Csr csr = to_csr(job, &(Dense){2, {{1, 2}, {2, 1}}});
    Substitution list;
    InverseSummary summary;
    assert_ok(job, inverse_create(&job->error, &csr, &(InverseRequest){true, 1, 4, 2, 1, false}, &list, &summary));
    assert_true(summary.shift > 1 && summary.shift <= 4);
    substitution_destroy(&list);
}

/* Five points, with a drift unless it is symmetric. */
static Csr grid(Job *job, int32_t side, bool symmetric) {
    Csr csr;
    assert_ok(job, csr_create(&job->error, side * side, side * side, 5 * (int64_t)side * side, &csr));
    for (int32_t row = 0; row < csr.rows; row++) {
        const int32_t offsets[] = {-side, row % side > 0 ? -1 : csr.rows, 0, (row + 1) % side > 0 ? 1 : csr.rows, side};
        int64_t end = csr.row_begin[row];
        for (const int32_t *offset = offsets; offset < offsets + COUNT_OF(offsets); offset++) {
            if (row + *offset < 0 || row + *offset >= csr.rows)
                continue;
            csr.column[end] = row + *offset;
            csr.value[end++] = *offset == 0 ? 4 : symmetric ? -1 : *offset < 0 ? -1.25 : -0.75;
        }
        csr.row_begin[row + 1] = end;
    }
    return csr;
}

enum { SIDE = 130, POINTS = SIDE * SIDE };

/* Returns the factors' answer to the row sums, which is 1 if they are exact. */
static double *solve_for_ones(Job *job, InverseRequest request, InverseSummary *summary) {
    Csr csr = grid(job, SIDE, request.symmetric);
    double *r = rig_doubles(job, POINTS), *z = rig_doubles(job, POINTS);
    for (int32_t row = 0; row < POINTS; row++)
        FOR_EACH_ENTRY (entry, &csr, row)
            r[row] += csr.value[entry];
    Substitution list;
    assert_ok(job, inverse_create(&job->error, &csr, &request, &list, summary));
    substitute(job, &list, false, r, z);
    substitution_destroy(&list);
    free(r);
    return z;
}

/* The complete factors have 53 nonzeros a row, so the smaller budget makes earlier waves give up entries. */
static void threads_change_no_bit_of_the_factors(void **state) {
    Job *job = *state;
    for (int32_t variant = 0; variant < 4; variant++) {
        const bool is_complete = variant >= 2;
        InverseRequest request = {variant % 2 == 1, 1, (is_complete ? 80 : 36) * (int64_t)POINTS, POINTS, 1, false};
        InverseSummary summary;
        double *alone = solve_for_ones(job, request, &summary);
        request.threads = 4;
        double *together = solve_for_ones(job, request, &summary);
        assert_memory_equal(alone, together, POINTS * sizeof *alone);
        assert_true(summary.nonzeros <= request.budget);
        assert_true(is_complete || (summary.drop > 1e-7 && 4 * summary.nonzeros > 3 * request.budget));
        for (int32_t row = 0; row < POINTS; row++)
            assert_true(fabs(alone[row] - 1) < (is_complete ? 1e-10 : 0.5));
        free(alone);
        free(together);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_matching_puts_the_largest_entries_on_the_diagonal),
        cmocka_unit_test(the_order_cuts_the_fill_and_foretells_it),
        cmocka_unit_test(complete_factors_invert_and_others_keep_to_the_budget),
        cmocka_unit_test(threads_change_no_bit_of_the_factors),
        cmocka_unit_test(cholesky_factors_shift_an_indefinite_matrix),
    };
    return harness_run(tests, COUNT_OF(tests));
}
