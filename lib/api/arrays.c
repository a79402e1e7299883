/* Vectors as the caller's own arrays, with their sizes, which are checked. */
#include "api/objects.h"

#include "base/text.h"
#include "driver/solver.h"
#include "sparse/transfer.h"

#include "setup/arguments/rows.h"

typedef struct Array {
    const double *values; /* column after column, with each imaginary part after its real part */
    int64_t rows;
    lamina_vector_shape shape;
} Array;

static int64_t parts_of(Array array) {
    return array.shape.is_complex ? 2 : 1;
}

static Status check_rows(lamina_matrix *matrix, lamina_vector_role role, const char *name, Array array) {
    Job *job = matrix->job;
    const int64_t count = lamina_matrix_range(matrix, role).count;
    ShortText where = {""};
    if (job->ranks > 1)
        text_format(where.text, sizeof where.text, " on rank %d", job->rank);
    if (array.rows != count)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "%s has %s rows%s, and the matrix needs %s", name,
                    text_count(array.rows).text, where.text, text_count(count).text);
    return array.values == NULL && count > 0 ? FAIL(&job->error, LAMINA_BAD_INPUT, "%s is NULL%s", name, where.text)
                                             : LAMINA_OK;
}

static void copy_column(const Job *job, const double *from, int64_t parts, const DistVector *to, int32_t column) {
    for (int32_t part = 0; part < parts; part++) {
#pragma omp parallel for num_threads(job->threads)
        for (int32_t row = 0; row < dist_vector_rows(to); row++)
            *dist_vector_at(to, row, column, part) = from[parts * row + part];
    }
}

static Status give_nodes_to_unknowns(Engine *engine, const Layout *nodes, bool side_by_side, Array array,
                                     Transfer *transfer, const DistVector *to) {
    const int64_t stride = dist_vector_stride(to), size = to->layout->total / stride / nodes->total;
    const int64_t first = to->layout->first / stride, parts = parts_of(array);
    const int32_t count = dist_vector_rows(to);
    int64_t *node = NEW_HOST_ARRAY(engine, node, count);
    double *values = NEW_HOST_ARRAY(engine, values, parts * count);
    TRY(engine_agree(engine));
    for (int32_t row = 0; row < count; row++)
        node[row] = side_by_side ? (first + row) / size : (first + row) % nodes->total;
    TRY(transfer_create(engine->job, nodes, node, count, transfer));
    for (int32_t column = 0; column < to->columns; column++) {
        const double *own = array.rows > 0 ? array.values + column * parts * array.rows : values;
        TRY(transfer_items(engine, transfer, own, values, (size_t)parts * sizeof *values));
        copy_column(engine->job, values, parts, to, column);
    }
    return LAMINA_OK;
}

/* The ranks may share the nodes in any way. */
static Status copy_nodes(lamina_matrix *matrix, Array array, int64_t total, const DistVector *to) {
    Job *job = matrix->job;
    const int64_t unknowns = matrix->info.columns;
    if (total <= 0 || unknowns % total != 0 || unknowns / total > MAX_BLOCK_SIZE)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "the array has %s rows, and the matrix has %s unknowns; give a row for each of those, or for each "
                    "node if none of its unknowns has been removed",
                    text_count(total).text, text_count(unknowns).text);
    const bool side_by_side = total == unknowns || matrix_adjacent_unknowns(matrix) % (unknowns / total) == 0;
    Layout nodes = {0};
    Transfer transfer = {0};
    Engine engine;
    engine_open_host(&engine, job);
    Status status = layout_create(job, array.rows, &nodes);
    if (status == LAMINA_OK)
        status = give_nodes_to_unknowns(&engine, &nodes, side_by_side, array, &transfer, to);
    engine_close(&engine);
    transfer_destroy(&transfer);
    layout_destroy(&nodes);
    return status;
}

static Status copy_array(lamina_matrix *matrix, lamina_vector_role role, Array array, const DistVector *to) {
    Job *job = matrix->job;
    if (role == LAMINA_NODAL && job_max(job, array.rows != dist_vector_rows(to)))
        return copy_nodes(matrix, array, job_sum(job, array.rows), to);
    TRY(job_agree(job, check_rows(matrix, role, "the array", array)));
    for (int32_t column = 0; column < to->columns && array.rows > 0; column++)
        copy_column(job, array.values + column * parts_of(array) * array.rows, parts_of(array), to, column);
    return LAMINA_OK;
}

