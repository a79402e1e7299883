/* A renumbered matrix must be the same operator. */
#include "auto/cost.h"
#include "base/memory.h"
#include "base/random.h"
#include "graph/locality.h"
#include "graph/nodes.h"
#include "graph/partition.h"
#include "sparse/derivation.h"
#include "support/rig.h"

#include <math.h>

static int32_t *new_indices(Rig *rig, int64_t count) {
    int32_t *indices = NULL;
    assert_ok(rig->job, ALLOCATE(&rig->job->error, indices, count));
    return indices;
}

/* Frees `renumbering`. */
static void check_same_operator(Rig *rig, Renumbering *renumbering) {
    Job *job = rig->job;
    const int32_t given = rig->matrix.rows.count, own = renumbering->matrix.rows.count;
    double *expected = rig_doubles(job, given), *size = rig_doubles(job, given);
    double *x = rig_doubles(job, own), *y = rig_doubles(job, own);
    assert_int_equal(renumbering->matrix.nonzeros, rig->matrix.nonzeros);
    renumbering_apply(renumbering, rig->b, x);
    renumbering_undo(renumbering, x, rig->x);
    assert_memory_equal(rig->x, rig->b, (size_t)given * sizeof *x);
    host_multiply(&rig->host, rig->b, expected);
    host_multiply_magnitudes(&rig->host, rig->b, size);
    HostOperator own_rows;
    assert_ok(job, host_operator_complete(&renumbering->host));
    assert_ok(job, host_operator_create(job, &renumbering->matrix, &own_rows));
    host_multiply(&own_rows, x, y);
    host_operator_destroy(&own_rows);
    renumbering_undo(renumbering, y, rig->x);
    for (int32_t row = 0; row < given; row++)
        assert_true(fabs(rig->x[row] - expected[row]) <= 1e-13 * size[row]);
    for (int64_t mode = 0; mode < rig->matrix.near_nullspace_size; mode++) {
        renumbering_undo(renumbering, renumbering->matrix.near_nullspace + mode * own, rig->x);
        assert_memory_equal(rig->x, rig->matrix.near_nullspace + mode * given, (size_t)given * sizeof *x);
    }
    free(expected);
    free(size);
    free(x);
    free(y);
    renumbering_free(renumbering);
}

static Permutation breadth_first(Job job, int threads, const Csr *csr, int32_t side, Permutation permutation) {
    job.threads = threads;
    Engine engine;
    engine_open_host(&engine, &job);
    locality_order(&engine, csr_as_rows(csr), csr, side, &permutation);
    assert_ok(&job, engine_end(&engine));
    return permutation;
}

/* With a padding row after every `run` of them. */
static Permutation in_turn(Rig *rig, int32_t rows, int32_t run, int32_t side) {
    const Permutation permutation = {new_indices(rig, rows), (int32_t)round_up(rows + (rows - 1) / run, side), side};
    for (int32_t row = 0; permutation.place != NULL && row < rows; row++)
        permutation.place[row] = row + row / run;
    return permutation;
}

static Permutation rows_breadth_first(Rig *rig, const Csr *csr) {
    return breadth_first(*rig->job, 1, csr, 1, in_turn(rig, csr->rows, INT32_MAX, 1));
}

static void check_arrival_order(Rig *rig, Renumbering *moved, Destinations to) {
    const int32_t rows = moved->matrix.rows.count;
    double *keys = rig_doubles(rig->job, rows);
    for (int32_t row = 0; row < rig->matrix.rows.count; row++)
        rig->x[row] = 1e12 * to.group[row] + 1e9 * to.tie[row] + (double)(rig->matrix.rows.first + row);
    renumbering_apply(moved, rig->x, keys);
    for (int32_t row = 1; row < rows; row++)
        assert_true(keys[row - 1] < keys[row]);
    free(keys);
}

