#include "sparse/edge_hint.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/host_vector.h"
#include "sparse/hints.h"

#include <math.h>

static Status check_shapes(Job *job, const DistMatrix *matrix, const DistMatrix *gradient,
                           const DistVector *coordinates) {
    Error *error = &job->error;
    const int64_t unknowns = matrix->rows.total / dist_matrix_rows_per_unknown(matrix);
    const int64_t block_size = dist_matrix_rows_per_unknown(gradient), rows = gradient->rows.total / block_size;
    if (matrix->rows.total != matrix->columns.total)
        return FAIL(error, LAMINA_BAD_INPUT, "only a square matrix takes a gradient");
    if (rows != unknowns)
        return FAIL(error, LAMINA_BAD_INPUT, "the gradient has %s rows, and the matrix has %s unknowns; %s",
                    text_count(rows).text, text_count(unknowns).text,
                    gradient->columns.total / block_size == unknowns ? "transpose it, to edges by vertices"
                    : rows > unknowns ? "if edges were removed from the matrix, remove their rows too"
                                      : "give a row for each, which is empty for one that is no edge");
    if (coordinates == NULL)
        return LAMINA_OK;
    if (job_max(job, coordinates->layout != &gradient->columns && coordinates->layout != &matrix->rows &&
                         coordinates->layout != &matrix->columns) != 0)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "the coordinates must be a solution made from the gradient, or edge vectors made from the matrix");
    return coordinates_check(job, coordinates);
}

/* A complex gradient has its real values in the even rows and columns. */
static Status read_row(Error *error, const DistMatrix *gradient, int32_t edge, const Edges *edges) {
    const Csr *csr = &gradient->local;
    const int32_t block_size = dist_matrix_rows_per_unknown(gradient);
    int32_t count = 0;
    double sum = 0;
    double *weight = edges_column(edges, EDGE_WEIGHT) + edge;
    bool is_real = true;
    const int32_t own_row = edge * block_size;
    FOR_EACH_ENTRY (entry, csr, own_row) {
        const double value = csr_value(csr, own_row, entry);
        const int64_t column = dist_matrix_global_column(gradient, csr_column(csr, own_row, entry));
        if (value == 0)
            continue;
        const int64_t vertex = column / block_size + 1;
        edges_column(edges, value > 0 ? EDGE_HEAD : EDGE_TAIL)[edge] = (double)vertex;
        is_real = is_real && column % block_size == 0;
        *weight = fabs(value);
        sum += value;
        count++;
    }
    if (count <= 2 && is_real && (count < 2 || fabs(sum) <= 1e-6 * *weight))
        return LAMINA_OK;
    const ShortText row = text_count(gradient->rows.first / block_size + edge + 1);
    if (count > 2 && is_real)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "row %s of the gradient has %d nonzeros, and an edge has two vertices; only the lowest order is "
                    "taken, so leave the rows of other unknowns empty",
                    row.text, count);
    return FAIL(error, LAMINA_BAD_INPUT,
                "row %s of the gradient is not a real value and its opposite; give -1 at an edge's first vertex and 1 "
                "at its second",
                row.text);
}

/* Collective, for `edges` that lie like the gradient's rows. */
static Status multiply_coordinates(HostOperator *gradient, const DistVector *coordinates, const Edges *edges) {
    Job *job = gradient->job;
    const int32_t block_size = dist_matrix_rows_per_unknown(gradient->matrix);
    double *product = NULL;
    const Status status = job_agree(job, ALLOCATE(&job->error, product, gradient->matrix->rows.count));
    for (int32_t axis = 0; axis < coordinates->columns && status == LAMINA_OK; axis++) {
        host_multiply(gradient, dist_vector_real_column(coordinates, axis), product);
        for (int64_t edge = 0; edge < edges->count; edge++) {
            const bool is_whole = edges_column(edges, EDGE_TAIL)[edge] > 0 && edges_column(edges, EDGE_HEAD)[edge] > 0;
            edges_column(edges, EDGE_VECTOR + axis)[edge] = is_whole ? product[edge * block_size] : 0;
        }
    }
    free(product);
    return status;
}

static Status read_gradient(HostOperator *gradient, const DistVector *coordinates, Edges *edges) {
    Job *job = gradient->job;
    const DistMatrix *matrix = gradient->matrix;
    Status status = ALLOCATE_ZEROED(&job->error, edges->values, (int64_t)edges->columns * edges->count);
    for (int32_t edge = 0; edge < edges->count && status == LAMINA_OK; edge++)
        status = read_row(&job->error, matrix, edge, edges);
    TRY(job_agree(job, status));
    if (host_norms(job, edges_column(edges, EDGE_WEIGHT), edges->count).largest == 0)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "the gradient is all zero");
    return coordinates != NULL && coordinates->layout == &matrix->columns
               ? multiply_coordinates(gradient, coordinates, edges)
               : LAMINA_OK;
}

