/* Packing on a device. */
#include "support/mock_control.h"
#include "support/packing.h"

#include "base/memory.h"

/* With its payload read back. */
static PackedMatrix pack_on_device(Device *device, const Csr *csr, const PackOptions *options) {
    Job *job = device->job;
    const int64_t entries = csr_nonzeros(csr);
    Engine engine;
    engine_open(&engine, job, device, true, entries);
    const Rows rows = {engine_upload(&engine, csr->row_begin, csr->rows + 1, sizeof *csr->row_begin),
                       engine_upload(&engine, csr->column, entries, sizeof *csr->column),
                       engine_upload(&engine, csr->value, entries, sizeof *csr->value),
                       csr->rows,
                       1,
                       1};
    const PackSource source = {rows, entries, csr->columns, csr->owned_columns};
    PackedMatrix packed;
    Kept payload = {0};
    packed_create_on(&engine, &source, slicing_for(&source), options, &packed, &payload);
    assert_ok(job, engine_agree(&engine));
    assert_null(payload.host);
    assert_ok(job, ALLOCATE(&job->error, packed.payload, payload.bytes));
    device_read(device, packed.payload, payload.on_device.buffer, payload.bytes);
    engine_close(&engine);
    device_release(device, &payload.on_device);
    return packed;
}

static void a_device_packs_the_tiles_that_the_host_does(void **state) {
    mock_reset();
    Rig *holder = rig_from_model(*state, "gen:poisson7:4");
    mock_start(holder, "backend=cuda");
    for (size_t i = 0; i < COUNT_OF(packing_samples); i++) {
        Rig *rig = rig_from_sample(*state, packing_samples[i]);
        const PackOptions options = all_compressions(true);
        PackedMatrix on_host, on_device = pack_on_device(&holder->solver->device, &rig->matrix.local, &options);
        assert_ok(rig->job, packed_create(rig->job, &rig->matrix.local, &options, &on_host));
        check_same_tiles(&on_host, &on_device);
        packed_destroy(&on_host);
        packed_destroy(&on_device);
        rig_destroy(rig);
    }
    rig_destroy(holder);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_device_packs_the_tiles_that_the_host_does)};
    return harness_run(tests, COUNT_OF(tests));
}
