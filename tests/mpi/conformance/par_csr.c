/* ParCsr's algebra on the device, checked against the host's threads. */
#include "conformance.h"

#include "base/random.h"
#include "sparse/convert.h"
#include "sparse/submatrix.h"
#include "sparse/transpose.h"

#include <stdlib.h>

static IndexSet draw_set(Job *job, const Layout *layout, int32_t chosen) {
    int32_t *field = calloc((size_t)layout->count + 1, sizeof *field);
    for (int32_t i = 0; i < layout->count; i++)
        field[i] = (int32_t)(random_mix((uint64_t)(layout->first + i)) % 2);
    IndexSet set;
    assert_ok(job, index_set_of_fields(job, field, layout->count, &chosen, 1, &set));
    free(field);
    return set;
}

static void check_same(const DistMatrix *found, const DistMatrix *expected) {
    const Csr *one = &found->local, *other = &expected->local;
    assert_true(found->nonzeros > 0);
    assert_int_equal(one->rows, other->rows);
    assert_int_equal(one->columns, other->columns);
    assert_memory_equal(found->ghost, expected->ghost, (size_t)dist_matrix_ghosts(found) * sizeof *found->ghost);
    assert_memory_equal(one->row_begin, other->row_begin, ((size_t)one->rows + 1) * sizeof *one->row_begin);
    assert_memory_equal(one->column, other->column, (size_t)csr_nonzeros(one) * sizeof *one->column);
    assert_memory_equal(one->value, other->value, (size_t)csr_nonzeros(one) * sizeof *one->value);
}

/* The transpose of a submatrix. */
void submatrices_are_the_same_from_device_and_host(void **state) {
    Job *job = *state;
    Rig *rig = rig_from_model(job, "gen:convection:12");
    rig_start(rig, "%s pc=none", settings_under_test());
    Device *device = &rig->solver->device;
    IndexSet rows = draw_set(job, &rig->matrix.rows, 0), columns = draw_set(job, &rig->matrix.rows, 1);
    DistMatrix on_host, expected, found;
    Engine engine;
    engine_open_host(&engine, job);
    ParCsr view = par_csr_view(&engine, &rig->matrix), chosen = {0};
    assert_ok(job, par_csr_submatrix(&engine, &view, &rows, &columns, &chosen));
    assert_ok(job, par_csr_to_dist_matrix(&engine, &chosen, &on_host));
    par_csr_destroy(&engine, &chosen);
    par_csr_destroy(&engine, &view);
    engine_close(&engine);
    assert_ok(job, dist_matrix_transpose(job, &on_host, &expected));
    engine_open(&engine, device->job, device, device->backend->launch_setup != NULL && device->properties.has_double,
                0);
    ParCsr whole = par_csr_view(&engine, &rig->matrix), part = {0}, transposed = {0};
    assert_ok(job, par_csr_submatrix(&engine, &whole, &rows, &columns, &part));
    assert_ok(job, par_csr_transpose(&engine, &part, &rows.layout, &transposed));
    assert_ok(job, par_csr_to_dist_matrix(&engine, &transposed, &found));
    par_csr_destroy(&engine, &whole);
    par_csr_destroy(&engine, &part);
    par_csr_destroy(&engine, &transposed);
    engine_close(&engine);
    check_same(&found, &expected);
    dist_matrix_destroy(&on_host);
    dist_matrix_destroy(&expected);
    dist_matrix_destroy(&found);
    index_set_destroy(&rows);
    index_set_destroy(&columns);
    rig_destroy(rig);
}
