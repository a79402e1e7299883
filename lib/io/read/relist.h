/* Second passes over a listing that is not mirrored, for files whose sizes and numbering show only once they are read.
 */
#ifndef LAMINA_IO_READ_RELIST_H
#define LAMINA_IO_READ_RELIST_H

#include "io/read/listing.h"

/* A place in one thread's list. It starts out with only its first two members set. */
typedef struct ListCursor {
    const Listing *listing;
    int list;
    int64_t block;
    int64_t at;
} ListCursor;

/* False at the end. */
bool cursor_next(ListCursor *cursor, Entry *entry, double *imaginary);

/* Of all ranks' entries. */
typedef struct Extents {
    int64_t least; /* index of either kind; without entries, the largest integer */
    int64_t last_row;
    int64_t last_column;
    Sides sides;        /* without the zeros */
    double diagonal[2]; /* its largest real and imaginary part, in magnitude */
} Extents;

/* The rest are collective. */
Extents relist_survey(const Job *job, const Listing *listing);

typedef struct EntryMap {
    bool (*apply)(const void *context, Entry *entry); /* false drops it; NULL keeps all as they are */
    const void *context;
} EntryMap;

/* Replaces the listing with its image, which has this shape. The old one's memory is freed on the way. */
Status relist(Job *job, Listing *listing, Shape shape, EntryMap map);

/* The same into another listing, which the caller destroys, also after a failure. */
Status relist_copy(Job *job, const Listing *listing, Shape shape, EntryMap map, Listing *copy);

#endif