/* The edges of a rank, which are `block_size` rows each. */
static lamina_range range_of(const Layout *rows, int32_t block_size, int rank) {
    return (lamina_range){rows->begin[rank] / block_size, (rows->begin[rank + 1] - rows->begin[rank]) / block_size};
}

static void find_overlap(lamina_range own, lamina_range other, int *first, int *count) {
    const int64_t begin = clamp(other.first - own.first, 0, own.count);
    *first = (int)begin;
    *count = (int)(clamp(other.first + other.count - own.first, 0, own.count) - begin);
}

/* To the ranks that have those rows of the matrix. Both parts of a complex unknown get its edge. */
static Status move_edges(Job *job, const DistMatrix *gradient, const Edges *from, const DistMatrix *matrix, Edges *to) {
    const int32_t from_size = dist_matrix_rows_per_unknown(gradient), block_size = dist_matrix_rows_per_unknown(matrix);
    const int64_t ranks = job->ranks;
    int *plan = NULL;
    Status status = ALLOCATE(&job->error, plan, 4 * ranks);
    status = status == LAMINA_OK ? ALLOCATE(&job->error, to->values, (int64_t)to->columns * to->count) : status;
    status = job_agree(job, status);
    for (int rank = 0; rank < ranks && status == LAMINA_OK; rank++) {
        find_overlap(range_of(&gradient->rows, from_size, job->rank), range_of(&matrix->rows, block_size, rank),
                     plan + rank, plan + ranks + rank);
        find_overlap(range_of(&matrix->rows, block_size, job->rank), range_of(&gradient->rows, from_size, rank),
                     plan + 2 * ranks + rank, plan + 3 * ranks + rank);
    }
    for (int32_t column = 0; column < to->columns && status == LAMINA_OK; column++) {
        double *values = edges_column(to, column);
        MPI_Alltoallv(edges_column(from, column), plan + ranks, plan, MPI_DOUBLE, values, plan + 3 * ranks,
                      plan + 2 * ranks, MPI_DOUBLE, job->comm);
        for (int32_t row = to->count - 1; block_size > 1 && row > 0; row--)
            values[row] = values[row / block_size];
    }
    free(plan);
    return status;
}

/* The longest edge comes to about 1, and an axis along which no edge goes is dropped. */
static Status normalise_vectors(Job *job, Edges *edges) {
    double largest[3] = {0};
    const int32_t axes = edges_axes(edges);
    for (int32_t axis = 0; axis < axes; axis++)
        largest[axis] = host_norms(job, edges_column(edges, EDGE_VECTOR + axis), edges->count).largest;
    const double longest = fmax(fmax(largest[0], largest[1]), largest[2]);
    edges->columns = EDGE_VECTOR;
    for (int32_t axis = 0; axis < axes; axis++) {
        const double *from = edges_column(edges, EDGE_VECTOR + axis);
        if (!(largest[axis] > 1e-12 * longest))
            continue;
        double *to = edges_column(edges, edges->columns++);
        for (int32_t edge = 0; edge < edges->count; edge++)
            to[edge] = from[edge] / longest;
    }
    return axes > 0 && edges_axes(edges) < 2
               ? FAIL(&job->error, LAMINA_BAD_INPUT, "the coordinates put every edge on one line")
               : LAMINA_OK;
}

Status edges_create(const DistMatrix *matrix, HostOperator *gradient, const DistVector *coordinates, Edges *edges) {
    Job *job = gradient->job;
    *edges = (Edges){.count = matrix->rows.count,
                     .columns = EDGE_VECTOR + (coordinates != NULL ? coordinates->columns : 0),
                     .vertices = gradient->matrix->columns.total / dist_matrix_rows_per_unknown(gradient->matrix)};
    TRY(check_shapes(job, matrix, gradient->matrix, coordinates));
    Edges given = *edges;
    given.count = gradient->matrix->rows.count / dist_matrix_rows_per_unknown(gradient->matrix);
    Status status = read_gradient(gradient, coordinates, &given);
    status = status == LAMINA_OK ? move_edges(job, gradient->matrix, &given, matrix, edges) : status;
    free(given.values);
    TRY(status);
    for (int32_t axis = 0; axis < edges_axes(edges) && coordinates->layout != &gradient->matrix->columns; axis++)
        for (int32_t row = 0; row < edges->count; row++)
            edges_column(edges, EDGE_VECTOR + axis)[row] =
                *dist_vector_at(coordinates, row / dist_vector_stride(coordinates), axis, 0);
    return normalise_vectors(job, edges);
}
