/* The rows and columns that each rank of another job would own. */
#ifndef LAMINA_TOOLS_SIZING_DIVISION_H
#define LAMINA_TOOLS_SIZING_DIVISION_H

#include "sparse/renumbering.h"

/* Both layouts have only `total`, `ranks` and `begin`. */
typedef struct Division {
    Layout rows;
    Layout columns;
} Division;

/* Collective: cuts as balance_by_nonzeros() does, which cuts_balance_rows() follows within its tolerance. The caller
 * destroys `division`, also after a failure. */
Status division_create(Job *job, const DistMatrix *matrix, int ranks, Division *division);
/* Collective: the parts of a square matrix's graph, and a `copy` of it in which each is consecutive rows. The caller
 * frees that too, also after a failure. */
Status division_create_by_graph(HostOperator *a, int ranks, Division *division, Renumbering *copy);
void division_destroy(Division *division);

#endif
