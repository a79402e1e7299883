#include "support/rig.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/real.h"
#include "base/text.h"
#include "device/reals.h"
#include "driver/devices.h"
#include "driver/permuted_solve.h"
#include "driver/setup.h"
#include "driver/tree.h"
#include "io/io.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

double *rig_doubles(Job *job, int64_t count) {
    double *values = NULL;
    assert_ok(job, ALLOCATE_ZEROED(&job->error, values, count));
    return values;
}

static Rig *begin_rig(Job *job) {
    Rig *rig = NULL;
    assert_ok(job, ALLOCATE_ZEROED(&job->error, rig, 1));
    rig->job = job;
    return rig;
}

static Rig *finish_rig(Rig *rig) {
    const Layout *rows = &rig->matrix.rows;
    assert_ok(rig->job, host_operator_create(rig->job, &rig->matrix, &rig->host));
    rig->traits = traits_examine(rig->job, &rig->matrix);
    rig->b = rig_doubles(rig->job, rows->count);
    rig->x = rig_doubles(rig->job, rows->count);
    for (int32_t row = 0; row < rows->count; row++)
        rig->b[row] = sample_number(77, rows->first + row);
    return rig;
}

Rig *rig_from_sample(Job *job, Sample sample) {
    Rig *rig = begin_rig(job);
    sample_create(job, sample, &rig->rows, &rig->matrix);
    return finish_rig(rig);
}

Rig *rig_from_model(Job *job, const char *name) {
    Rig *rig = begin_rig(job);
    lamina_matrix_info info;
    assert_ok(job, io_load_matrix(job, name, NULL, NULL, &rig->matrix, &info, NULL));
    return finish_rig(rig);
}

Rig *rig_from_source(Job *job, const RowSource *source, int32_t own_rows) {
    Rig *rig = begin_rig(job);
    assert_ok(job, layout_create(job, own_rows, &rig->matrix.rows));
    assert_ok(job, layout_create(job, own_rows, &rig->matrix.columns));
    assert_ok(job, dist_matrix_fill(job, source, &rig->matrix));
    return finish_rig(rig);
}

typedef struct Dense {
    int64_t rows;
    const double *values;
} Dense;

static int64_t write_dense_row(const void *context, const RowRequest *request) {
    const Dense *dense = context;
    const double *row = dense->values + request->row * dense->rows;
    int64_t length = 0;
    for (int64_t column = 0; column < dense->rows; column++)
        if (row[column] != 0)
            request->entries[length++] = (RowEntry){column, row[column]};
    return length;
}

Rig *rig_from_dense(Job *job, int64_t rows, const double *values) {
    Rig *rig = begin_rig(job);
    const RowSource source = {.write_row = write_dense_row, .context = &(Dense){rows, values}, .longest_row = rows};
    assert_ok(job, dist_matrix_from_source(job, &source, rows, &rig->matrix));
    return finish_rig(rig);
}

static Renumbering *renumber(Rig *rig, Permutation permutation) {
    Renumbering *renumbering = NULL;
    assert_ok(rig->job, ALLOCATE_ZEROED(&rig->job->error, renumbering, 1));
    assert_ok(rig->job, renumbering_create_in_place(&rig->host, &permutation, renumbering));
    free(permutation.place);
    return renumbering;
}

Rig *rig_by_components(Rig *rig, int32_t block_size) {
    Permutation permutation = {.rows = rig->matrix.rows.count};
    assert_ok(rig->job, ALLOCATE(&rig->job->error, permutation.place, permutation.rows));
    for (int32_t row = 0; row < permutation.rows; row++)
        permutation.place[row] = row % block_size * (permutation.rows / block_size) + row / block_size;
    Renumbering *renumbering = renumber(rig, permutation);
    assert_ok(rig->job, host_operator_complete(&renumbering->host));
    Rig *other = begin_rig(rig->job);
    other->matrix = renumbering->matrix;
    other->matrix.local.derivation = NULL;
    renumbering->matrix = (DistMatrix){0};
    renumbering_free(renumbering);
    rig_destroy(rig);
    return finish_rig(other);
}

Renumbering *rig_shuffle_with_padding(Rig *rig) {
    const int32_t rows = rig->matrix.rows.count;
    Permutation permutation = {.rows = rows > 0 ? (int32_t)round_up(rows + (rows - 1) / 5, 3) : 0, .node_rows = 3};
    assert_ok(rig->job, ALLOCATE_ZEROED(&rig->job->error, permutation.place, rows));
    for (int32_t row = 0; row < rows; row++) {
        const uint64_t other = random_bits(9, (uint64_t)row) % ((uint64_t)row + 1);
        permutation.place[row] = permutation.place[other];
        permutation.place[other] = row + row / 5;
    }
    return renumber(rig, permutation);
}

void rig_destroy(Rig *rig) {
    rig_stop(rig);
    rig->job->log = NULL;
    free(rig->b);
    free(rig->x);
    host_operator_destroy(&rig->host);
    dist_matrix_destroy(&rig->matrix);
    sample_rows_destroy(&rig->rows);
    free(rig);
}

static void keep_line(void *user, lamina_log_level level, const char *line) {
    Rig *rig = user;
    const size_t used = strlen(rig->log[level]);
    text_format(rig->log[level] + used, sizeof rig->log[level] - used, "%s\n", line);
}

