/* What output asks of a file system, whose type and whose fsync() these tests play. */
#include "io/output.h"
#include "support/io_fixture.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { NFS = 0x6969, FUSE = 0x65735546, LUSTRE = 0x0BD00BD0, GPFS = 0x47504653, BEEGFS = 0x19830326 };
enum { OWN_BYTES = (5 << 19) + 1 }; /* several messages, and no whole number of pages */

static struct {
    int32_t type;
    int file_error; /* of fsync(), or 0 */
    int directory_error;
    int32_t file_syncs;
    off_t bytes_at_directory_sync; /* of the file "out" */
} played;

int fstatfs(int fildes, struct statfs *buf) {
    (void)fildes;
    *buf = (struct statfs){.f_type = played.type};
    return 0;
}

int fsync(int fd) {
    struct stat facts;
    const bool is_directory = fstat(fd, &facts) == 0 && S_ISDIR(facts.st_mode);
    played.file_syncs += !is_directory;
    if (is_directory && stat("out", &facts) == 0)
        played.bytes_at_directory_sync = facts.st_size;
    errno = is_directory ? played.directory_error : played.file_error;
    return errno == 0 ? 0 : -1;
}

static const Slice *own_bytes(const void *job, int32_t section) {
    static char bytes[OWN_BYTES];
    static const Slice whole = {bytes, bytes + sizeof bytes};
    memset(bytes, 'a' + section + ((const Job *)job)->rank, sizeof bytes);
    return &whole;
}

static Status save(Job *job, char *previous) {
    return output_save_sections(job, (Destination){"out", previous}, &(Contents){own_bytes, job, 1, 1});
}

static void check_saved(const Job *job, const char *path) {
    FILE *in = fopen(path, "r");
    assert_non_null(in);
    int64_t right = 0;
    while (fgetc(in) == 'a' + right / OWN_BYTES)
        right++;
    assert_true(feof(in) && right == (int64_t)OWN_BYTES * job->ranks);
    assert_int_equal(fclose(in), 0);
    MPI_Barrier(job->comm);
}

/* A rank syncs the file if, and only if, it has written to it. */
static int64_t count_writers(Job job, bool one_host, int32_t type) {
    job.node_ranks = one_host ? job.ranks : 1;
    played.type = type;
    played.file_syncs = 0;
    assert_ok(&job, save(&job, NULL));
    check_saved(&job, "out");
    return job_sum(&job, played.file_syncs > 0);
}

static void hosts_write_in_parallel_only_where_that_is_coherent(void **state) {
    const Job *job = *state;
    assert_int_equal(count_writers(*job, true, NFS), job->ranks);
    assert_int_equal(count_writers(*job, false, LUSTRE), job->ranks);
    assert_int_equal(count_writers(*job, false, GPFS), job->ranks);
    assert_int_equal(count_writers(*job, false, BEEGFS), job->ranks);
    assert_int_equal(count_writers(*job, false, NFS), 1);
    assert_int_equal(count_writers(*job, false, FUSE), 1);
    assert_int_equal(count_writers(*job, false, job->rank == job->ranks - 1 ? NFS : LUSTRE), 1);
}

static void the_directory_is_synced_after_the_rename(void **state) {
    Job *job = *state;
    assert_ok(job, io_save_text(job, "out", "12345", 5));
    assert_int_equal(job_max(job, played.bytes_at_directory_sync), 5);
    played.directory_error = EINVAL;
    assert_ok(job, save(job, NULL));
    played.directory_error = EIO;
    fixture_check_refusal(job, save(job, NULL), LAMINA_UNAVAILABLE, "out: cannot be written");
    played.directory_error = 0;
}

static void the_old_file_moves_only_once_the_new_one_is_on_the_disk(void **state) {
    Job *job = *state;
    char previous[PATH_MAX] = "";
    assert_ok(job, save(job, NULL));
    played.file_error = job->rank == job->ranks - 1 ? ENOSPC : 0;
    fixture_check_refusal(job, save(job, previous), LAMINA_UNAVAILABLE, "make room");
    played.file_error = 0;
    assert_true(previous[0] == '\0' && access("out.previous", F_OK) != 0);
    check_saved(job, "out");
    assert_ok(job, save(job, previous));
    assert_string_equal(previous, job->rank == 0 ? "out.previous" : "");
    check_saved(job, "out.previous");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(hosts_write_in_parallel_only_where_that_is_coherent),
                                       cmocka_unit_test(the_directory_is_synced_after_the_rename),
                                       cmocka_unit_test(the_old_file_moves_only_once_the_new_one_is_on_the_disk)};
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
