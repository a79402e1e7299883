/* Telling the user what was chosen for the devices: the precision, the size of the groups, the loads and multigrid's
 * levels. */
#ifndef LAMINA_SOLVER_CHOICES_H
#define LAMINA_SOLVER_CHOICES_H

#include "driver/solver.h"

/* Collective. */
void choices_log(const Solver *solver);

/* Collective, once it is placed: keeps multigrid's levels for the result, and logs new ones. */
void choices_note_preconditioner(Solver *solver, bool is_new);

#endif
