/* Unknowns that a file names by a node and a degree of freedom, as Abaqus does. */
#ifndef LAMINA_IO_READ_LABELS_H
#define LAMINA_IO_READ_LABELS_H

#include "io/read/listing.h"
#include "io/role.h"
#include "io/text/words.h"

/* A label packs both into an index below this, in the order of the node and then the degree of freedom. */
#define LABEL_LIMIT (INT64_C(1) << 40)

/* From two words. */
Status label_read(Place place, const Slice *word, int64_t *label);

/* The unknown, or -1. */
int64_t labels_find(const Labels *labels, int64_t label);

/* Collective: numbers the labels that the listing has for indices, and puts those numbers in their place. The caller
 * frees labels->label, also after a failure. */
Status labels_number(Job *job, Listing *listing, Labels *labels);

#endif
