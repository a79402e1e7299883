/* What a file declares about a matrix or a vector, and the limits on that. */
#ifndef LAMINA_IO_READ_SHAPE_H
#define LAMINA_IO_READ_SHAPE_H

#include "io/text/place.h"
#include "sparse/assembly/entries.h"
#include "sparse/vector.h"

#define SIZE_LIMIT (INT64_C(1) << 60)

typedef struct Shape {
    int64_t rows;
    int64_t columns;
    int64_t entries; /* that the file is to list */
    bool dense;      /* it lists values without indices */
    bool is_complex;
    int mirror;     /* 0 general, 1 symmetric or Hermitian, -1 skew-symmetric */
    bool hermitian; /* and complex */
    int64_t line;   /* that gives the sizes, or 0 */
} Shape;

const char *shape_symmetry_name(const Shape *shape);

/* Refuses rows and columns that do not suit the symmetry, or that make too large an array. */
Status shape_check_sizes(Place place, const Shape *shape);

/* Each refuses sizes that would cost more memory than the entries vouch for. */
Status shape_check_matrix(Error *error, const char *path, const Shape *shape);
/* `vector` is as for io_load_vector(). */
Status shape_check_vector(Error *error, const char *path, const Shape *shape, const DistVector *vector);

/* The entries met so far off the diagonal of a matrix that lists one triangle. */
typedef struct Sides {
    int64_t below;
    int64_t above;
} Sides;

/* Counts an entry of such a matrix, and refuses one in the other triangle. */
Status shape_check_side(Place place, const Shape *shape, Entry entry, Sides *sides);

/* Refuses a value on the diagonal that the symmetry rules out. */
Status shape_check_diagonal(Place place, const Shape *shape, Entry entry, double imaginary);

/* The entries of a column. */
static inline int64_t vector_length(const DistVector *vector) {
    return vector->layout->total / dist_vector_stride(vector);
}

#endif
