/* How strongly the fields of a matrix drive one another, from a sample of its rows. */
#ifndef LAMINA_GRAPH_FIELD_COUPLING_H
#define LAMINA_GRAPH_FIELD_COUPLING_H

#include "sparse/matrix.h"

enum { MOST_LOOSE_FIELDS = 8 };

/* Collective: whether it has 2 to MOST_LOOSE_FIELDS fields that meet only in terms of lower order than their own, as
 * the velocity, vorticity and temperature of a flow do. The fields' units do not matter. */
bool fields_are_loose(const Job *job, const DistMatrix *matrix);

#endif
