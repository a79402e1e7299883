/* Control groups of both versions, as folders of files. */
#include "base/host_memory.h"
#include "base/text.h"
#include "support/harness.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

/* `files` has paths and contents in turn, and then NULL. */
static HostMemory memory_with(const char *const *files) {
    char root[] = "host-memory-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (; *files != NULL; files += 2) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s/%s", root, files[0]);
        for (char *slash = strchr(path, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
            *slash = '\0';
            (void)mkdir(path, 0700);
            *slash = '/';
        }
        FILE *file = fopen(path, "we");
        assert_true(file != NULL && fputs(files[1], file) >= 0 && fclose(file) == 0);
    }
    const HostMemory memory = host_memory_read(root);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    return memory;
}

#define MEMORY_WITH(...) memory_with((const char *const[]){__VA_ARGS__, NULL})

static void check(HostMemory memory, int64_t total, int64_t group_left, int64_t available) {
    assert_int_equal(memory.total, total);
    assert_int_equal(memory.group_left, group_left);
    assert_int_equal(memory.available, available);
}

static void version_2_takes_the_tightest_group_and_not_the_cache(void **state) {
    (void)state;
    check(MEMORY_WITH("proc/self/cgroup", "0::/job/step/task\n", "sys/fs/cgroup/job/step/task/memory.max", "max\n",
                      "sys/fs/cgroup/job/step/memory.max", "8000\n", "sys/fs/cgroup/job/step/memory.current", "1000\n",
                      "sys/fs/cgroup/job/memory.max", "9000\n", "sys/fs/cgroup/job/memory.current", "7000\n",
                      "sys/fs/cgroup/job/memory.stat", "anon 4000\ninactive_file 2000\nactive_file 500\n"),
          8000, 4500, 4500);
}

static void version_1_is_found_also_where_a_container_sees_only_its_own_group(void **state) {
    (void)state;
    check(MEMORY_WITH("proc/self/cgroup", "5:cpu,cpuacct:/\n4:memory:/hidden/own\n0::/\n", "proc/meminfo",
                      "MemFree: 1 kB\nMemAvailable:   2 kB\n", "sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n",
                      "sys/fs/cgroup/memory/memory.usage_in_bytes", "5000\n", "sys/fs/cgroup/memory/memory.stat",
                      "inactive_file 1\ntotal_inactive_file 1000\n"),
          9000, 5000, 2048);
}

static void without_a_limit_the_host_counts(void **state) {
    (void)state;
    const int64_t installed = MEMORY_WITH("nothing", "").total;
    assert_true(installed > 1 << 20);
    check(MEMORY_WITH("proc/self/cgroup", "4:memory:/\n", "proc/meminfo", "MemAvailable: 3 kB\n",
                      "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"),
          installed, INT64_MAX, 3072);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_tightest_group_and_not_the_cache),
        cmocka_unit_test(version_1_is_found_also_where_a_container_sees_only_its_own_group),
        cmocka_unit_test(without_a_limit_the_host_counts)};
    return harness_run(tests, COUNT_OF(tests));
}
