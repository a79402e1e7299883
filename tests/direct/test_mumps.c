/* The direct solver, with MUMPS. */
#include "petsc/system.h"

#include "comm/host_vector.h"
#include "support/samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SIDE = 40, CELLS = SIDE * SIDE, STENCIL = 5 };

/* The entry that joins cell `from` of a square grid to itself or to a neighbour; a zero is left out. */
typedef double (*Weight)(int64_t from, int64_t to, int neighbours);

/* With several ranks, the first has no rows. */
static System *grid(const Job *job, Weight weight) {
    static int64_t begin[CELLS + 1], column[STENCIL * CELLS];
    static double value[STENCIL * CELLS];
    const int holders = job->ranks > 1 ? job->ranks - 1 : 1, place = job->rank - (job->ranks - holders);
    const int64_t first = place < 0 ? 0 : CELLS * place / holders, end = CELLS * (place + 1) / holders;
    int64_t count = 0;
    for (int64_t cell = first; cell < end; cell++) {
        const int64_t near[STENCIL] = {cell, cell - SIDE, cell + SIDE, cell - 1, cell + 1};
        const bool exists[STENCIL] = {true, cell >= SIDE, cell<CELLS - SIDE, cell % SIDE> 0, cell % SIDE < SIDE - 1};
        for (int k = 0; k < STENCIL; k++) {
            column[count] = near[k];
            value[count] = exists[k] ? weight(cell, near[k], exists[1] + exists[2] + exists[3] + exists[4]) : 0;
            count += value[count] != 0;
        }
        begin[cell - first + 1] = count;
    }
    return system_from_rows(job, &(OwnRows){end - first, end - first, begin, column, value});
}

static void check_solves(System *system, const char *name) {
    assert_ok(&system->job, system_start(system, NULL));
    assert_string_equal(direct_factors_name(&system->factors), name);
    assert_true(system_solve(system, 0, 1) < 1e-10);
    assert_int_equal(system->stop, STOP_CONVERGED);
}

