/* The entries of one matrix or vector as a reader finds them, and what they become. */
#ifndef LAMINA_IO_READ_LISTING_H
#define LAMINA_IO_READ_LISTING_H

#include "io/read/shape.h"
#include "sparse/assembly/entries.h"
#include "sparse/matrix.h"

typedef struct Listing {
    char path[LAMINA_MESSAGE_SIZE / 2]; /* for messages */
    Shape shape;
    EntrySet set; /* complex entries are the pairs of dist/complex.h */
} Listing;

/* Collective. The caller destroys `listing`, also after a failure. A zeroed one may be destroyed too. */
Status listing_create(Job *job, const char *path, Shape shape, Listing *listing);
void listing_destroy(Listing *listing);

static inline bool listing_exists(const Listing *listing) {
    return listing->set.list != NULL;
}

/* Takes entries that lie within the shape, of any rank's rows. `imaginary` is read only if they are complex. Each
 * thread appends to its own `list`, of which there are job->threads. */
Status listing_append(Error *error, const Listing *listing, int list, const Entry *entries, const double *imaginary,
                      int64_t count);

/* Both are collective and use the listing up. The first sets info->duplicates and info->partition_seconds. The second
 * checks the shape, and `vector` is as for io_load_vector(). */
Status listing_to_matrix(Job *job, Listing *listing, DistMatrix *matrix, lamina_matrix_info *info);
Status listing_to_vector(Job *job, Listing *listing, DistVector *vector);

#endif
