#include "support/io_fixture.h"

#include "base/random.h"

#include <archive.h>
#include <archive_entry.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static int set_up(void **state) {
    const Job *job = *state;
    char directory[] = "/tmp/lamina-test-XXXXXX";
    if (job->rank == 0)
        assert_non_null(mkdtemp(directory));
    MPI_Bcast(directory, sizeof directory, MPI_CHAR, 0, job->comm);
    assert_int_equal(chdir(directory), 0);
    return 0;
}

static int tear_down(void **state) {
    const Job *job = *state;
    char directory[PATH_MAX];
    if (getcwd(directory, sizeof directory) == NULL || strstr(directory, "/lamina-test-") == NULL || chdir("/") != 0)
        return -1;
    MPI_Barrier(job->comm);
    return job->rank == 0 ? nftw(directory, remove_one, 4, FTW_DEPTH | FTW_PHYS) : 0;
}

int fixture_run_in_scratch(const struct CMUnitTest *tests, size_t count) {
    struct CMUnitTest wrapped[32];
    if (count > COUNT_OF(wrapped))
        return EXIT_FAILURE;
    for (size_t k = 0; k < count; k++)
        wrapped[k] = (struct CMUnitTest){tests[k].name, tests[k].test_func, set_up, tear_down, NULL};
    return harness_run(wrapped, count);
}

static void write_packed(const char *path, const char *text, size_t length, Packing packing) {
    static const int filters[PACKINGS] = {ARCHIVE_FILTER_NONE, ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2,
                                          ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD};
    struct archive *archive = archive_write_new();
    struct archive_entry *member = archive_entry_new();
    archive_entry_set_filetype(member, AE_IFREG);
    /* A libarchive built without a compressor's library warns that it will run the program instead. */
    const int added = archive_write_add_filter(archive, filters[packing]);
    assert_true(added == ARCHIVE_OK || added == ARCHIVE_WARN);
    if (packing != PACK_NONE)
        assert_int_equal(archive_write_set_filter_option(archive, NULL, "compression-level", "1"), ARCHIVE_OK);
    assert_int_equal(archive_write_set_format_raw(archive), ARCHIVE_OK);
    assert_int_equal(archive_write_open_filename(archive, path), ARCHIVE_OK);
    assert_int_equal(archive_write_header(archive, member), ARCHIVE_OK);
    assert_int_equal(archive_write_data(archive, text, length), length);
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    archive_entry_free(member);
}

void fixture_write(const Job *job, const char *path, const char *text, size_t length, Packing packing) {
    MPI_Barrier(job->comm);
    if (job->rank == 0)
        write_packed(path, text, length, packing);
    MPI_Barrier(job->comm);
}

int64_t fixture_draw(uint64_t *state, int64_t below) {
    *state = random_mix(*state);
    return (int64_t)(*state % (uint64_t)below);
}

void fixture_check_rows(const Job *job, const DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    assert_int_equal(csr->rows, matrix->rows.count);
    assert_int_equal(csr->owned_columns, matrix->columns.count);
    assert_int_equal(csr->row_begin[0], 0);
    assert_int_equal(job_sum(job, csr_nonzeros(csr)), matrix->nonzeros);
    bool *used = calloc((size_t)dist_matrix_ghosts(matrix) + 1, sizeof *used);
    for (int32_t row = 0; row < csr->rows; row++) {
        for (int64_t k = csr->row_begin[row]; k < csr->row_begin[row + 1]; k++) {
            assert_true(csr_column(csr, row, k) > (k > csr->row_begin[row] ? csr_column(csr, row, k - 1) : -1));
            assert_true(csr_column(csr, row, k) < csr->columns);
            if (csr_column(csr, row, k) >= csr->owned_columns)
                used[csr_column(csr, row, k) - csr->owned_columns] = true;
        }
    }
    for (int32_t k = 0; k < dist_matrix_ghosts(matrix); k++) {
        assert_true(used[k]);
        assert_true(matrix->ghost[k] > (k > 0 ? matrix->ghost[k - 1] : -1));
        assert_true(matrix->ghost[k] < matrix->columns.total);
        assert_int_not_equal(layout_owner(&matrix->columns, matrix->ghost[k]), job->rank);
    }
    free(used);
}

void fixture_check_matrix(const Job *job, const DistMatrix *matrix) {
    if (matrix->rows.total == matrix->columns.total)
        assert_int_equal(matrix->rows.count, matrix->columns.count);
    fixture_check_rows(job, matrix);
}

double *fixture_dense(const Job *job, const DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    const int64_t columns = matrix->columns.total;
    double *dense = calloc((size_t)(matrix->rows.total * columns) + 1, sizeof *dense);
    for (int32_t row = 0; row < csr->rows; row++)
        for (int64_t k = csr->row_begin[row]; k < csr->row_begin[row + 1]; k++)
            dense[(matrix->rows.first + row) * columns + dist_matrix_global_column(matrix, csr_column(csr, row, k))] =
                csr_value(csr, row, k);
    MPI_Allreduce(MPI_IN_PLACE, dense, (int)(matrix->rows.total * columns), MPI_DOUBLE, MPI_SUM, job->comm);
    return dense;
}

void fixture_check_refusal(const Job *job, Status status, Status expected, const char *text) {
    if (status != expected || strstr(job->error.message, text) == NULL)
        fail_msg("wanted status %d and \"%s\"; got %d and \"%s\"", expected, text, status, job->error.message);
}
