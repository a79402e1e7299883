/* What a rank does only with several threads and a large matrix. */
#include "base/memory.h"
#include "base/random.h"
#include "device/staging.h"
#include "driver/multiply.h"
#include "support/mock_control.h"

#include <math.h>

static void create_threaded_job(Job *job, Job *all) {
    job_create_local(job, all);
    job->threads = 4;
}

/* The source is overwritten as soon as each copy has returned. */
static void copies_through_the_ring_keep_their_bytes(void **state) {
    enum { PIECE = LARGEST_STAGED_PIECE / sizeof(uint64_t), WORDS = 10 * PIECE };
    static const int64_t lengths[] = {1, 33, PIECE - 40, 7, 9, 5 * PIECE + 3, 1, PIECE, 2, PIECE / 2, PIECE / 2 + 1};
    Job alone;
    create_threaded_job(&alone, *state);
    Mock *mock = mock_reset();
    mock->setup.jitter = 2;
    Rig *rig = rig_from_model(&alone, "gen:poisson7:4");
    mock_start(rig, "backend=cuda pc=none pinned_host_bytes=1GiB");
    Device *device = &rig->solver->device;
    uint64_t *words = NULL;
    Allocation target = {0};
    assert_ok(&alone, ALLOCATE(&alone.error, words, WORDS));
    assert_ok(&alone, device_allocate(device, WORDS * (int64_t)sizeof *words, &target));
    transfer_expect(device, target.bytes);
    const int64_t pageable = mock->counters.pageable_upload_bytes;
    int64_t sent = 0;
    for (size_t i = 0; i < COUNT_OF(lengths); sent += lengths[i++]) {
        for (int64_t k = 0; k < lengths[i]; k++)
            words[k] = random_mix((uint64_t)(sent + k));
        device_send(device, buffer_at(target.buffer, sent * 8), words, lengths[i] * 8);
    }
    device_read(device, words, target.buffer, sent * 8);
    assert_ok(&alone, device_status(device));
    assert_int_equal(mock->counters.pageable_upload_bytes, pageable);
    int64_t wrong = 0;
    for (int64_t k = 0; k < sent; k++)
        wrong += words[k] != random_mix((uint64_t)k);
    assert_int_equal(wrong, 0);
    device_release(device, &target);
    free(words);

    mock_start(rig, "backend=cuda pc=none pinned_host_bytes=64MiB");
    transfer_expect(&rig->solver->device, INT32_MAX);
    assert_null(rig->solver->device.ring);
    rig_destroy(rig);
    job_destroy(&alone);
}

static void patches_of_several_regions_cover_the_matrix(void **state) {
    Job alone;
    create_threaded_job(&alone, *state);
    Rig *rig = rig_from_model(&alone, "gen:geometric:200000");
    rig_start(rig, "backend=cpu pc=none symmetric_tiles=always");
    assert_true(rig_stored(rig)->packed.patch_reals > 0);
    double *expected = rig_doubles(&alone, rig->matrix.rows.count), error = 0;
    host_multiply(&rig->host, rig->b, expected);
    assert_ok(&alone, solver_multiply(rig->solver, rig->b, rig->x));
    for (int32_t row = 0; row < rig->matrix.rows.count; row++)
        error += fabs(rig->x[row] - expected[row]);
    assert_true(error < 1e-12 * host_norms(&alone, expected, rig->matrix.rows.count).euclidean);
    free(expected);
    rig_destroy(rig);
    job_destroy(&alone);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(copies_through_the_ring_keep_their_bytes),
                                       cmocka_unit_test(patches_of_several_regions_cover_the_matrix)};
    return harness_run(tests, COUNT_OF(tests));
}
