/* The dense kernels of several columns, plain and on any matrix units. */
#include "conformance.h"

#include <math.h>
#include <stdlib.h>

enum { U, V, Y, D };

static double item(int32_t vector, int32_t column, int64_t row) {
    return sample_number(MAX_RHS * (uint64_t)vector + (uint64_t)column, row);
}

static void fill(const Rig *rig, int32_t vector) {
    const Frame *frame = rig_frame(rig);
    double *values = rig_doubles(rig->job, rig_vector_length(rig));
    for (int32_t c = 0; c < frame->nrhs; c++) {
        for (int32_t i = 0; i < rig_vector_length(rig); i++)
            values[i] = i < frame->shape.rows ? item(vector, c, rig->matrix.rows.first + i) : NAN;
        rig_write(rig, buffer_column(rig_vector(rig, vector), c), values, rig_vector_length(rig));
    }
    free(values);
}

static double divided_u(BlockOperand u, int32_t column, int64_t row) {
    return item(U, column, row) / (u.diagonal.handle != NULL ? item(D, 0, row) : 1);
}

static void check_gram(const Rig *rig, BlockOperand u) {
    const int32_t n = rig_frame(rig)->nrhs;
    const int64_t rows = rig->matrix.rows.total;
    double grams[MAX_GRAMS * BLOCK_ITEMS];
    block_gram(rig_frame(rig), (const BlockPair[]){{u, rig_vector(rig, V)}, {u, u.vector}}, 2, grams);
    for (int32_t k = 0; k < 2 * n * n; k++) {
        double expected = 0;
        for (int64_t row = 0; row < rows; row++)
            expected += divided_u(u, k / n % n, row) * item(k < n * n ? V : U, k % n, row);
        check_close(rig, "block_gram", k, grams[k], expected, 4.0 * (double)rows);
    }
}

static void check_combination(const Rig *rig, BlockOperand u, int32_t flags) {
    const Frame *frame = rig_frame(rig);
    const int32_t n = frame->nrhs;
    double c[BLOCK_ITEMS];
    for (int32_t k = 0; k < BLOCK_ITEMS; k++)
        c[k] = sample_number(999, k);
    fill(rig, Y);
    block_combine(rig_frame(rig), rig_vector(rig, Y), flags, u, c);
    double *found = rig_doubles(rig->job, rig_vector_length(rig));
    for (int32_t j = 0; j < n; j++) {
        rig_read(rig, found, buffer_column(rig_vector(rig, Y), j), rig_vector_length(rig));
        for (int32_t i = 0; i < frame->shape.rows; i++) {
            const int64_t row = rig->matrix.rows.first + i;
            double expected = flags == FLAG_ADD ? item(Y, j, row) : 0;
            for (int32_t m = 0; m < n; m++)
                expected += divided_u(u, m, row) * c[m * n + j];
            check_close(rig, "block_combine", i, found[i], expected, 4.0 * n);
        }
        for (int32_t i = frame->shape.rows; i < rig_vector_length(rig); i++)
            assert_true(isnan(found[i]));
    }
    free(found);
}

static void check_block_products(Rig *rig, const char *settings, int32_t columns) {
    rig_start(rig, "%s method=block-cg pc=none %s", settings_under_test(), settings);
    rig_prepare(rig, columns);
    for (int32_t vector = U; vector <= D; vector++)
        fill(rig, vector);
    const Buffer u = rig_vector(rig, U), d = rig_vector(rig, D);
    check_gram(rig, (BlockOperand){.vector = u});
    check_gram(rig, (BlockOperand){u, d});
    check_combination(rig, (BlockOperand){.vector = u}, FLAG_ADD);
    check_combination(rig, (BlockOperand){u, d}, 0);
}

void block_products_match_their_formulas(void **state) {
    static const struct {
        Sample sample;
        int32_t columns;
    } cases[] = {{{SHAPE_TRIDIAGONAL, {2101, 0, 17}, 0}, 3},
                 {{SHAPE_TRIDIAGONAL, {301, 1, 33}, 0}, 16},
                 {{SHAPE_TRIDIAGONAL, {45, 7, 16}, 0}, 21}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Rig *rig = rig_from_sample(*state, cases[i].sample);
        check_block_products(rig, "tensor_cores.enabled=false", cases[i].columns);
        assert_int_equal(block_units(&rig->solver->device, cases[i].columns, false), UNITS_NONE);
        const Device *device = &rig->solver->device;
        if (job_max(rig->job, device->properties.has_matrix_units && !device->single) != 0) {
            check_block_products(rig, "tensor_cores.precision=full", cases[i].columns);
            assert_int_equal(block_units(&rig->solver->device, cases[i].columns, false), UNITS_FULL);
        }
        rig_destroy(rig);
    }
}

/* The largest error in the block diagonal of A times z, which should be r. */
static double block_jacobi_error(Rig *rig, const char *precision) {
    enum { COLUMNS = 18, NODE = 3 };
    rig_start(rig, "%s method=cg pc=block-jacobi tensor_cores.precision=%s", settings_under_test(), precision);
    rig_prepare(rig, COLUMNS);
    fill(rig, U);
    krylov_precondition(rig_krylov(rig), rig_vector(rig, Y), rig_vector(rig, U));
    const Csr *csr = &rig->matrix.local;
    const int64_t first = rig->matrix.rows.first;
    double *z = rig_doubles(rig->job, csr->rows);
    double error = 0;
    for (int32_t c = 0; c < COLUMNS; c++) {
        rig_read(rig, z, buffer_column(rig_vector(rig, Y), c), csr->rows);
        for (int32_t row = 0; row < csr->rows; row++) {
            double left = item(U, c, first + row);
            FOR_EACH_ENTRY (entry, csr, row)
                if (csr->column[entry] < csr->rows && (first + csr->column[entry]) / NODE == (first + row) / NODE)
                    left -= ldexp(csr->value[entry], rig->solver->system.exponent) * z[csr->column[entry]];
            error = fabs(left) <= error ? error : fabs(left);
        }
    }
    free(z);
    return error;
}

/* Each narrow precision must show in the result, and stay within its own rounding. */
void block_jacobi_inverts_each_node(void **state) {
    Rig *rig = rig_from_model(*state, "gen:elasticity:7");
    const double plain = block_jacobi_error(rig, "auto");
    check_close(rig, "block_jacobi", 0, plain, 0, 4);
    if (job_max(rig->job, rig->solver->device.properties.has_matrix_units && !rig->solver->device.single) != 0) {
        check_close(rig, "block_jacobi in full", 0, block_jacobi_error(rig, "full"), 0, 4);
        static const struct {
            const char *name;
            double rounding;
        } narrow[] = {{"tf32", 0x1p-10}, {"half", 0x1p-11}, {"bfloat16", 0x1p-8}};
        for (size_t i = 0; i < COUNT_OF(narrow); i++) {
            const double error = block_jacobi_error(rig, narrow[i].name) / narrow[i].rounding;
            if (!(error > 0.1 && error < 8))
                fail_msg("in %s the error is %g roundings", narrow[i].name, error);
        }
    }
    rig_destroy(rig);
}
