/* A matrix goes to the GPU while its file is read. */
#include "device/early_upload.h"
#include "device/waking.h"
#include "driver/devices.h"
#include "driver/setup.h"
#include "sparse/rows.h"
#include "support/mock_control.h"

#include <sched.h>

static int64_t uploaded_bytes(const Mock *mock) {
    return mock->counters.pinned_upload_bytes + mock->counters.pageable_upload_bytes;
}

static void assert_device_has(Upload *upload, const Csr *csr) {
    const int64_t nonzeros = csr_nonzeros(csr);
    assert_true(upload_is_on_gpu(upload));
    const Rows back = rows_download(&upload->engine, upload->rows, nonzeros);
    assert_memory_equal(back.column, csr->column, (size_t)nonzeros * sizeof *csr->column);
    assert_memory_equal(back.value, csr->value, (size_t)nonzeros * sizeof *csr->value);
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

    Solver solver;
    assert_ok(&alone, solver_begin(&rig->host, &config, &solver));
    assert_ok(&alone, devices_upload(&solver, early));
    early_upload_destroy(&early);
    assert_int_equal(uploaded_bytes(mock), 12 * nonzeros + 8 * ((int64_t)csr->rows + 1));
    assert_device_has(&solver.tree.upload, csr);
    solver_destroy(&solver);
    rig_destroy(rig);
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
        cmocka_unit_test(a_matrix_that_must_stream_is_left_on_the_host),
    };
    return harness_run(tests, COUNT_OF(tests));
}
