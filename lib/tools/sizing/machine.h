/* The machine that a job is sized for, and the time that an iteration would take on it. */
#ifndef LAMINA_TOOLS_SIZING_MACHINE_H
#define LAMINA_TOOLS_SIZING_MACHINE_H

#include "base/status.h"
#include "lamina/tools_types.h"

lamina_machine machine_defaults(bool cpu);
/* On failure the machine is unchanged. */
Status machine_set(lamina_machine *machine, const char *key, const char *text, Error *error);
/* Refuses what machine_set() would have. */
Status machine_check(const lamina_machine *machine, Error *error);

/* Fills the times of `sizing` from its shares, for an iteration that multiplies `spmvs` times by all that a share
 * holds. */
void machine_time(const lamina_machine *machine, double spmvs, double reductions, lamina_sizing *sizing);

/* The seconds that a rank waits for one halo, and for one reduction. */
double machine_halo_wait(const lamina_machine *machine, const lamina_share *share);
double machine_reduction_wait(const lamina_machine *machine);

#endif
