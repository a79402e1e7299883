/* A user's vector on the host: one or more columns, real or complex, held as real columns that suit its matrix. */
#ifndef LAMINA_SPARSE_VECTOR_H
#define LAMINA_SPARSE_VECTOR_H

#include "comm/layout.h"

typedef enum VectorField {
    VECTOR_REAL,
    VECTOR_INTERLEAVED, /* complex, for a complex matrix: each real part is followed by its imaginary part */
    VECTOR_SPLIT        /* complex, for a real matrix: a column's real parts are followed by its imaginary parts */
} VectorField;

typedef struct DistVector {
    const Layout *layout; /* of a real column; borrowed */
    int32_t columns;
    VectorField field;
    double *values; /* the real columns in turn, each layout->count long; owned */
    /* Unless it is 0, a file may have a row for each node. Their unknowns are then side by side if so many rows in turn
     * hold whole nodes, and else one component after the other. */
    int32_t adjacent;
} DistVector;

/* Collective: gives zeros to a vector whose other members are set. The caller frees them, also after a failure. */
Status dist_vector_allocate(Job *job, DistVector *vector);

/* Collective: the Euclidean norm of one column. */
double dist_vector_norm(const Job *job, const DistVector *vector, int32_t column);

/* The reals of one entry, wherever they lie. */
static inline int32_t dist_vector_parts(const DistVector *vector) {
    return vector->field == VECTOR_REAL ? 1 : 2;
}

/* The places of the layout that one entry takes. */
static inline int32_t dist_vector_stride(const DistVector *vector) {
    return vector->field == VECTOR_INTERLEAVED ? 2 : 1;
}

/* The real columns that one column takes. */
static inline int32_t dist_vector_width(const DistVector *vector) {
    return vector->field == VECTOR_SPLIT ? 2 : 1;
}

/* This rank's entries in a column. */
static inline int32_t dist_vector_rows(const DistVector *vector) {
    return vector->layout->count / dist_vector_stride(vector);
}

static inline int32_t dist_vector_real_columns(const DistVector *vector) {
    return vector->columns * dist_vector_width(vector);
}

static inline double *dist_vector_real_column(const DistVector *vector, int32_t index) {
    return vector->values + (int64_t)index * vector->layout->count;
}

/* The real part (0) or imaginary part (1) of an entry in one of this rank's rows. */
static inline double *dist_vector_at(const DistVector *vector, int64_t row, int32_t column, int32_t part) {
    if (vector->field == VECTOR_INTERLEAVED)
        return dist_vector_real_column(vector, column) + 2 * row + part;
    return dist_vector_real_column(vector, column * dist_vector_width(vector) + part) + row;
}

#endif
