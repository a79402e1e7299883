/* What a GPU makes of the uploaded rows, checked against the host's threads. */
#include "conformance.h"

#include "base/memory.h"
#include "support/packing.h"

#include <stdlib.h>

/* With its payload read back. */
static PackedMatrix pack_on_device(Device *device, const Csr *csr, const PackOptions *options) {
    Job *job = device->job;
    Engine engine;
    engine_open(&engine, job, device, true, csr_nonzeros(csr));
    PackedMatrix packed;
    Kept payload = {0};
    packed_create_from_csr(&engine, csr, rows_upload(&engine, csr_as_rows(csr), csr_nonzeros(csr)), options, &packed,
                           &payload);
    assert_ok(job, engine_agree(&engine));
    assert_null(payload.host);
    assert_ok(job, ALLOCATE(&job->error, packed.payload, payload.bytes));
    device_read(device, packed.payload, payload.on_device.buffer, payload.bytes);
    engine_close(&engine);
    device_release(device, &payload.on_device);
    return packed;
}

static void check_tiles(Device *device, Rig *rig) {
    const PackOptions options = all_compressions(true);
    PackedMatrix on_host, on_device = pack_on_device(device, &rig->matrix.local, &options);
    assert_ok(rig->job, packed_create(rig->job, &rig->matrix.local, &options, &on_host));
    check_same_tiles(&on_host, &on_device);
    packed_destroy(&on_host);
    packed_destroy(&on_device);
}

#define SAME(member) assert_true(found.member == expected.member)

static void check_traits(Device *device, Rig *rig) {
    const Csr *csr = &rig->matrix.local;
    double *scales = rig_doubles(rig->job, 2 * (int64_t)csr->rows);
    Upload upload = {.source = csr};
    engine_open(&upload.engine, device->job, device, true, csr_nonzeros(csr));
    upload.rows = rows_upload(&upload.engine, csr_as_rows(csr), csr_nonzeros(csr));
    const Traits found = traits_examine_keeping(rig->job, &rig->matrix, &upload, scales);
    const Traits expected = traits_examine_keeping(rig->job, &rig->matrix, NULL, scales + csr->rows);
    assert_ok(rig->job, engine_agree(&upload.engine));
    upload_close(&upload);
    check_same_bytes(scales, scales + csr->rows, csr->rows, sizeof *scales);
    free(scales);
    SAME(shown.symmetric);
    SAME(shown.positive_diagonals);
    SAME(shown.negative_diagonals);
    SAME(shown.empty_rows);
    SAME(shown.shortest_row);
    SAME(shown.longest_row);
    SAME(shown.bandwidth);
    SAME(norm);
    SAME(least_row_norm);
    SAME(largest);
    SAME(least_coupling);
    SAME(row_spread);
    SAME(scaled_norm);
    SAME(lowest_diagonal);
    SAME(highest_diagonal);
    SAME(nearly_symmetric);
    SAME(complex_symmetric);
    SAME(rows_sum_to_zero);
    SAME(rows_are_level);
    SAME(dominant);
}

static void check_and_destroy(Device *device, Rig *rig) {
    check_tiles(device, rig);
    check_traits(device, rig);
    rig_destroy(rig);
}

void traits_and_tiles_are_the_same_from_device_and_host(void **state) {
    Rig *holder = rig_from_model(*state, "gen:poisson7:4");
    rig_start(holder, "%s pc=none", settings_under_test());
    Device *device = &holder->solver->device;
    const bool runs = engine_runs_on_gpu(device);
    for (size_t i = 0; runs && i < COUNT_OF(packing_samples); i++)
        check_and_destroy(device, rig_from_sample(*state, packing_samples[i]));
    if (runs)
        check_and_destroy(device, rig_from_model(*state, "gen:jumps:42"));
    rig_destroy(holder);
    if (!runs)
        skip();
}
