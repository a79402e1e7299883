#include "config/config.h"
#include "config/configure.h"
#include "support/harness.h"

#include <string.h>

static void ranks_may_choose_their_own_devices(void **state) {
    Job *job = *state;
    Config config = config_defaults();
    config.backend = job->rank % 2 == 0 ? BACKEND_CPU : BACKEND_AUTO;
    assert_ok(job, config_agree(job, &config));
}

static void ranks_must_share_the_tolerance(void **state) {
    Job *job = *state;
    Config config = config_defaults();
    if (job->rank == job->ranks - 1)
        config.rtol = 1e-3;
    assert_int_equal(config_agree(job, &config), job->ranks > 1 ? LAMINA_BAD_INPUT : LAMINA_OK);
    assert_true(job->ranks == 1 || strstr(job->error.message, "rtol differs") != NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_may_choose_their_own_devices),
        cmocka_unit_test(ranks_must_share_the_tolerance),
    };
    return harness_run(tests, COUNT_OF(tests));
}
