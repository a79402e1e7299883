/* Building a DistMatrix from whole rows. Every function is collective, and the caller destroys `matrix`, also after a
 * failure. */
#ifndef LAMINA_SPARSE_ASSEMBLY_BUILD_H
#define LAMINA_SPARSE_ASSEMBLY_BUILD_H

#include "sparse/assembly/row.h"
#include "sparse/matrix.h"

typedef struct RowRequest {
    int64_t row;       /* global */
    bool needs_values; /* else only the columns are read */
    RowEntry *entries; /* room for 2 * longest_row */
    void *memo;        /* the calling thread's own memo_bytes, zero at first */
} RowRequest;

/* Rows that can be computed on demand. Each is asked for more than once, so that it goes straight to its final place
 * and the matrix is never held twice. */
typedef struct RowSource {
    /* Writes the row with strictly ascending global columns and returns its length. */
    int64_t (*write_row)(const void *context, const RowRequest *request);
    const void *context;
    int64_t longest_row;
    int64_t memo_bytes;
} RowSource;

/* A square matrix of `rows` rows, balanced by nonzeros, from a source that can write any row on any rank. */
Status dist_matrix_from_source(Job *job, const RowSource *source, int64_t rows, DistMatrix *matrix);

/* The same for a matrix that has its two layouts and nothing else. */
Status dist_matrix_fill(Job *job, const RowSource *source, DistMatrix *matrix);

/* From a source with the matrix's own pattern: writes `values` as matrix->local.value lies. A failure writes none. */
Status dist_matrix_refill(Job *job, const RowSource *source, const DistMatrix *matrix, double *values);

#endif
