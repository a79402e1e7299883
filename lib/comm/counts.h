/* Telling other ranks how many items they will get. */
#ifndef LAMINA_COMM_COUNTS_H
#define LAMINA_COMM_COUNTS_H

#include "base/job.h"

/* Collective: MPI_Alltoall of one count for each rank, with a message only for those that are not 0. `requests` has
 * room for those. Another collective call must come between two of these. */
void counts_trade(const Job *job, const int *to, int *from, MPI_Request *requests);

#endif
