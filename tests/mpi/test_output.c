/* Output files: exact digits, and whole or not at all. */
#include "base/random.h"
#include "io/io.h"
#include "io/output.h"
#include "io/save.h"
#include "support/io_fixture.h"

#include <fcntl.h>
#include <float.h>
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OWN_VALUES = 3000 };

static double value_at(int64_t index) {
    static const double special[] = {0.0, -0.0, 0.1, 1e23, DBL_MAX, -DBL_MIN, DBL_TRUE_MIN, 0x1p53};
    if (index < (int64_t)COUNT_OF(special))
        return special[index];
    const uint64_t bits = random_bits(7, (uint64_t)index);
    double value = 0.0;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value) ? value : 1.0;
}

/* The second rank owns nothing. */
static Status save_values(Job *job, const char *path, Layout *layout) {
    double values[OWN_VALUES];
    assert_ok(job, layout_create(job, job->rank == 1 ? 0 : OWN_VALUES, layout));
    for (int32_t k = 0; k < layout->count; k++)
        values[k] = value_at(layout->first + k);
    return io_save_vector(job, (Destination){.path = path}, "x",
                          &(DistVector){layout, 1, VECTOR_REAL, .values = values});
}

static Status save(Job *job, const char *path) {
    Layout layout;
    const Status status = save_values(job, path, &layout);
    layout_destroy(&layout);
    return status;
}

static void check_same_bits(double value, double expected) {
    assert_true(value == expected && !signbit(value) == !signbit(expected));
}

/* Reads with the C library alone. */
static void check_file(const Job *job, const char *path, const char *first_line) {
    FILE *in = fopen(path, "r");
    assert_non_null(in);
    char line[64];
    if (first_line != NULL)
        assert_string_equal(fgets(line, sizeof line, in), first_line);
    assert_string_equal(fgets(line, sizeof line, in), "%%MatrixMarket matrix array real general\n");
    char *rest = NULL;
    const int64_t total = strtoll(fgets(line, sizeof line, in), &rest, 10);
    assert_string_equal(rest, " 1\n");
    assert_int_equal(total, OWN_VALUES * (job->ranks - (job->ranks > 1)));
    for (int64_t k = 0; k < total; k++) {
        check_same_bits(strtod(fgets(line, sizeof line, in), NULL), value_at(k));
        if (k == 2)
            assert_string_equal(line, "0.1\n");
    }
    assert_null(fgets(line, sizeof line, in));
    assert_int_equal(fclose(in), 0);
}

static void check_no_draft(const Job *job) {
    glob_t found;
    assert_int_equal(glob(".lamina-*", 0, NULL, &found), GLOB_NOMATCH);
    MPI_Barrier(job->comm);
}

static void every_bit_survives(void **state) {
    Job job = *(Job *)*state;
    job.threads = 3;
    Layout layout;
    assert_ok(&job, save_values(&job, "x.mtx", &layout));
    check_file(&job, "x.mtx", NULL);
    double values[OWN_VALUES];
    assert_ok(&job,
              io_load_vector(&job, "x.mtx", (VectorRole){0}, &(DistVector){&layout, 1, VECTOR_REAL, .values = values}));
    for (int32_t k = 0; k < layout.count; k++)
        check_same_bits(values[k], value_at(layout.first + k));
    layout_destroy(&layout);
    check_no_draft(&job);
}

static void links_and_permissions_are_kept(void **state) {
    Job *job = *state;
    if (job->rank == 0)
        assert_true(mkdir("sub", 0700) == 0 && symlink("real.mtx", "sub/inner") == 0 &&
                    symlink("sub/inner", "link") == 0);
    assert_ok(job, io_save_text(job, "link", "old", 3));
    if (job->rank == 0)
        assert_int_equal(chmod("sub/real.mtx", 0660), 0);
    assert_ok(job, save(job, "link"));
    check_file(job, "sub/real.mtx", NULL);
    struct stat facts;
    assert_true(lstat("link", &facts) == 0 && S_ISLNK(facts.st_mode));
    assert_true(stat("link", &facts) == 0 && (facts.st_mode & ACCESSPERMS) == 0660);
}

/* The limit on a file's size stands for a disk that fills in the last rank's range. */
static void a_full_disk_leaves_the_old_file(void **state) {
    Job *job = *state;
    assert_ok(job, save(job, "x.mtx"));
    struct stat before;
    struct stat after;
    struct rlimit usual;
    assert_int_equal(stat("x.mtx", &before), 0);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)before.st_size - 10, usual.rlim_max}), 0);
    const Status status = save(job, "x.mtx");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    fixture_check_refusal(job, status, LAMINA_UNAVAILABLE, "x.mtx: cannot be written");
    assert_true(stat("x.mtx", &after) == 0 && after.st_ino == before.st_ino);
    check_file(job, "x.mtx", NULL);
    check_no_draft(job);
}

static void devices_are_written_and_not_replaced(void **state) {
    Job *job = *state;
    assert_ok(job, io_check_output(job, "/dev/null"));
    assert_ok(job, save(job, "/dev/null"));
    struct stat facts;
    assert_true(stat("/dev/null", &facts) == 0 && S_ISCHR(facts.st_mode));
    if (access("/dev/full", W_OK) == 0)
        fixture_check_refusal(job, save(job, "/dev/full"), LAMINA_UNAVAILABLE, "make room");
}

static void redirected_output_keeps_what_came_before(void **state) {
    Job *job = *state;
    assert_int_equal(fflush(stdout), 0);
    const int usual = dup(STDOUT_FILENO);
    if (job->rank == 0) {
        const int log = creat("log", 0600);
        assert_true(dup2(log, STDOUT_FILENO) >= 0 && close(log) == 0);
        puts("before");
    }
    const Status status = save(job, "/dev/stdout");
    assert_true(dup2(usual, STDOUT_FILENO) >= 0 && close(usual) == 0);
    assert_ok(job, status);
    check_file(job, "log", "before\n");
}

static void a_directory_that_only_the_first_rank_sees_will_do(void **state) {
    Job *job = *state;
    if (job->rank == 0)
        assert_true(mkdir("own", 0700) == 0 && chdir("own") == 0);
    assert_ok(job, save(job, "x.mtx"));
    if (job->rank == 0)
        assert_int_equal(chdir(".."), 0);
    check_file(job, "own/x.mtx", NULL);
}

static void checking_fails_as_saving_would(void **state) {
    static const char *const cases[][2] = {{"no/x", "directory exists"}, {".", "is a directory"}, {"", "empty"}};
    Job *job = *state;
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        fixture_check_refusal(job, io_check_output(job, cases[k][0]), LAMINA_UNAVAILABLE, cases[k][1]);
        fixture_check_refusal(job, save(job, cases[k][0]), LAMINA_UNAVAILABLE, cases[k][1]);
    }
    assert_ok(job, io_check_output(job, "x.mtx"));
    assert_int_not_equal(access("x.mtx", F_OK), 0);
    check_no_draft(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_bit_survives),
                                       cmocka_unit_test(links_and_permissions_are_kept),
                                       cmocka_unit_test(a_full_disk_leaves_the_old_file),
                                       cmocka_unit_test(devices_are_written_and_not_replaced),
                                       cmocka_unit_test(redirected_output_keeps_what_came_before),
                                       cmocka_unit_test(a_directory_that_only_the_first_rank_sees_will_do),
                                       cmocka_unit_test(checking_fails_as_saving_would)};
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
