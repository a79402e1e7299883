/* What is said where PETSc is absent or cannot do the job. These need no PETSc. */
#include "support/io_fixture.h"

#include "base/headroom.h"
#include "direct/external.h"
#include "io/io.h"

#include <stdlib.h>

static void check_refusal(Job *job, const char *folder, const char *source, const char *text) {
    assert_int_equal(setenv("LAMINA_MODULE_PATH", folder, 1), 0);
    DistMatrix matrix = {0};
    lamina_matrix_info info;
    assert_ok(job, io_load_matrix(job, source, NULL, NULL, &matrix, &info, NULL));
    External *external = NULL;
    fixture_check_refusal(job, external_create(job, &matrix, true, "", &external), LAMINA_UNAVAILABLE, text);
    assert_null(external);
    dist_matrix_destroy(&matrix);
}

static void a_module_missing_on_one_rank_is_missing_for_all(void **state) {
    Job *job = *state;
    check_refusal(job, job->rank == job->ranks - 1 ? "." : LIMITED_FOLDER, "gen:poisson7:2", "libpetsc-real-dev");
}

static void the_limits_of_a_petsc_are_named(void **state) {
    check_refusal(*state, LIMITED_FOLDER, "gen:poisson7:5", "at most 100 rows");
    check_refusal(*state, LIMITED_FOLDER, "gen:poisson7:4", "at most 100 nonzeros on a rank");
}

static void memory_that_the_host_lacks_is_refused(void **state) {
    Job *job = *state;
    assert_ok(job, headroom_check(job, 1000, "a little"));
    fixture_check_refusal(job, headroom_check(job, job->rank == 0 ? 0 : INT64_C(1) << 50, "a lot"), LAMINA_UNAVAILABLE,
                          "use more hosts");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_missing_on_one_rank_is_missing_for_all),
        cmocka_unit_test(the_limits_of_a_petsc_are_named),
        cmocka_unit_test(memory_that_the_host_lacks_is_refused),
    };
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
