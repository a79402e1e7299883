/* All the plain data of Lamina's interface. It declares no function, and needs no MPI. */
#ifndef LAMINA_TYPES_H
#define LAMINA_TYPES_H

#include "lamina/files_types.h"
#include "lamina/solve_types.h"
#include "lamina/tools_types.h"

#endif
