/* Lamina solves A x = b for a sparse A on CPUs and GPUs, across the ranks of an MPI communicator.
 * This header gives the whole interface. Start reading at solve.h, which is all that a simulation needs. */
#ifndef LAMINA_H
#define LAMINA_H

#include "lamina/files.h"
#include "lamina/solve.h"
#include "lamina/tools.h"
#include "lamina/types.h"

#endif
