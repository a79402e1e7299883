/* The rows and columns that each rank of another job would own. */
#ifndef LAMINA_TOOLS_SIZING_DIVISION_H
#define LAMINA_TOOLS_SIZING_DIVISION_H

#include "sparse/matrix.h"

/* Both layouts have only `total`, `ranks` and `begin`. */
typedef struct Division {
    Layout rows;
    Layout columns;
} Division;

/* Collective: cuts as balance_by_nonzeros() does, which cuts_balance_rows() follows within its tolerance. The caller
 * destroys `division`, also after a failure. */
Status division_create(Job *job, const DistMatrix *matrix, int ranks, Division *division);
void division_destroy(Division *division);

#endif