/* The rows go to ranks at random, of which there are `ranks`. */
static void check_rig(Rig *rig, int ranks) {
    Job *job = rig->job;
    const int64_t rows = rig->matrix.rows.count;
    Renumbering *moved = NULL, *in_place = NULL;
    assert_ok(job, ALLOCATE_ZEROED(&job->error, moved, 1));
    assert_ok(job, ALLOCATE_ZEROED(&job->error, in_place, 1));
    int32_t *drawn = new_indices(rig, 3 * rows);
    for (int64_t i = 0; i < 3 * rows; i++)
        drawn[i] =
            (int32_t)(random_bits(5, (uint64_t)(3 * rig->matrix.rows.first + i)) % (uint64_t)(i < rows ? ranks : 9));
    const Destinations to = {drawn, drawn + rows, drawn + 2 * rows};
    assert_ok(job, renumbering_create(&rig->host, to, moved));
    check_arrival_order(rig, moved, to);
    Permutation permutation = rows_breadth_first(rig, &moved->matrix.local);
    assert_ok(job, renumbering_reorder(moved, &permutation));
    if (ranks < job->ranks)
        assert_ok(job, renumbering_refresh(moved, &rig->host));
    check_same_operator(rig, moved);
    free(permutation.place);
    permutation = rows_breadth_first(rig, &rig->matrix.local);
    assert_ok(job, renumbering_create_in_place(&rig->host, &permutation, in_place));
    check_same_operator(rig, in_place);
    free(permutation.place);
    free(drawn);
    rig_destroy(rig);
}

static void any_matrix_stays_the_same_operator(void **state) {
    Job *job = *state;
    for (Shape shape = SHAPE_EMPTY; shape <= SHAPE_HUBS; shape++)
        check_rig(rig_from_sample(job, (Sample){shape, {300, 0, 77}, 0}),
                  shape % 2 == 0 ? job->ranks : (job->ranks + 1) / 2);
    check_rig(rig_from_model(job, "gen:elasticity:13"), job->ranks); /* in several rounds */
}

/* The rows stay as they are, among very many before them. */
static void columns_past_32_bits_migrate(void **state) {
    const int64_t before = INT64_C(1) << 35;
    Job *job = *state;
    Rig *rig = rig_from_model(job, "gen:shuffled:500");
    const Csr *csr = &rig->matrix.local;
    DistMatrix far = {
        .columns = {before + rig->matrix.rows.total, before + rig->matrix.rows.first, .count = csr->rows}};
    assert_ok(job, csr_create(&job->error, csr->rows, csr->columns, csr_nonzeros(csr), &far.local));
    memcpy(far.local.row_begin, csr->row_begin, ((size_t)csr->rows + 1) * sizeof *csr->row_begin);
    Engine engine;
    engine_open_host(&engine, job);
    int64_t *number = NEW_ARRAY(&engine, number, csr->columns);
    for (int32_t column = 0; column < csr->columns; column++)
        number[column] = before + dist_matrix_global_column(&rig->matrix, column);
    int32_t *rows = in_turn(rig, csr->rows, INT32_MAX, 1).place, *counts = new_indices(rig, 2 * (int64_t)job->ranks);
    for (int i = 0; i < 2 * job->ranks; i++)
        counts[i] = i == job->rank ? csr->rows : 0;
    const Shares own = {counts, counts + job->ranks};
    assert_ok(job,
              migrate_nonzeros(&engine, (RowList){csr, rows, own}, number, (RowList){&far.local, rows, own}, &far));
    assert_memory_equal(far.local.column, csr->column, (size_t)csr_nonzeros(csr) * sizeof *csr->column);
    assert_memory_equal(far.local.value, csr->value, (size_t)csr_nonzeros(csr) * sizeof *csr->value);
    assert_memory_equal(far.ghost, number + csr->rows, (size_t)(csr->columns - csr->rows) * sizeof *number);
    engine_close(&engine);
    dist_matrix_destroy(&far);
    free(rows);
    free(counts);
    rig_destroy(rig);
}

static void check_search_by_levels(Rig *rig) {
    const Csr *csr = &rig->matrix.local;
    for (int32_t side = 1; side <= 3 && csr->rows > 0; side += 2) {
        const int32_t run = side == 1 ? INT32_MAX : 5;
        const Permutation alone = breadth_first(*rig->job, 1, csr, side, in_turn(rig, csr->rows, run, side));
        const Permutation by_levels = breadth_first(*rig->job, 4, csr, side, in_turn(rig, csr->rows, run, side));
        assert_memory_equal(alone.place, by_levels.place, (size_t)csr->rows * sizeof *alone.place);
        free(alone.place);
        free(by_levels.place);
    }
    rig_destroy(rig);
}

static void a_search_by_levels_finds_the_order_of_one_thread(void **state) {
    for (Shape shape = SHAPE_EMPTY; shape <= SHAPE_HUBS; shape++)
        check_search_by_levels(rig_from_sample(*state, (Sample){shape, {3000, 0, 77}, 0}));
    check_search_by_levels(rig_from_model(*state, "gen:powerlaw:30000"));
}

