/* For a program that starts MPI only because of Lamina. */
#include "lamina/tools.h"

#include "base/macros.h"

#include <stdlib.h>

int32_t lamina_launcher_rank(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
    const char *rank = NULL;
    for (size_t i = 0; i < COUNT_OF(variables) && rank == NULL; i++)
        rank = getenv(variables[i]);
    /* A batch script has SLURM_PROCID too, but only srun's tasks are in a step. */
    if (rank == NULL && getenv("SLURM_STEP_ID") != NULL)
        rank = getenv("SLURM_PROCID");
    return rank != NULL ? (int32_t)strtol(rank, NULL, 10) : -1;
}

void lamina_shorten_mpi_start(void) {
    /* hwloc would load every OpenCL driver and ask for an X display, only to list them. */
    (void)setenv("HWLOC_COMPONENTS", "-opencl,-gl", 0);
    if (lamina_launcher_rank() >= 0)
        return;
    /* A process on its own needs neither Open MPI's daemon nor a network. */
    (void)setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    (void)setenv("OMPI_MCA_pml", "ob1", 0);
    (void)setenv("OMPI_MCA_btl", "self", 0);
    /* Nor a session folder, which one such process may remove just as another makes it. */
    (void)setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
}