lamina_status lamina_vector_create_from(lamina_matrix *matrix, lamina_vector_role role, const double *values,
                                        int64_t rows, int32_t columns, bool is_complex, lamina_vector **vector) {
    CLEAR(vector);
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, vector != NULL && (values != NULL || rows == 0));
    REQUIRE(matrix->job, rows >= 0 && rows <= MAX_LOCAL_SIZE, "a rank's count of rows is negative, or too large");
    const Array array = {values, rows, {columns, is_complex}};
    TRY(lamina_vector_create_shaped(matrix, role, array.shape, vector));
    const Status status = copy_array(matrix, role, array, &(*vector)->dist);
    if (status != LAMINA_OK) {
        lamina_vector_destroy(*vector);
        *vector = NULL;
    }
    return status;
}

/* A real matrix takes the real and the imaginary parts as columns of their own. */
static Status solve_by_parts(lamina_solver *solver, Array b, Array x, lamina_vector **rhs, lamina_vector **solution) {
    lamina_matrix *matrix = solver->owner;
    const int32_t columns = b.shape.columns;
    TRY(lamina_vector_create_from(matrix, LAMINA_RIGHT_HAND_SIDE, b.values, b.rows, columns, true, rhs));
    TRY(lamina_vector_create_from(matrix, LAMINA_SOLUTION, x.values, x.rows, columns, true, solution));
    const Status status = lamina_solver_solve(solver, *rhs, *solution, NULL);
    double *next = (double *)x.values;
    for (int32_t column = 0; column < columns; column++)
        for (int64_t row = 0; row < x.rows; row++)
            for (int32_t part = 0; part < 2; part++)
                *next++ = *dist_vector_at(&(*solution)->dist, row, column, part);
    return status;
}

/* `spare` stands in for an array of no entries. */
static lamina_vector vector_over(lamina_matrix *matrix, lamina_vector_role role, Array array, const double *spare) {
    const DistVector dist = {.layout = role == LAMINA_SOLUTION ? &matrix->dist.columns : &matrix->dist.rows,
                             .columns = array.shape.columns,
                             .field = array.shape.is_complex ? VECTOR_INTERLEAVED : VECTOR_REAL,
                             .values = (double *)(array.values != NULL ? array.values : spare)};
    return (lamina_vector){.job = matrix->job, .dist = dist};
}

static int64_t doubles_in(Array array) {
    return parts_of(array) * array.rows * array.shape.columns;
}

lamina_status lamina_solve_arrays(lamina_solver *solver, const double *b, int64_t b_rows, double *x, int64_t x_rows,
                                  int32_t columns, bool is_complex) {
    REQUIRE_OBJECT(solver);
    lamina_matrix *matrix = solver->owner;
    Job *job = matrix->job;
    const Array given = {b, b_rows, {columns, is_complex}}, sought = {x, x_rows, given.shape};
    TRY(vector_check_shape(job, given.shape));
    TRY(job_agree(job, check_rows(matrix, LAMINA_RIGHT_HAND_SIDE, "b", given)));
    TRY(job_agree(job, check_rows(matrix, LAMINA_SOLUTION, "x", sought)));
    REQUIRE(job, is_complex || !matrix->dist.is_complex, "the matrix is complex, so b and x must be");
    REQUIRE(job, !arrays_overlap(b, doubles_in(given), x, doubles_in(sought)), "b and x overlap");
    if (is_complex == matrix->dist.is_complex) {
        double spare[2] = {0};
        const lamina_vector rhs = vector_over(matrix, LAMINA_RIGHT_HAND_SIDE, given, spare);
        lamina_vector solution = vector_over(matrix, LAMINA_SOLUTION, sought, spare + 1);
        return lamina_solver_solve(solver, &rhs, &solution, NULL);
    }
    lamina_vector *rhs = NULL, *solution = NULL;
    const Status status = solve_by_parts(solver, given, sought, &rhs, &solution);
    lamina_vector_destroy(solution);
    lamina_vector_destroy(rhs);
    return status;
}