/* Its ghosts hold at most half as many again as those of cubes, and hubs unbalance nothing. */
static void parts_are_compact_and_even(void **state) {
    enum { PARTS = 8, SIDE = 40, CUBES_CUT = 3 * 2 * SIDE * SIDE };
    Job *job = *state;
    for (int32_t is_mesh = 0; is_mesh < 2 && partition_has_graphs(job); is_mesh++) {
        Rig *rig = rig_from_model(job, is_mesh ? "gen:poisson7:40" : "gen:powerlaw:40000");
        const Csr *csr = &rig->matrix.local;
        Upload upload = {0};
        int32_t *part = new_indices(rig, 2 * (int64_t)csr->rows);
        const PartitionRequest request = {&rig->host, &upload, PARTS, 1, &(double){1}, 1, NULL};
        assert_ok(job, partition_by_graph(job, &request, part, part + csr->rows));
        upload_close(&upload);
        int64_t load[PARTS] = {0};
        int64_t ghosts = 0;
        for (int32_t row = 0; row < csr->rows; row++)
            rig->x[row] = part[row];
        host_fetch_ghosts(&rig->host, rig->x);
        for (int32_t row = 0; row < csr->rows; row++) {
            uint32_t others = 0;
            FOR_EACH_ENTRY (entry, csr, row)
                others |= 1U << (int32_t)host_factor(&rig->host, rig->x, csr->column[entry]);
            ghosts += __builtin_popcount(others & ~(1U << part[row]));
            load[part[row]] += csr_row_length(csr, row);
        }
        for (int32_t k = 0; k < PARTS; k++)
            assert_true((double)job_sum(job, load[k]) < 1.15 * (double)rig->matrix.nonzeros / PARTS);
        assert_true(2 * job_sum(job, ghosts) < 3 * (int64_t)CUBES_CUT || !is_mesh);
        free(part);
        rig_destroy(rig);
    }
}

/* The ranks of a grid in its own order hold slabs, whose ghosts are two planes or two for each row. */
static bool cuts_grid(int64_t side, int ranks) {
    const int64_t total = side * side * side, rows = total / ranks;
    int64_t *begin = calloc((size_t)rows + 1, sizeof *begin);
    if (begin != NULL)
        begin[rows] = 7 * rows;
    const int32_t ghosts = (int32_t)(2 * smaller(side * side, rows + side));
    const DistMatrix slab = {.rows.total = total,
                             .local = {(int32_t)rows, (int32_t)rows + ghosts, (int32_t)rows, .row_begin = begin}};
    const Config config = config_defaults();
    const Features features = {.cube_iterations = 3 * (double)side, .suits_multigrid = true};
    const bool pays = cost_partition_pays(&(Problem){.config = &config, .matrix = &slab, .features = &features}, ranks,
                                          cost_losses(&slab, 6, 0, true));
    free(begin);
    return pays;
}

static void auto_cuts_an_ordered_mesh_once_its_slabs_are_thin(void **state) {
    (void)state;
    assert_false(cuts_grid(256, 8));
    for (int ranks = 256; ranks <= 16384; ranks *= 4)
        assert_true(cuts_grid(1024, ranks));
    assert_true(cuts_grid(256, 512));
}

enum { FORMULAS = 5 };

/* Into FORMULAS vectors in turn. */
static void multiply_in_every_way(HostOperator *host, double *x, double *y) {
    const int64_t rows = host->matrix->rows.count;
    host_multiply_sized(host, x, y, y + rows);
    host_residual_accurate(host, x + rows, x, y + 2 * rows);
    host_multiply_columns(host, (double *const[]){x + rows, x}, (double *const[]){y + 3 * rows, y + 4 * rows}, 2);
}

static void check_products_through_origin(Renumbering *copy) {
    Job *job = copy->job;
    const int64_t rows = copy->matrix.rows.count;
    double *x = rig_doubles(job, 2 * rows), *y = rig_doubles(job, rows * 2 * FORMULAS), *expected = y + FORMULAS * rows;
    for (int64_t i = 0; i < 2 * rows; i++)
        x[i] = sample_number(3, copy->matrix.rows.first + i);
    multiply_in_every_way(&copy->host, x, y);
    assert_true(csr_is_deferred(&copy->matrix.local));
    HostOperator own_rows;
    assert_ok(job, host_operator_complete(&copy->host));
    assert_ok(job, host_operator_create(job, &copy->matrix, &own_rows));
    multiply_in_every_way(&own_rows, x, expected);
    for (int64_t i = 0; i < FORMULAS * rows; i++)
        assert_true(fabs(y[i] - expected[i]) <= 1e-13 * (1 + expected[rows + i % rows]));
    host_operator_destroy(&own_rows);
    free(x);
    free(y);
}

