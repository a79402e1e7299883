/* Putting in order the rows of a matrix whose entries were placed as they came. */
#ifndef LAMINA_SPARSE_ASSEMBLY_TIDY_H
#define LAMINA_SPARSE_ASSEMBLY_TIDY_H

#include "sparse/matrix.h"

/* Entries that were added to another. */
typedef struct Repeats {
    int64_t all;
    int64_t on_diagonal; /* of a square matrix */
    int64_t sorted_rows; /* that were not in order */
} Repeats;

/* Sorts this rank's rows and sums the entries that share a place. Refuses a sum that overflows. */
Status tidy_rows(Job *job, DistMatrix *matrix, Repeats *repeats);

/* Fails for a sum that has overflowed. `row` is counted as the user counts it. */
Status tidy_refuse_sum(Error *error, int64_t row);

#endif
