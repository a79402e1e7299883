/* One triangle of incomplete factors while it is made. Its lines are the rows of U or the columns of L. Each finished
 * line waits in a list for the step of its next entry.
 *
 * An entry's size is its magnitude in the balanced factors, L sqrt(D) and sqrt(D) U. */
#ifndef LAMINA_PRECOND_ILU_TRIANGLE_H
#define LAMINA_PRECOND_ILU_TRIANGLE_H

#include "sparse/csr.h"

enum { NO_LINE = -1, SIZE_CLASSES = 96 };

typedef struct TriangleLine {
    int64_t begin;
    int32_t length; /* 0 until it is made */
    int32_t passed; /* its entries before the current step */
} TriangleLine;

typedef struct Triangle {
    Csr *entries; /* borrowed. Its `row_begin` holds only after triangle_thin(). */
    int64_t room;
    _Atomic int64_t used;
    TriangleLine *lines;
    int32_t *waiting; /* the first line of each step's list */
    int32_t *next_waiting;
} Triangle;

/* Entries by their size over a threshold, in powers of two. */
typedef struct Census {
    int64_t count[SIZE_CLASSES];
} Census;

/* `ratio` is over 1. */
void census_add(Census *census, double ratio);

/* The least power of two by which the threshold must rise to leave no more than `most`. */
double census_rise(const Census *census, int64_t most);

/* The caller destroys `triangle` and `entries`, also after a failure. */
Status triangle_create(Error *error, int32_t rows, int64_t room, Csr *entries, Triangle *triangle);
void triangle_destroy(Triangle *triangle);

/* Gives line k room for its entries, and returns whether there was any. Threads may call it at the same time. */
bool triangle_reserve(Triangle *triangle, int32_t k, int32_t length);

/* Puts a line in the list of its next entry, or in `*later` if that step is at or past `end`. */
static inline void triangle_enqueue(Triangle *triangle, int32_t k, int32_t end, int32_t *later) {
    const TriangleLine *line = &triangle->lines[k];
    if (line->passed == line->length)
        return;
    const int32_t step = triangle->entries->column[line->begin + line->passed];
    int32_t *head = step < end ? &triangle->waiting[step] : later;
    triangle->next_waiting[k] = *head;
    *head = k;
}

/* How far `drop` must rise to free a tenth of the entries; 1 if there are none. */
double triangle_rise(const Triangle *triangle, const double *pivots, double drop);

/* Keeps the entries of a size over `drop`, in the order of their lines. */
Status triangle_thin(Error *error, int threads, Triangle *triangle, const double *pivots, double drop);

/* Makes the lists anew. A step is done if its pivot is not 0, and the lines of the others are forgotten. */
void triangle_rewind(Triangle *triangle, const double *pivots);

#endif
