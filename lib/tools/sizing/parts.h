/* The local matrices that the ranks of another job would hold. Each rank of this job builds a run of them. */
#ifndef LAMINA_TOOLS_SIZING_PARTS_H
#define LAMINA_TOOLS_SIZING_PARTS_H

#include "tools/sizing/division.h"

typedef struct Parts {
    Job *job;
    const DistMatrix *matrix;
    Division division; /* borrowed */
    int first;         /* this rank builds the parts [first, end) */
    int end;
    DistMatrix fetched; /* their rows that other ranks hold */
} Parts;

/* Collective. The caller destroys `parts`, also after a failure. */
Status parts_create(Job *job, const DistMatrix *matrix, Division division, Parts *parts);
void parts_destroy(Parts *parts);

/* Local: the matrix of rank `index`, whose layouts have no `begin`. Without `filled` it has its ghosts and the lengths
 * of its rows, but no nonzeros. The caller destroys `part`, also after a failure. */
Status parts_build(Job *job, const Parts *parts, int index, bool filled, DistMatrix *part);

/* `job` is the caller's own, for its threads and its message. */
typedef Status PartVisitor(Job *job, const void *context, int index);

/* Collective: visits this rank's parts. Small ones are visited by several threads at once. */
Status parts_visit(const Parts *parts, PartVisitor *visit, const void *context);

#endif
