/* Solves that are broken at chosen iterations, and go on with other ranks and devices. */
#include "base/text.h"
#include "comm/host_vector.h"
#include "driver/checkpoint/checkpoint.h"
#include "support/io_fixture.h"
#include "support/rig.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char path[] = "solve.checkpoint";
static const char model[] = "gen:jumps:12";

/* Only the last rank is interrupted. */
typedef struct Break {
    const Job *job;
    int64_t at;
    int64_t iteration;
} Break;

static void follow(void *user, const lamina_progress *progress) {
    ((Break *)user)->iteration = progress->iteration;
}

static bool has_come(void *user) {
    const Break *pause = user;
    return pause->job->rank == pause->job->ranks - 1 && pause->iteration >= pause->at;
}

static void arrange(Rig *rig, Break *pause, double every) {
    rig->solver->progress = follow;
    rig->solver->progress_user = pause;
    rig->solver->checkpointing =
        (lamina_checkpointing){.path = path, .every = every, .interrupted = has_come, .user = pause};
}

static Status solve_until(Rig *rig, int64_t iteration) {
    Break pause = {.job = rig->job, .at = iteration};
    arrange(rig, &pause, 0);
    const Status status = rig_solve(rig);
    assert_int_equal(rig->result.checkpointed, status != LAMINA_OK);
    assert_int_equal(rig->result.history_length, rig->result.iterations + 1);
    return status;
}

static void remove_file(const Job *job) {
    if (job->rank == 0)
        assert_int_equal(unlink(path), 0);
    MPI_Barrier(job->comm);
}

typedef struct Run {
    const char *matrix;
    const char *method;
    const char *devices[2]; /* of all ranks, and of rank 0 alone; they take turns */
} Run;

typedef struct Ending {
    int64_t iterations;
    int64_t solved;
    int64_t breaks;
} Ending;

static Ending run_leg(Job *job, const Run *run, int turn, int64_t until) {
    Rig *rig = rig_from_model(job, run->matrix);
    rig_start(rig, "%s %s", run->method, run->devices[turn]);
    const bool solved = solve_until(rig, until) == LAMINA_OK;
    const Ending outcome = {.iterations = rig->result.iterations, .solved = solved};
    rig_destroy(rig);
    return outcome;
}

static Ending run_in_legs(Job *job, const Run *run, int64_t leg) {
    Job alone;
    job_create(&alone, MPI_COMM_SELF, NULL, NULL);
    Ending outcome = {0};
    for (int64_t breaks = 0; !outcome.solved; breaks++) {
        const int turn = (int)(breaks % 2);
        if (turn == 0 || job->rank == 0)
            outcome = run_leg(turn == 0 ? job : &alone, run, turn, outcome.iterations + leg);
        outcome.breaks = breaks;
        MPI_Bcast(&outcome, sizeof outcome, MPI_BYTE, 0, job->comm);
    }
    job_destroy(&alone);
    if (outcome.breaks > 0)
        remove_file(job);
    return outcome;
}

static void check_broken_run(Job *job, const Run *run, double most_growth) {
    const int64_t unbroken = run_in_legs(job, run, INT32_MAX).iterations;
    const Ending broken = run_in_legs(job, run, unbroken / 8 + 1);
    if (job->rank == 0)
        print_message("%s: %s iterations, and %s with %s breaks\n", run->method, text_count(unbroken).text,
                      text_count(broken.iterations).text, text_count(broken.breaks).text);
    assert_true(broken.breaks > 0);
    assert_true((double)broken.iterations <= most_growth * (double)unbroken);
}

static void cg_loses_nothing_to_breaks(void **state) {
    static const Run runs[] = {
        {model, "method=cg pc=jacobi", {"backend=cpu", "backend=cuda"}},
        {"gen:poisson7:14", "method=cg pc=none", {"backend=cuda memory_strategy=streaming", "backend=cpu"}},
        {model, "method=cg pc=chebyshev", {"backend=cpu", "backend=cpu"}},
        {"gen:diffusion7:14", "method=cg pc=amg", {"backend=cpu", "backend=cuda"}},
        {"gen:diffusion7:12", "method=cg pc=jacobi", {"backend=cuda precision=mixed", "backend=cuda precision=mixed"}}};
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        check_broken_run(*state, &runs[i], 1.1);
}

static void the_rest_restart_from_x(void **state) {
    static const char *const methods[] = {"method=cg pc=ilu ilu_fill=1", "method=pipecg pc=jacobi",
                                          "method=minres pc=jacobi", "method=bicgstab pc=jacobi",
                                          "method=gmres pc=jacobi restart=20"};
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        check_broken_run(*state, &(Run){"gen:diffusion7:10", methods[i], {"backend=cpu", "backend=cpu"}}, 3);
}

static void a_direction_is_dropped_with_its_preconditioner(void **state) {
    Rig *rig = rig_from_model(*state, model);
    rig_start(rig, "backend=cpu method=cg pc=jacobi");
    assert_int_equal(solve_until(rig, 10), LAMINA_NOT_CONVERGED);
    rig_start(rig, "backend=cpu method=cg pc=chebyshev");
    assert_ok(rig->job, solve_until(rig, INT32_MAX));
    assert_logged(rig, LAMINA_LOG_DETAIL, "from x alone");
    remove_file(rig->job);
    rig_destroy(rig);
}

