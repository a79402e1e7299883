/* The trees for saddle points and reservoirs. */
#ifndef LAMINA_AUTO_COUPLED_H
#define LAMINA_AUTO_COUPLED_H

#include "auto/problem.h"

enum { MAX_COUPLED_TREES = 2 };

typedef struct CoupledTrees {
    OpSpec specs[MAX_COUPLED_TREES]; /* the second is for where the first has been slow */
    int32_t count;
    const char *why;
} CoupledTrees;

/* Local. There are none for another kind of matrix, or under a named method that cannot take them. */
CoupledTrees coupled_trees(const Problem *problem);

/* Local: warns of fields that hide a saddle point. */
void coupled_name_wrong_fields(const Problem *problem);

#endif
