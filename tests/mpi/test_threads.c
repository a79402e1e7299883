/* Thread shares on a host of 24 processors with high numbers, which this file's own sched_getaffinity() stands in for.
 */
#include "base/threads.h"
#include "support/harness.h"

#include <omp.h>
#include <sched.h>
#include <string.h>

enum { PROCESSORS = 24, FIRST = 2000 };

static int bound_begin;
static int bound_end = PROCESSORS;

/* Hidden, so that MPI and the OpenMP runtime still see the real host. */
__asm__(".hidden sched_getaffinity");

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
    if (8 * size < FIRST + PROCESSORS) /* as Linux does */
        return -1;
    CPU_ZERO_S(size, set);
    for (int processor = 0; processor < PROCESSORS; processor++)
        if (pid != 0 || (processor >= bound_begin && processor < bound_end))
            CPU_SET_S((size_t)FIRST + (size_t)processor, size, set);
    return 0;
}

static int threads_when_bound(const Job *job, int begin, int end, char hint[LAMINA_MESSAGE_SIZE]) {
    bound_begin = begin;
    bound_end = end;
    return threads_choose(job->node, hint, LAMINA_MESSAGE_SIZE);
}

static void unbound_ranks_share_the_host(void **state) {
    const Job *job = *state;
    char hint[LAMINA_MESSAGE_SIZE];
    omp_set_num_threads(PROCESSORS);
    assert_int_equal(threads_when_bound(job, 0, PROCESSORS, hint), PROCESSORS / job->node_ranks);
    assert_string_equal(hint, "");
    omp_set_num_threads(2);
    assert_int_equal(threads_when_bound(job, 0, PROCESSORS, hint), 2);
}

static void ranks_share_the_socket_that_they_are_bound_to(void **state) {
    const Job *job = *state;
    char hint[LAMINA_MESSAGE_SIZE];
    const int socket = job->node_rank % 2, half = PROCESSORS / 2;
    omp_set_num_threads(PROCESSORS);
    assert_int_equal(threads_when_bound(job, socket * half, (socket + 1) * half, hint),
                     half / ((job->node_ranks + 1 - socket) / 2));
    assert_int_equal(threads_when_bound(job, 0, 1, hint), 1);
}

static void binding_to_cores_earns_a_hint(void **state) {
    const Job *job = *state;
    char hint[LAMINA_MESSAGE_SIZE];
    omp_set_num_threads(PROCESSORS);
    assert_int_equal(threads_when_bound(job, job->node_rank, job->node_rank + 1, hint), 1);
    assert_non_null(strstr(hint, "of this host's 24 cores idle"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unbound_ranks_share_the_host),
        cmocka_unit_test(ranks_share_the_socket_that_they_are_bound_to),
        cmocka_unit_test(binding_to_cores_earns_a_hint),
    };
    return harness_run(tests, COUNT_OF(tests));
}
