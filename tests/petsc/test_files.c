/* PETSc reads the binary files that Lamina writes, and the reverse. */
#include "comm/host_vector.h"
#include "io/io.h"
#include "io/save.h"
#include "sparse/host_operator.h"
#include "support/io_fixture.h"

#include <petscmat.h>
#include <stdlib.h>

#define assert_petsc(call) assert_int_equal(call, 0)

/* Loads A, b and x, checks that b = A x, and saves them again. */
static void pass_through_petsc(const Job *job, const char *from, const char *to) {
    PetscViewer viewer = NULL;
    Mat a = NULL;
    Vec b = NULL, x = NULL;
    assert_petsc(MatCreate(job->comm, &a));
    assert_petsc(VecCreate(job->comm, &b));
    assert_petsc(VecCreate(job->comm, &x));
    assert_petsc(PetscViewerBinaryOpen(job->comm, from, FILE_MODE_READ, &viewer));
    assert_petsc(MatLoad(a, viewer));
    assert_petsc(VecLoad(b, viewer));
    assert_petsc(VecLoad(x, viewer));
    assert_petsc(PetscViewerDestroy(&viewer));

    assert_petsc(PetscViewerBinaryOpen(job->comm, to, FILE_MODE_WRITE, &viewer));
    assert_petsc(MatView(a, viewer));
    assert_petsc(VecView(b, viewer));
    assert_petsc(VecView(x, viewer));
    assert_petsc(PetscViewerDestroy(&viewer));

    PetscReal size = 0, misfit = 0;
    assert_petsc(VecNorm(b, NORM_2, &size));
    assert_petsc(VecScale(b, -1));
    assert_petsc(MatMultAdd(a, x, b, b));
    assert_petsc(VecNorm(b, NORM_2, &misfit));
    assert_true(size > 1 && misfit < 1e-14 * size);
    assert_petsc(MatDestroy(&a));
    assert_petsc(VecDestroy(&b));
    assert_petsc(VecDestroy(&x));
}

static void assert_same_rows(const Csr *one, const Csr *other) {
    assert_int_equal(one->rows, other->rows);
    assert_memory_equal(one->row_begin, other->row_begin, ((size_t)one->rows + 1) * sizeof *one->row_begin);
    assert_memory_equal(one->column, other->column, (size_t)csr_nonzeros(one) * sizeof *one->column);
    assert_memory_equal(one->value, other->value, (size_t)csr_nonzeros(one) * sizeof *one->value);
}

static void a_system_goes_through_petsc_unchanged(void **state) {
    Job *job = *state;
    DistMatrix matrix, again;
    lamina_matrix_info info;
    HostOperator host;
    assert_ok(job, io_load_matrix(job, "gen:convection:7", NULL, NULL, &matrix, &info, NULL));
    DistVector b = {.layout = &matrix.rows, .columns = 1}, x = {.layout = &matrix.columns, .columns = 1};
    assert_ok(job, dist_vector_allocate(job, &b));
    assert_ok(job, dist_vector_allocate(job, &x));
    assert_ok(job, host_operator_create(job, &matrix, &host));
    host_randomize(job, x.layout, 1, x.values);
    host_multiply(&host, x.values, b.values);
    assert_ok(job, io_save_system(job, "lamina.petsc", &(SavedSystem){&matrix, &b, &x, 8 * sizeof(PetscInt)}));

    assert_petsc(PetscInitializeNoArguments());
    pass_through_petsc(job, "lamina.petsc", "petsc.bin");
    assert_petsc(PetscFinalize());

    Inclusions included;
    assert_ok(job, io_load_matrix(job, "petsc.bin", NULL, NULL, &again, &info, &included));
    assert_true(info.has_rhs && info.has_guess);
    assert_same_rows(&matrix.local, &again.local);
    assert_memory_equal(b.values, included.rhs.vector.values, (size_t)b.layout->count * sizeof *b.values);
    assert_memory_equal(x.values, included.guess.vector.values, (size_t)x.layout->count * sizeof *x.values);
    free(included.rhs.vector.values);
    free(included.guess.vector.values);
    free(b.values);
    free(x.values);
    host_operator_destroy(&host);
    dist_matrix_destroy(&again);
    dist_matrix_destroy(&matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_system_goes_through_petsc_unchanged),
    };
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
