/* What a GPU makes of the uploaded rows, checked against the host's threads. */
#include "conformance.h"

#include "base/memory.h"
#include "driver/multiply.h"
#include "graph/node_order.h"
#include "sparse/derivation.h"
#include "support/packing.h"

#include <math.h>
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

static void check_tiles(Device *device, Rig *rig, PackOptions options) {
    PackedMatrix on_host, on_device = pack_on_device(device, &rig->matrix.local, &options);
    assert_ok(rig->job, packed_create(rig->job, &rig->matrix.local, &options, &on_host));
    check_same_tiles(&on_host, &on_device);
    packed_destroy(&on_host);
    packed_destroy(&on_device);
}

/* However few they are. */
static void send_rows(Device *device, const Csr *csr, Upload *upload) {
    *upload = (Upload){.source = csr};
    engine_open(&upload->engine, device->job, device, true, csr_nonzeros(csr));
    upload->rows = rows_of_csr(&upload->engine, csr);
}

#define SAME(member) assert_true(found.member == expected.member)

static void check_traits(Device *device, Rig *rig) {
    const Csr *csr = &rig->matrix.local;
    double *scales = rig_doubles(rig->job, 2 * (int64_t)csr->rows);
    Upload upload;
    send_rows(device, csr, &upload);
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

static void check_same_rows(Upload *upload, const Csr *csr) {
    Job *job = upload->engine.job;
    upload_hold(upload, job, csr);
    assert_true(upload_is_on_gpu(upload));
    const Rows found = rows_download(&upload->engine, upload->rows, csr_nonzeros(csr));
    assert_ok(job, engine_agree(&upload->engine));
    assert_ok(job, csr_complete(job, csr));
    check_same_bytes(found.column, csr->column, csr_nonzeros(csr), sizeof *csr->column);
    check_same_bytes(found.value, csr->value, csr_nonzeros(csr), sizeof *csr->value);
}

typedef Status Equilibrate(HostOperator *a, const RowScales *scales, Upload *upload, Equilibration *scaled);

static void check_derived_rows(Device *device, Rig *rig, Equilibrate *equilibrate) {
    Job *job = rig->job;
    Renumbering *copy = rig_shuffle_with_padding(rig);
    const int32_t rows = copy->matrix.rows.count;
    RowScales scales = {.owned = rig_doubles(job, rows), .spread = 1e30};
    for (int32_t row = 0; row < rows; row++)
        scales.owned[row] = ldexp(1, row % 41 - 20);
    scales.largest = scales.owned;
    Upload on_device, on_host = {0};
    Equilibration found, expected;
    send_rows(device, &rig->matrix.local, &on_device);
    assert_ok(job, equilibrate(&copy->host, &scales, &on_device, &found));
    assert_ok(job, equilibrate(&copy->host, &scales, &on_host, &expected));
    check_same_bytes(found.row_divisors, expected.row_divisors, rows, sizeof(double));
    check_same_rows(&on_device, &found.matrix.local);
    upload_close(&on_device);
    upload_close(&on_host);
    equilibration_destroy(&found);
    equilibration_destroy(&expected);
    row_scales_destroy(&scales);
    renumbering_free(copy);
}

/* Returns whether there are nodes. */
static bool check_node_order(Device *device, Rig *rig) {
    Upload uploads[2] = {{0}};
    Permutation orders[2];
    send_rows(device, &rig->matrix.local, &uploads[0]);
    for (int32_t i = 0; i < 2; i++) {
        const NodeOrderRequest request = {&rig->host, &uploads[i], .block_size = 3, .is_elliptic = true, .pads = true};
        assert_ok(rig->job, node_order_create(&request, &orders[i]));
        assert_int_equal(upload_is_on_gpu(&uploads[i]), i == 0);
        upload_close(&uploads[i]);
    }
    const bool has_nodes = orders[1].place != NULL;
    assert_int_equal(orders[0].rows, orders[1].rows);
    check_same_bytes(orders[0].place, orders[1].place, has_nodes ? rig->matrix.rows.count : 0, sizeof(int32_t));
    free(orders[0].place);
    free(orders[1].place);
    return has_nodes;
}

static Status equilibrate_both_sides(HostOperator *a, const RowScales *scales, Upload *upload, Equilibration *scaled) {
    return equilibrate_symmetrically(a, scales->spread, upload, scaled);
}

/* A chain with an identity row at one end, and perhaps a multiplier that ties the other end to the middle. */
static Rig *constrained_chain(Job *job, bool is_tied) {
    enum { N = 30 };
    double a[N][N] = {{7}};
    for (int32_t i = 1; i < N - 1; i++) {
        a[i][i - 1] = -1;
        a[i][i] = i < N - 2 ? 2 : 1;
        a[i][i + 1] = i < N - 2 ? -1 : 1;
    }
    a[N - 1][N - 2] = 1;
    a[N - 1][N / 3] = a[N / 3][N - 1] = -0.5;
    a[N - 1][N - 1] = is_tied ? 0 : 40;
    return rig_from_dense(job, N, &a[0][0]);
}

/* The solver still multiplies by the user's matrix. */
static void check_elimination(Device *device, Job *job, bool is_tied) {
    Rig *rig = constrained_chain(job, is_tied);
    Upload upload;
    Constraints constraints;
    send_rows(device, &rig->matrix.local, &upload);
    assert_ok(job, constraints_eliminate(&rig->host, &rig->traits, 0, &upload, &constraints));
    assert_true(constraints.fixed_rows == 1 && constraints.ties.count == is_tied);
    assert_true((constraints.left.is_cleared == NULL) == is_tied);
    check_same_rows(&upload, &constraints.left.matrix.local);
    assert_true(traits_examine(job, &constraints.left.matrix).shown.symmetric);
    upload_close(&upload);
    constraints_destroy(&constraints);
    double *expected = rig_doubles(job, rig->matrix.rows.count);
    rig_start(rig, "%s pc=jacobi reorder=always", settings_under_test());
    host_multiply(&rig->host, rig->b, expected);
    assert_ok(job, solver_multiply(rig->solver, rig->b, rig->x));
    for (int32_t row = 0; row < rig->matrix.rows.count; row++)
        assert_true(fabs(rig->x[row] - expected[row]) < (rig->solver->tree.single ? 1e-5 : 1e-13));
    free(expected);
    rig_destroy(rig);
}

static void check_derivations(Device *device, Job *job) {
    static const Sample samples[] = {
        {SHAPE_LONG, {9001, 400, 1}, 0}, {SHAPE_RAGGED, {1501, 0, 77}, 0}, {SHAPE_TRIPLES, {3001, 500, 177}, 0}};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Rig *rig = rig_from_sample(job, samples[i]);
        check_derived_rows(device, rig, equilibrate_rows);
        check_derived_rows(device, rig, equilibrate_both_sides);
        (void)check_node_order(device, rig);
        rig_destroy(rig);
    }
    Rig *rig = rig_by_components(rig_from_model(job, "gen:elasticity:9"), 3);
    assert_true(check_node_order(device, rig));
    rig_destroy(rig);
}

static void check_and_destroy(Device *device, Rig *rig) {
    check_tiles(device, rig, all_compressions(true));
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
    for (size_t i = 0; runs && i < COUNT_OF(mesh_samples); i++) {
        Rig *rig = rig_from_sample(*state, mesh_samples[i]);
        check_tiles(device, rig, with_patches(true));
        rig_destroy(rig);
    }
    if (runs) {
        check_and_destroy(device, rig_from_model(*state, "gen:jumps:42"));
        check_derivations(device, *state);
        check_elimination(device, *state, true);
        check_elimination(device, *state, false);
    }
    rig_destroy(holder);
    if (!runs)
        skip();
}