static void each_kind_is_solved_to_the_same_bits_twice(void **state) {
    static const char *const cases[][2] = {{"gen:diffusion7:23", "ldlt"},
                                           {"gen:darcy:8", "ldlt"},
                                           {"gen:convection:14", "lu"},
                                           {"gen:poisson7:1", "ldlt"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        System *one = system_load(*state, cases[i][0]), *other = system_load(*state, cases[i][0]);
        check_solves(one, cases[i][1]);
        check_solves(other, cases[i][1]);
        assert_memory_equal(one->x, other->x, (size_t)one->matrix.rows.count * sizeof *one->x);
        assert_false(system_logged(one, "singular"));
        system_destroy(one);
        assert_true(system_solve(other, 0, 1) < 1e-10);
        system_destroy(other);
    }
}

static void take_new_values(System *system) {
    DirectFactors *factors = &system->factors;
    const Traits traits = traits_examine(&system->job, &system->matrix);
    const FactorWishes wishes = factors->wishes;
    assert_ok(&system->job, direct_factors_take_matrix(factors, &system->host, &traits, &system->device, &wishes));
    assert_true(factors->current.is_analysed && factors->current.dissection == NULL && !factors->is_factorised);
    assert_int_equal(factors->current.whole.content, GATHERED_NOTHING);
}

static void a_large_factorisation_is_foreseen_and_shared(void **state) {
    System *system = system_load(*state, "gen:diffusion7:46");
    const Job *job = &system->job;
    const Factorisation *f = &system->factors.current;
    assert_ok(&system->job, system_start(system, NULL));
    assert_true(job->ranks == 1 || f->whole.numbers == NULL);
    const double foreseen = direct_factors_nonzeros(&system->factors);
    assert_true(system_solve(system, 1e-11, 1) < 1e-10);
    const int64_t own = f->memory.nonzeros, all = job_sum(job, own);
    assert_true(fabs(log(foreseen / (double)all)) < 0.3);
    assert_true(job->ranks == 1 || 3 * job_max(job, own) < 2 * all);
    assert_int_equal(f->matrix.held_rows, system->matrix.rows.count);
    for (int64_t entry = 0; entry < csr_nonzeros(&system->matrix.local); entry++)
        system->matrix.local.value[entry] *= system->matrix.local.value[entry] > 0 ? 5 : 3;
    take_new_values(system);
    assert_true(system_solve(system, 1e-11, 1) < 1e-10);
    assert_true(f->matrix.is_single); /* which would have given way if they were of the old values */
    system_destroy(system);
}

static void new_values_keep_the_order_and_the_analysis(void **state) {
    System *system = system_load(*state, "gen:convection:12");
    check_solves(system, "lu");
    for (int64_t entry = 0; entry < csr_nonzeros(&system->matrix.local); entry++)
        system->matrix.local.value[entry] *= 3 + 0.1 * sample_number(5, entry);
    take_new_values(system);
    assert_true(system_solve(system, 0, 1) < 1e-10);
    system_destroy(system);
}

static double neumann(int64_t from, int64_t to, int neighbours) {
    return from == to ? 0.1 * neighbours : -0.1;
}

/* Rows and columns 7 and 8 are empty. */
static double with_holes(int64_t from, int64_t to, int neighbours) {
    return from == 7 || from == 8 || to == 7 || to == 8 ? 0 : from == to ? 2.0 * neighbours : from < to ? -1 : -0.5;
}

static void singular_systems_get_a_solution_or_a_finite_answer(void **state) {
    const Weight weights[] = {neumann, with_holes};
    for (size_t i = 0; i < COUNT_OF(weights); i++) {
        System *system = grid(*state, weights[i]);
        check_solves(system, i == 0 ? "ldlt" : "lu");
        assert_true(system_logged(system, i == 0 ? "null pivots: 1\n" : "null pivots: 2\n"));
        for (int32_t row = 0; row < system->matrix.rows.count; row++)
            system->b[row] = 1;
        assert_true(system_solve(system, 0, 1) > 1e-3);
        assert_true(host_norms(&system->job, system->x, system->matrix.rows.count).largest < 1e8);
        system_destroy(system);
    }
}

/* The condition number is 1e15. */
static double barely_held(int64_t from, int64_t to, int neighbours) {
    return from == to ? neighbours + 8e-15 : -1;
}

static double with_penalty(int64_t from, int64_t to, int neighbours) {
    return from == to && from < SIDE ? 1e30 : neumann(from, to, neighbours);
}

static double with_unequal_rows(int64_t from, int64_t to, int neighbours) {
    return pow(1e15, sample_number(3, from)) * (from == to ? neighbours + (from < SIDE) : -1);
}

static void small_pivots_of_nonsingular_systems_are_kept(void **state) {
    const Weight weights[] = {barely_held, with_penalty, with_unequal_rows};
    for (size_t i = 0; i < COUNT_OF(weights); i++) {
        System *system = grid(*state, weights[i]);
        const Layout *rows = &system->matrix.rows;
        for (int32_t row = 0; row < rows->count; row++)
            system->x[row] = 1;
        host_multiply(&system->host, system->x, system->b);
        assert_ok(&system->job, system_start(system, NULL));
        (void)system_solve(system, 0, 1);
        assert_false(system_logged(system, "singular"));
        for (int32_t row = 0; row < rows->count; row++)
            assert_true(fabs(system->x[row] - 1) < (weights[i] == barely_held ? 0.2 : 1e-9));
        system_destroy(system);
    }
}

/* The analysis counts on the diagonal, which is too small for a pivot. */
static double hollow(int64_t from, int64_t to, int neighbours) {
    (void)neighbours;
    return from == to ? 1e-4 : sample_number((uint64_t)(from + to), from * to);
}

/* Without the pairs that the matching finds, every pivot is delayed. */
static void mumps_gets_more_work_space_when_it_asks(void **state) {
    System *system = grid(*state, hollow);
    Factorisation *f = &system->factors.current;
    assert_ok(&system->job, system_start(system, NULL));
    if (system->job.rank == 0) {
        dissection_destroy(f->dissection);
        assert_ok(&system->job, dissection_begin(f->job, &f->whole.csr, NULL, 1, &f->dissection, &(Fill){0, 0}));
    }
    assert_true(system_solve(system, 0, 1) < 1e-10);
    assert_true(system_logged(system, "MUMPS asks for more work space"));
    system_destroy(system);
}

static void a_right_hand_side_that_is_not_finite_gives_zero(void **state) {
    System *system = system_load(*state, "gen:poisson7:4");
    check_solves(system, "ldlt");
    system->b[0] = NAN;
    (void)system_solve(system, 0, 1);
    assert_int_equal(system->stop, STOP_NOT_FINITE);
    assert_true(host_norms(&system->job, system->x, system->matrix.rows.count).largest == 0);
    system_destroy(system);
}

static rlim_t mapped_bytes(void) {
    char line[LAMINA_NAME_SIZE] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    assert_non_null(fgets(line, sizeof line, file));
    assert_int_equal(fclose(file), 0);
    return strtoul(line, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

static void one_rank_short_of_memory_is_a_message_for_all(void **state) {
    System *system = system_load(*state, "gen:poisson7:10");
    Job *job = &system->job;
    assert_ok(job, system_start(system, NULL));
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_AS, &usual), 0);
    if (job->rank == job->ranks - 1)
        assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){mapped_bytes() + (32 << 20), usual.rlim_max}), 0);
    const Status status = direct_factors_make(&system->factors);
    assert_int_equal(setrlimit(RLIMIT_AS, &usual), 0);
    fixture_check_refusal(job, status, LAMINA_UNAVAILABLE, "ulimit -v");
    assert_true(system_solve(system, 0, 1) < 1e-10);
    system_destroy(system);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_is_solved_to_the_same_bits_twice),
        cmocka_unit_test(a_large_factorisation_is_foreseen_and_shared),
        cmocka_unit_test(new_values_keep_the_order_and_the_analysis),
        cmocka_unit_test(singular_systems_get_a_solution_or_a_finite_answer),
        cmocka_unit_test(small_pivots_of_nonsingular_systems_are_kept),
        cmocka_unit_test(mumps_gets_more_work_space_when_it_asks),
        cmocka_unit_test(a_right_hand_side_that_is_not_finite_gives_zero),
        cmocka_unit_test(one_rank_short_of_memory_is_a_message_for_all),
    };
    return harness_run(tests, COUNT_OF(tests));
}