static void periodic_checkpoints_change_no_bit(void **state) {
    static const char *const methods[] = {"cg pc=jacobi", "cg pc=chebyshev", "bicgstab pc=jacobi", "gmres restart=5"};
    Rig *rig = rig_from_model(*state, "gen:diffusion7:6");
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        rig_start(rig, "backend=cuda rtol=1e-5 method=%s", methods[i]);
        assert_ok(rig->job, rig_solve(rig));
        const uint64_t bits = rig_fingerprint(rig);
        Break never = {.job = rig->job, .at = INT32_MAX};
        arrange(rig, &never, 1e-9);
        assert_ok(rig->job, rig_solve(rig));
        assert_int_equal(rig_fingerprint(rig), bits);
        assert_ok(rig->job, rig_solve(rig));
        assert_true(rig->result.resumed);
        remove_file(rig->job);
    }
    rig_destroy(rig);
}

/* As a large job does before its set-up. */
static void time_a_checkpoint(Rig *rig) {
    const RhsPair column = {.b = rig->b, .x = rig->x};
    rig->solver->checkpointing = (lamina_checkpointing){.path = path};
    Checkpoint checkpoint;
    Refinement refinement;
    assert_ok(rig->job, checkpoint_create(rig->solver, &column, 1, 1, &checkpoint));
    assert_ok(rig->job, refinement_create(rig->solver, &column, 1, &refinement));
    checkpoint_begin_batch(&checkpoint, &refinement, 0);
    checkpoint.alarm.must_measure = true;
    assert_ok(rig->job, checkpoint_between_corrections(&refinement));
    assert_false(checkpoint.alarm.must_measure);
    refinement_destroy(&refinement);
    checkpoint_destroy(&checkpoint);
}

static void a_run_that_makes_no_iteration_keeps_the_direction(void **state) {
    Rig *rig = rig_from_model(*state, model);
    rig_start(rig, "backend=cpu method=cg pc=jacobi");
    assert_int_equal(solve_until(rig, 10), LAMINA_NOT_CONVERGED);
    const int64_t iterations = rig->result.iterations;
    assert_int_equal(solve_until(rig, 0), LAMINA_NOT_CONVERGED);
    assert_int_equal(rig->result.iterations, iterations);
    assert_string_equal(rig->result.stop, "interrupted");
    time_a_checkpoint(rig);
    assert_ok(rig->job, solve_until(rig, INT32_MAX));
    assert_logged(rig, LAMINA_LOG_DETAIL, "in the checkpoint's direction");
    remove_file(rig->job);
    rig_destroy(rig);
}

/* Each rank is in a folder of its own, as on hosts that share no disk. */
static void rank_0_reads_and_writes_for_ranks_that_cannot(void **state) {
    Job *job = *state;
    char home[PATH_MAX];
    assert_non_null(getcwd(home, sizeof home));
    char folder[] = "rank-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    check_broken_run(job, &(Run){model, "method=cg pc=jacobi", {"backend=cpu", "backend=cpu"}}, 1.1);
    assert_int_equal(chdir(home), 0);
    assert_int_equal(rmdir(folder), 0);
}

enum { COLUMNS = MAX_RHS + 2 }; /* two batches */

static Status solve_columns(Rig *rig, const double *b, int64_t until) {
    const int64_t rows = rig->matrix.rows.count;
    double *x = rig_doubles(rig->job, COLUMNS * rows);
    RhsPair columns[COLUMNS];
    for (int32_t c = 0; c < COLUMNS; c++)
        columns[c] = (RhsPair){.b = b + c * rows, .x = x + c * rows};
    Break pause = {.job = rig->job, .at = until};
    arrange(rig, &pause, 0);
    const Status status = solver_solve(rig->solver, columns, COLUMNS, &rig->result);
    free(x);
    return status;
}

static void batches_of_columns_go_on_where_they_were(void **state) {
    Rig *rig = rig_from_model(*state, "gen:diffusion7:8");
    const Layout *rows = &rig->matrix.rows;
    double *b = rig_doubles(rig->job, (int64_t)COLUMNS * rows->count);
    for (int32_t c = 1; c < COLUMNS; c++) /* the first stays zero */
        host_randomize(rig->job, rows, (uint64_t)c, b + (int64_t)c * rows->count);
    rig_start(rig, "backend=cpu method=cg pc=jacobi");
    assert_ok(rig->job, solve_columns(rig, b, INT32_MAX));
    const int64_t unbroken = rig->result.iterations;
    int breaks = 0;
    for (int64_t until = 1; solve_columns(rig, b, until) != LAMINA_OK; until = rig->result.iterations + 1) {
        assert_true(rig->result.checkpointed);
        assert_true(++breaks < 4 * unbroken);
    }
    assert_true(breaks >= 2);
    assert_in_range(rig->result.iterations, unbroken - 1, unbroken + 1);
    remove_file(rig->job);
    free(b);
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cg_loses_nothing_to_breaks),
        cmocka_unit_test(the_rest_restart_from_x),
        cmocka_unit_test(a_direction_is_dropped_with_its_preconditioner),
        cmocka_unit_test(periodic_checkpoints_change_no_bit),
        cmocka_unit_test(a_run_that_makes_no_iteration_keeps_the_direction),
        cmocka_unit_test(rank_0_reads_and_writes_for_ranks_that_cannot),
        cmocka_unit_test(batches_of_columns_go_on_where_they_were),
    };
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
