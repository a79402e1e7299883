/* A renumbered matrix must be the same operator. */
#include "base/memory.h"
#include "base/random.h"
#include "graph/locality.h"
#include "graph/nodes.h"
#include "graph/partition.h"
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
    host_multiply(&renumbering->host, x, y);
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

static Permutation breadth_first(Rig *rig, const Csr *csr) {
    const Permutation permutation = {.place = new_indices(rig, csr->rows), .rows = csr->rows};
    for (int32_t row = 0; permutation.place != NULL && row < csr->rows; row++)
        permutation.place[row] = row;
    assert_ok(rig->job, locality_order(rig->job, csr, 1, &permutation));
    return permutation;
}

/* The rows go to ranks at random, of which there are `ranks`. */
static void check_rig(Rig *rig, int ranks) {
    Job *job = rig->job;
    Renumbering *moved = NULL, *in_place = NULL;
    assert_ok(job, ALLOCATE_ZEROED(&job->error, moved, 1));
    assert_ok(job, ALLOCATE_ZEROED(&job->error, in_place, 1));
    int32_t *owner = new_indices(rig, rig->matrix.rows.count);
    for (int32_t row = 0; row < rig->matrix.rows.count; row++)
        owner[row] = (int32_t)(random_bits(5, (uint64_t)(rig->matrix.rows.first + row)) % (uint64_t)ranks);
    assert_ok(job, renumbering_create(&rig->host, owner, moved));
    Permutation permutation = breadth_first(rig, &moved->matrix.local);
    assert_ok(job, renumbering_reorder(moved, &permutation));
    check_same_operator(rig, moved);
    free(permutation.place);
    permutation = breadth_first(rig, &rig->matrix.local);
    assert_ok(job, renumbering_create_in_place(&rig->host, &permutation, in_place));
    check_same_operator(rig, in_place);
    free(permutation.place);
    free(owner);
    rig_destroy(rig);
}

static void any_matrix_stays_the_same_operator(void **state) {
    Job *job = *state;
    for (Shape shape = SHAPE_EMPTY; shape <= SHAPE_HUBS; shape++)
        check_rig(rig_from_sample(job, (Sample){shape, {300, 0, 77}, 0}),
                  shape % 2 == 0 ? job->ranks : (job->ranks + 1) / 2);
    check_rig(rig_from_model(job, "gen:elasticity:4"), job->ranks);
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
                                       cmocka_unit_test(reordering_narrows_the_indices),
                                       cmocka_unit_test(weights_set_the_shares_and_keep_nodes_whole)};
    return harness_run(tests, COUNT_OF(tests));
}
