/* The distributed matrix on the host: each rank's rows as the user gave them. */
#ifndef LAMINA_SPARSE_MATRIX_H
#define LAMINA_SPARSE_MATRIX_H

#include "sparse/columns.h"
#include "sparse/csr.h"
#include "sparse/edges.h"

enum { MAX_NEAR_NULLSPACE = 8, MAX_FIELDS = 16 };

typedef struct DistMatrix {
    Layout rows;      /* of b; balanced by nonzeros */
    Layout columns;   /* of x; equal to `rows` in a square matrix */
    int64_t nonzeros; /* over all ranks */
    Csr local;
    int64_t *ghost; /* the global index of each ghost column, ascending */
    /* The real equivalent of a complex matrix, with twice its rows and columns: unknown j is 2j (the real part) and
     * 2j + 1, and a + bi is [a -b; b a] with all four counted. Each rank's ranges begin at even indices. The user's
     * matrix stores only the complex numbers: see csr_is_complex(). */
    bool is_complex;
    int32_t node_rows;    /* where the user has said how many rows in turn belong to one node of a mesh; else 0 */
    bool has_found_nodes; /* or Lamina has, by putting them together */
    /* Near-null vectors: `near_nullspace_size` real columns in turn, each rows.count long and with its largest
     * magnitude over all ranks in [1, 2). Owned; NULL if there are none. */
    double *near_nullspace;
    int32_t near_nullspace_size;
    double
        *coordinates; /* of each row's node from their mean, an axis after the other. Owned; NULL if none were given. */
    int32_t dimensions;
    double *fields; /* the field of each row, from 0 to field_count - 1. Owned; NULL if none were given. */
    int32_t field_count;
    Edges edges; /* owned */
} DistMatrix;

/* Accepts a zeroed or partly built matrix. */
void dist_matrix_destroy(DistMatrix *matrix);

/* The hints that have a number for each row, and that follow the rows wherever those go. */
static inline int32_t dist_matrix_hint_count(const DistMatrix *matrix) {
    return matrix->near_nullspace_size + matrix->dimensions + matrix->edges.columns + (matrix->field_count > 0);
}

static inline double *dist_matrix_hint(const DistMatrix *matrix, int32_t index) {
    const int32_t axis = index - matrix->near_nullspace_size, column = axis - matrix->dimensions;
    return axis < 0                         ? matrix->near_nullspace + (int64_t)index * matrix->rows.count
           : axis < matrix->dimensions      ? matrix->coordinates + (int64_t)axis * matrix->rows.count
           : column < matrix->edges.columns ? edges_column(&matrix->edges, column)
                                            : matrix->fields;
}

/* Local: replaces the hints with room for those that `other` has. */
Status dist_matrix_make_room_for_hints(Error *error, const DistMatrix *other, DistMatrix *matrix);

/* The rows, and the columns, that one of the user's nonzeros takes. */
static inline int32_t dist_matrix_rows_per_unknown(const DistMatrix *matrix) {
    return matrix->is_complex ? 2 : 1;
}

static inline int32_t dist_matrix_ghosts(const DistMatrix *matrix) {
    return matrix->local.columns - matrix->local.owned_columns;
}

static inline Columns dist_matrix_numbering(const DistMatrix *matrix) {
    return (Columns){&matrix->columns, matrix->ghost, dist_matrix_ghosts(matrix)};
}

static inline int64_t dist_matrix_global_column(const DistMatrix *matrix, int32_t column) {
    return columns_global(dist_matrix_numbering(matrix), column);
}

#endif
