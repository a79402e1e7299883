/* A matrix from the CSR arrays of a calling program, and new values for it. Every function but the last is collective.
 * Messages count rows and columns as the caller does. */
#ifndef LAMINA_SPARSE_ASSEMBLY_ROWS_H
#define LAMINA_SPARSE_ASSEMBLY_ROWS_H

#include "sparse/matrix.h"

/* Signed integers of 4 or 8 bytes. */
typedef struct Indices {
    const void *items;
    size_t size;
} Indices;

static inline int64_t index_at(Indices indices, int64_t at) {
    return indices.size == sizeof(int32_t) ? ((const int32_t *)indices.items)[at]
                                           : ((const int64_t *)indices.items)[at];
}

/* A rank's consecutive rows, with global columns in any order. Entries that repeat a column are summed. */
typedef struct CallerRows {
    int64_t count;
    int64_t unknowns; /* this rank's share of x; equal to `count` in a square matrix */
    Indices offsets;  /* count + 1 */
    Indices columns;
    const double *values;  /* two for each complex entry */
    const int64_t *length; /* of those two arrays, or NULL where the caller has not said */
    int64_t base;          /* what offsets and columns count from */
    bool is_complex;
} CallerRows;

/* Where each of the caller's entries went. */
typedef struct Origin {
    int64_t *row_begin; /* of the caller's rows, in its values */
    int32_t *column;    /* the local one of each entry, or of its real part */
    int64_t longest_row;
    int64_t base;
    bool is_in_order; /* each lies where it is stored */
} Origin;

/* Refuses a rank's counts that no matrix can have. */
Status rows_check_counts(Job *job, int64_t rows, int64_t unknowns);

/* The rows stay on their rank, and follow those of the rank before. A rank may have none. `origin` may be NULL. The
 * caller destroys it and `matrix`, also after a failure. */
Status rows_build(Job *job, const CallerRows *rows, DistMatrix *matrix, Origin *origin);

/* `values` lie as the first ones did. After a failure the matrix is unchanged. */
Status rows_set_values(Job *job, const Origin *origin, const double *values, DistMatrix *matrix);

void origin_destroy(Origin *origin);

/* Real rows as the library itself holds them. */
typedef struct OwnRows {
    int64_t rows;
    int64_t owned_columns;
    const int64_t *row_begin;
    const int64_t *column;
    const double *value;
} OwnRows;

/* rows_build() for those. */
Status dist_matrix_from_rows(Job *job, const OwnRows *own, DistMatrix *matrix);

#endif
