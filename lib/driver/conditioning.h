/* From the matrix that x is checked against to the one that the methods see: without its constraints, and equilibrated.
 */
#ifndef LAMINA_DRIVER_CONDITIONING_H
#define LAMINA_DRIVER_CONDITIONING_H

#include "driver/solver.h"

/* Collective: finds the scales and the contrast of `checked`, and sets `host` with its traits and features. */
Status conditioning_apply(Solver *solver);

/* Local: `host` is `checked` again. */
void conditioning_undo(Solver *solver);

/* Collective: the part of it that the residual check needs anew for any values, the rows' scales and the contrast. */
Status conditioning_measure_rows(Solver *solver);

/* Collective: sets that contrast, from the rows and their scales on any engine. */
void conditioning_find_contrast(Solver *solver, Engine *engine, Rows rows, const RowScales *scales);

#endif