Status rig_try_start(Rig *rig, const char *format, ...) {
    char settings[LAMINA_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(settings, sizeof settings, format, arguments);
    va_end(arguments);
    Job *job = rig->job;
    Config config = config_defaults();
    config.partition = PARTITION_ROWS; /* tests hand the operator vectors in the given order */
    config.reorder = REORDER_NEVER;
    char *rest = NULL;
    for (const char *key = strtok_r(settings, " =", &rest); key != NULL; key = strtok_r(NULL, " =", &rest))
        assert_ok(job, config_set(&config, key, strtok_r(NULL, " ", &rest), &job->error));
    rig_stop(rig);
    memset(rig->log, 0, sizeof rig->log);
    job->log = keep_line;
    job->log_user = rig;
    assert_ok(job, ALLOCATE_ZEROED(&job->error, rig->solver, 1));
    TRY(solver_begin(&rig->host, &config, rig->solver));
    TRY(devices_upload(rig->solver, NULL));
    return solver_set_up(rig->solver, &rig->traits);
}

void rig_stop(Rig *rig) {
    if (rig->solver != NULL)
        solver_destroy(rig->solver);
    free(rig->solver);
    rig->solver = NULL;
}

void rig_prepare(const Rig *rig, int32_t nrhs) {
    LinOp *root = NULL;
    const OpSpec spec = rig->solver->tree.iterative->request.spec;
    assert_ok(rig->job, tree_prepare(rig->solver, &spec, nrhs, &root));
}

double rig_residual(const Rig *rig) {
    const DistMatrix *matrix = &rig->matrix;
    const Csr *csr = &matrix->local;
    double *x = rig_doubles(rig->job, matrix->rows.total);
    memcpy(x + matrix->rows.first, rig->x, (size_t)csr->rows * sizeof *x);
    MPI_Allreduce(MPI_IN_PLACE, x, (int)matrix->rows.total, MPI_DOUBLE, MPI_SUM, rig->job->comm);
    long double squares[2] = {0, 0};
    for (int32_t row = 0; row < csr->rows; row++) {
        long double r = rig->b[row];
        for (int64_t entry = csr->row_begin[row]; entry < csr->row_begin[row + 1]; entry++)
            r -= (long double)csr->value[entry] * x[dist_matrix_global_column(matrix, csr->column[entry])];
        squares[0] += r * r;
        squares[1] += (long double)rig->b[row] * rig->b[row];
    }
    free(x);
    MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_LONG_DOUBLE, MPI_SUM, rig->job->comm);
    return (double)sqrtl(squares[0] / squares[1]);
}

Status rig_solve(Rig *rig) {
    memset(rig->x, 0, (size_t)rig->matrix.rows.count * sizeof *rig->x);
    const Status status = permutation_solve(rig->solver, &(RhsPair){.b = rig->b, .x = rig->x}, 1, &rig->result);
    if (status != LAMINA_OK && status != LAMINA_NOT_CONVERGED)
        return status;
    const double residual = rig_residual(rig);
    if (status == LAMINA_OK && !(residual <= config_rtol(&rig->solver->config)))
        fail_msg("called solved with a residual of %g", residual);
    /* Near the rounding floor, two ways to compute a residual agree only in its size. */
    if (!(fabs(residual - rig->result.residual) <= 0.5 * residual + 1e-15))
        fail_msg("the residual is %g, and was reported as %g", residual, rig->result.residual);
    return status;
}

int64_t rig_solve_several(Rig *rig) {
    enum { COLUMNS = 7 };
    const Layout *rows = &rig->matrix.rows;
    RhsPair columns[COLUMNS];
    double *values = rig_doubles(rig->job, 2 * (int64_t)COLUMNS * rows->count);
    for (int32_t c = 0; c < COLUMNS; c++) {
        double *b = values + 2 * (int64_t)c * rows->count;
        for (int32_t row = 0; row < rows->count; row++)
            b[row] = c == 2 ? 0 : ldexp(sample_number((uint64_t)c % 5, rows->first + row), 20 * c);
        columns[c] = (RhsPair){.b = b, .x = b + rows->count};
    }
    assert_ok(rig->job, solver_solve(rig->solver, columns, COLUMNS, &rig->result));
    for (int32_t c = 0; c < COLUMNS; c++) {
        Rig one = *rig;
        one.b = values + 2 * (int64_t)c * rows->count;
        one.x = columns[c].x;
        assert_true(columns[c].check.solved);
        assert_true(c == 2 ? columns[c].residual.plain == 0 : rig_residual(&one) <= 1e-8);
    }
    free(values);
    return rig->result.iterations;
}

uint64_t rig_fingerprint(const Rig *rig) {
    uint64_t hash = 0;
    for (int32_t row = 0; row < rig->matrix.rows.count; row++)
        hash = random_mix(hash ^ bits_of(rig->x[row]));
    return hash;
}

void rig_write(const Rig *rig, Buffer to, const double *from, int64_t count) {
    reals_write(&rig->solver->device, to, from, count);
}

void rig_read(const Rig *rig, double *to, Buffer from, int64_t count) {
    reals_read(&rig->solver->device, to, from, count);
    assert_ok(rig->job, device_status(&rig->solver->device));
}

void rig_poison(const Rig *rig, Buffer buffer, int64_t count) {
    double *poison = rig_doubles(rig->job, count);
    memset(poison, 0xff, (size_t)count * sizeof *poison);
    rig_write(rig, buffer, poison, count);
    free(poison);
}

void rig_poison_vectors(const Rig *rig) {
    FOR_EACH_RESOURCE (resource, &rig->solver->tree.plan)
        for (int32_t c = 0; resource->kind == RESOURCE_VECTOR && c < rig->solver->tree.nrhs; c++)
            rig_poison(rig, buffer_column(vec_buffer(resource->vector), c), resource->vector->space->length);
}
