/* A matrix goes to the GPU while its file is read. */
#include "base/real.h"
#include "device/early_upload.h"
#include "device/waking.h"
#include "driver/devices.h"
#include "driver/setup.h"
#include "io/io.h"
#include "sparse/rows.h"
#include "support/io_fixture.h"
#include "support/mock_control.h"

#include <math.h>
#include <sched.h>

static int64_t uploaded_bytes(const Mock *mock) {
    return mock->counters.pinned_upload_bytes + mock->counters.pageable_upload_bytes;
}

/* Destroys `early`, and then finds the matrix on a solver's device. */
static void check_upload(HostOperator *host, const Config *config, EarlyUpload **early) {
    const Csr *csr = &host->matrix->local;
    const int64_t nonzeros = csr_nonzeros(csr);
    Solver solver;
    assert_ok(host->job, solver_begin(host, config, &solver));
    assert_ok(host->job, devices_upload(&solver, *early));
    early_upload_destroy(early);
    Upload *upload = &solver.tree.upload;
    assert_true(upload_is_on_gpu(upload));
    const Rows back = rows_download(&upload->engine, upload->rows, nonzeros);
    assert_memory_equal(back.column, csr->column, (size_t)nonzeros * sizeof *csr->column);
    assert_memory_equal(back.value, csr->value, (size_t)nonzeros * sizeof *csr->value);
    solver_destroy(&solver);
}

/* The reader lacks a nonzero of the second piece. */
static void what_has_arrived_is_not_sent_again(void **state) {
    Job alone;
    job_create_local(&alone, *state);
    Mock *mock = mock_reset();
    mock->setup.jitter = 0;
    Rig *rig = rig_from_model(&alone, "gen:diffusion27:42");
    const Csr *csr = &rig->matrix.local;
    const int64_t nonzeros = csr_nonzeros(csr), gap = EARLY_PIECE_NONZEROS + 77;
    Config config = config_defaults();
    config.min_problem_size = csr->rows;
    Waking waking = {.config = &config};
    waking_begin(&waking, csr->rows);
    EarlyUpload *early = waking_begin_upload(&waking, 1, csr->column, csr->value, nonzeros);
    assert_non_null(early);
    early_upload_offer(early, gap + 1, nonzeros - gap - 1);
    early_upload_offer(early, 0, gap);
    while (early_upload_progress(early) < nonzeros - EARLY_PIECE_NONZEROS)
        sched_yield();
    early_upload_stop(early);
    waking_finish(&waking);
    assert_int_equal(early_upload_progress(early), nonzeros - EARLY_PIECE_NONZEROS);

    check_upload(&rig->host, &config, &early);
    assert_int_equal(uploaded_bytes(mock), 12 * nonzeros + 8 * ((int64_t)csr->rows + 1));
    rig_destroy(rig);
    job_destroy(&alone);
}

static char *put_big_endian(char *to, uint64_t bits, int32_t bytes) {
    while (bytes-- > 0)
        *to++ = (char)(bits >> 8 * bytes);
    return to;
}

/* In PETSc's format: dense blocks on the diagonal. With `is_reversed` the last row's columns descend. */
static void write_blocks(const Job *job, const char *path, bool is_reversed, double last_value) {
    enum { CLASS_ID = 1211216, SIDE = 8, ROWS = 140000, NONZEROS = SIDE * ROWS };
    char *bytes = test_malloc(16 + 4 * ROWS + 12 * NONZEROS), *end = bytes;
    const int32_t header[] = {CLASS_ID, ROWS, ROWS, NONZEROS};
    for (int32_t k = 0; k < 4 + ROWS; k++)
        end = put_big_endian(end, (uint64_t)(k < 4 ? header[k] : SIDE), 4);
    for (int32_t k = 0; k < NONZEROS; k++) {
        const int32_t place = is_reversed && k >= NONZEROS - SIDE ? SIDE - 1 - k % SIDE : k % SIDE;
        const int32_t column = k / SIDE / SIDE * SIDE + place;
        end = put_big_endian(end, (uint64_t)column, 4);
    }
    for (int32_t k = 1; k <= NONZEROS; k++)
        end = put_big_endian(end, bits_of(k < NONZEROS ? k : last_value), 8);
    fixture_write(job, path, bytes, (size_t)(end - bytes), PACK_NONE);
    test_free(bytes);
}

/* How much arrives in time is up to the threads. */
static void only_rows_that_stay_as_they_were_read_are_kept(void **state) {
    const Job *job = *state;
    write_blocks(job, "sorted.petsc", false, 1);
    write_blocks(job, "unsorted.petsc", true, 1);
    write_blocks(job, "broken.petsc", false, NAN);
    Job alone;
    job_create_local(&alone, job);
    alone.threads = 2;
    Config config = config_defaults();
    config.min_problem_size = 0;
    for (const char *const *path = (const char *const[]){"sorted.petsc", "unsorted.petsc", "broken.petsc", NULL};
         *path != NULL; path++) {
        mock_reset()->setup.jitter = 0;
        Waking waking = {.config = &config};
        waking_begin(&waking, 1);
        while (waking.woken == NULL)
            sched_yield();
        DistMatrix matrix;
        lamina_matrix_info info;
        const Status status = io_load_matrix(&alone, *path, NULL, &waking, &matrix, &info, NULL);
        waking_finish(&waking);
        assert_int_equal(status, **path == 'b' ? LAMINA_BAD_INPUT : LAMINA_OK);
        assert_int_equal(waking.early != NULL, **path != 'u');
        if (status == LAMINA_OK) {
            HostOperator host;
            assert_ok(&alone, host_operator_create(&alone, &matrix, &host));
            check_upload(&host, &config, &waking.early);
            host_operator_destroy(&host);
        }
        early_upload_destroy(&waking.early);
        dist_matrix_destroy(&matrix);
    }
    job_destroy(&alone);
}

static void a_matrix_that_must_stream_is_left_on_the_host(void **state) {
    (void)state;
    mock_reset();
    Config config = config_defaults();
    config.memory_strategy = MEMORY_STREAMING;
    Waking waking = {.config = &config};
    waking_begin(&waking, config.min_problem_size);
    assert_null(waking_begin_upload(&waking, 1, NULL, NULL, 10 * (int64_t)EARLY_PIECE_NONZEROS));
    waking_finish(&waking);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_has_arrived_is_not_sent_again),
        cmocka_unit_test(only_rows_that_stay_as_they_were_read_are_kept),
        cmocka_unit_test(a_matrix_that_must_stream_is_left_on_the_host),
    };
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
