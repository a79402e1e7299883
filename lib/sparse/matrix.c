#include "sparse/matrix.h"

#include "base/memory.h"

static void drop_hints(DistMatrix *matrix) {
    free(matrix->near_nullspace);
    free(matrix->coordinates);
    free(matrix->fields);
    free(matrix->edges.values);
    matrix->edges = (Edges){0};
    matrix->near_nullspace = matrix->coordinates = matrix->fields = NULL;
    matrix->near_nullspace_size = matrix->dimensions = matrix->field_count = 0;
}

Status dist_matrix_make_room_for_hints(Error *error, const DistMatrix *other, DistMatrix *matrix) {
    drop_hints(matrix);
    if (other->near_nullspace_size > 0)
        TRY(ALLOCATE(error, matrix->near_nullspace, (int64_t)other->near_nullspace_size * matrix->rows.count));
    if (other->dimensions > 0)
        TRY(ALLOCATE(error, matrix->coordinates, (int64_t)other->dimensions * matrix->rows.count));
    if (other->field_count > 0)
        TRY(ALLOCATE(error, matrix->fields, matrix->rows.count));
    Edges edges = {.count = matrix->rows.count, .columns = other->edges.columns, .vertices = other->edges.vertices};
    if (edges.columns > 0)
        TRY(ALLOCATE(error, edges.values, (int64_t)edges.columns * edges.count));
    matrix->edges = edges;
    matrix->near_nullspace_size = other->near_nullspace_size;
    matrix->dimensions = other->dimensions;
    matrix->field_count = other->field_count;
    return LAMINA_OK;
}

void dist_matrix_destroy(DistMatrix *matrix) {
    layout_destroy(&matrix->rows);
    layout_destroy(&matrix->columns);
    csr_destroy(&matrix->local);
    free(matrix->ghost);
    drop_hints(matrix);
    *matrix = (DistMatrix){0};
}
