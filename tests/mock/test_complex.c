/* A complex matrix stores each number once, and all that reads it gives what its real equivalent does. */
#include "api/objects.h"
#include "base/text.h"
#include "driver/checkpoint/digest.h"
#include "sparse/contrast.h"
#include "sparse/tiles/pack.h"
#include "support/caller.h"
#include "support/mock_control.h"
#include "support/packing.h"

#include <math.h>

static bool stores_numbers(const Caller *caller) {
    return csr_is_complex(&caller->matrix->dist.local);
}

typedef struct Readings {
    uint64_t digest;
    uint64_t products;
    double norm;
    double contrast;
    PackedMatrix tiles[2]; /* with blocks and without */
} Readings;

static Readings read_matrix(Caller *caller) {
    lamina_matrix *matrix = caller->matrix;
    Job *job = matrix->job;
    const Layout *rows = &matrix->dist.rows;
    const Traits traits = traits_examine(job, &matrix->dist);
    Readings found = {.digest = digest_matrix(job, &matrix->dist), .norm = traits.scaled_norm};
    host_randomize(job, rows, 1, caller->x);
    host_multiply_sized(&matrix->host, caller->x, caller->y, caller->b);
    found.products = digest_words(job, caller->b, rows->count, 0) + 3 * digest_words(job, caller->y, rows->count, 0);
    (void)host_residual_accurate(&matrix->host, caller->y, caller->x, caller->b);
    found.products += 5 * digest_words(job, caller->b, rows->count, 0);
    RowScales scales;
    Engine engine;
    assert_ok(job, row_scales_create(&matrix->host, &traits, &scales));
    engine_open_host(&engine, job);
    found.contrast = contrast_find(&engine, &matrix->dist, csr_as_rows(&matrix->dist.local), &traits, &scales).jump;
    engine_close(&engine);
    row_scales_destroy(&scales);
    for (int k = 0; k < 2; k++) {
        PackOptions options = all_compressions(k == 0);
        options.blocks = k == 0;
        assert_ok(job, packed_create(job, &matrix->dist.local, &options, &found.tiles[k]));
    }
    return found;
}

typedef enum Kind { ANY_VALUES, FEW_VALUES, STIFF_REGION, KINDS } Kind;

/* Rows sum to zero around a stiff region. */
static void set_kind(Caller *caller, Kind kind) {
    enum { STIFF_ROWS = 700 };
    for (int64_t row = 0; row < caller->own_rows.count && kind != ANY_VALUES; row++) {
        const int64_t i = caller->own_rows.first + row;
        double sum = 0, parts = 0;
        for (int pass = 0; pass < 2; pass++) {
            for (int64_t k = caller->offsets[row]; k < caller->offsets[row + 1]; k++) {
                const int64_t j = caller->columns[k];
                const double link = kind == STIFF_REGION && i < STIFF_ROWS && j < STIFF_ROWS ? 1e9 : 1;
                sum += pass == 0 && j != i ? link : 0;
                parts += pass == 0 && j == i;
                caller->values[2 * k] = pass == 1 && j == i ? sum / parts : -link;
                caller->values[2 * k + 1] = caller->values[2 * k] / 8;
            }
        }
    }
    assert_done(caller, lamina_matrix_set_values(caller->matrix, caller->values));
}

static void the_numbers_read_as_the_real_equivalent(void **state) {
    const Job *job = *state;
    for (Kind kind = ANY_VALUES; kind < KINDS; kind++) {
        Caller *caller = caller_create(job->comm, (Form){.side = 30, .is_complex = true});
        set_kind(caller, kind);
        assert_true(stores_numbers(caller));
        Readings own = read_matrix(caller);
        assert_done(caller, host_operator_complete(&caller->matrix->host));
        assert_false(stores_numbers(caller));
        Readings expected = read_matrix(caller);
        assert_true(own.digest == expected.digest && own.products == expected.products);
        assert_true(own.norm == expected.norm && own.contrast == expected.contrast);
        assert_true(job->ranks > 1 || (own.contrast > 1) == (kind == STIFF_REGION));
        assert_true(job->ranks > 1 || (own.tiles[0].code_count > 0) == (kind != ANY_VALUES));
        for (int k = 0; k < 2; k++) {
            check_same_tiles(&own.tiles[k], &expected.tiles[k]);
            packed_destroy(&own.tiles[k]);
            packed_destroy(&expected.tiles[k]);
        }
        caller_destroy(caller);
    }
}

static void solves_and_new_values_leave_the_numbers_as_they_are(void **state) {
    static const struct {
        const char *settings;
        bool expands;
    } cases[] = {{"backend=cpu method=bicgstab pc=jacobi", false},
                 {"backend=cpu method=gmres pc=jacobi reorder=always", false},
                 {"backend=cpu method=bicgstab pc=amg rank_weights=2", false},
                 {"backend=cuda method=gmres pc=dilu", false},
                 {"backend=cpu method=gmres pc=ilu", true}};
    const Job *job = *state;
    mock_reset()->setup.jitter = 0;
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        Caller *caller = caller_create(job->comm, (Form){.side = 10, .is_complex = true});
        caller->solver = caller_make_solver(caller, cases[k].settings);
        for (uint64_t turn = 0; turn < 3; turn++) {
            caller_set_values(caller, (Values){.shift = 1, .drift = 0.3, .change = 0.01, .turn = turn});
            caller_solve(caller, caller->solver);
        }
        assert_int_equal(stores_numbers(caller), !cases[k].expands);
        caller_destroy(caller);
    }
}

static void a_gpu_is_sent_the_numbers_and_expands_them(void **state) {
    (void)state;
    Mock *mock = mock_reset();
    mock->setup.jitter = 0;
    Caller *caller = caller_create(MPI_COMM_SELF, (Form){.side = 235, .is_complex = true});
    caller->matrix->job->threads = 1;
    caller_set_values(caller, (Values){.shift = 100});
    caller->solver = caller_make_solver(caller, "backend=cuda method=gmres pc=none reorder=never");
    const int64_t sent = mock->counters.pinned_upload_bytes + mock->counters.pageable_upload_bytes;
    assert_non_null(caller->solver->tree.matrix.stored.payload.on_device.buffer.handle);
    assert_in_range(sent / lamina_matrix_describe(caller->matrix)->entries, 20, 30);
    caller_multiply(caller, caller->solver, 1e-14);
    assert_true(stores_numbers(caller));
    caller_destroy(caller);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_numbers_read_as_the_real_equivalent),
                                       cmocka_unit_test(solves_and_new_values_leave_the_numbers_as_they_are),
                                       cmocka_unit_test(a_gpu_is_sent_the_numbers_and_expands_them)};
    return harness_run(tests, COUNT_OF(tests));
}