/* Through a copy of the structure that stays deferred. */
static void check_single_nonzeros(Job *job, const Csr *csr) {
    const Csr deferred = *csr;
    assert_true(csr_is_deferred(csr));
    assert_ok(job, csr_complete(job, csr));
    for (int32_t row = 0; row < csr->rows; row++) {
        assert_true(csr_diagonal(&deferred, row) == csr_diagonal(csr, row));
        for (int32_t k = 0; k < csr_row_length(csr, row); k++) {
            const Nonzero at = csr_nonzero(&deferred, row, k);
            assert_true(at.value == csr_value_at(csr, row, at.column));
            assert_true(k == 0 || csr_nonzero(csr, row, k - 1).column < csr_nonzero(csr, row, k).column);
        }
    }
}

static void a_deferred_copy_reads_as_the_complete_one(void **state) {
    Job *job = *state;
    for (Shape shape = SHAPE_EMPTY; shape <= SHAPE_TRIPLES; shape++) {
        Rig *rig = rig_from_sample(job, (Sample){shape, {301, 0, 77}, 0});
        Renumbering *copy = rig_shuffle_with_padding(rig);
        check_products_through_origin(copy);
        assert_ok(job, renumbering_refresh(copy, &rig->host));
        check_single_nonzeros(job, &copy->matrix.local);
        assert_ok(job, renumbering_refresh(copy, &rig->host));
        Upload upload = {0};
        Equilibration scaled;
        assert_ok(job, equilibrate_symmetrically(&copy->host, INFINITY, &upload, &scaled));
        upload_close(&upload);
        for (int32_t column = 0; column < copy->matrix.local.columns; column++)
            scaled.row_divisors[column] = sample_number(4, column);
        check_single_nonzeros(job, &scaled.matrix.local);
        equilibration_destroy(&scaled);
        renumbering_free(copy);
        rig_destroy(rig);
    }
}

static void reordering_narrows_the_indices(void **state) {
    Rig *rig = rig_from_model(*state, "gen:shuffled:30000");
    rig_start(rig, "backend=cpu pc=jacobi partition=rows reorder=always");
    const Csr *given = &rig->matrix.local, *copy = &rig->solver->system.host->matrix->local;
    assert_true(locality_lines_per_entry(copy) < (rig->job->ranks == 1 ? 0.2 : 1) * locality_lines_per_entry(given));
    assert_true(rig->job->ranks > 1 || 10 * rig->solver->system.traits.shown.bandwidth < rig->traits.shown.bandwidth);
    rig_destroy(rig);
}

static void weights_set_the_shares_and_keep_nodes_whole(void **state) {
    Rig *rig = rig_from_model(*state, "gen:elasticity:10");
    const Job *job = rig->job;
    const double share = (job->rank + 1.0) / (job->ranks * (job->ranks + 1) / 2.0);
    for (int32_t by_graph = 0; by_graph <= partition_has_graphs(job); by_graph++) {
        rig_start(rig, "backend=cpu partition=%s rank_weights=%.*s", by_graph ? "graph" : "rows", 2 * job->ranks - 1,
                  "1,2,3,4");
        const DistMatrix *copy = rig->solver->system.host->matrix;
        assert_true(fabs((double)csr_nonzeros(&copy->local) / (double)copy->nonzeros / share - 1) <
                    (by_graph ? 0.1 : 0.01));
        assert_int_equal(block_size_find(job, copy), 3);
    }
    rig_destroy(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_matrix_stays_the_same_operator),
                                       cmocka_unit_test(columns_past_32_bits_migrate),
                                       cmocka_unit_test(a_search_by_levels_finds_the_order_of_one_thread),
                                       cmocka_unit_test(parts_are_compact_and_even),
                                       cmocka_unit_test(auto_cuts_an_ordered_mesh_once_its_slabs_are_thin),
                                       cmocka_unit_test(a_deferred_copy_reads_as_the_complete_one),
                                       cmocka_unit_test(reordering_narrows_the_indices),
                                       cmocka_unit_test(weights_set_the_shares_and_keep_nodes_whole)};
    return harness_run(tests, COUNT_OF(tests));
}
