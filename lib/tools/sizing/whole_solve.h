/* A model of the time from A to x with no options, on any number of ranks. */
#ifndef LAMINA_TOOLS_SIZING_WHOLE_SOLVE_H
#define LAMINA_TOOLS_SIZING_WHOLE_SOLVE_H

#include "sparse/traits.h"

/* Collective, for a square matrix that `sizing` has sized on this machine. */
Status whole_solve_model(Job *job, const DistMatrix *matrix, const Traits *traits, const lamina_machine *machine,
                         const lamina_sizing *sizing, lamina_solve_model *plan);

#endif
