/* For a program that starts MPI only because of Lamina. */
#include "lamina/tools.h"

#include "base/macros.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int32_t number_in(const char *variable, int32_t absent) {
    const char *text = getenv(variable);
    return text != NULL ? (int32_t)strtol(text, NULL, 10) : absent;
}

/* A shell that srun has given a terminal is in a step too, but runs its commands alone. The tasks of an srun that is
 * typed there inherit its variables, but not its terminal. */
static bool is_typed_in_step(void) {
    if (getenv("SLURM_PTY_PORT") == NULL || number_in("SLURM_TASK_PID", 0) == getpid())
        return false;
    const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return terminal >= 0 && close(terminal) == 0;
}

int32_t lamina_launcher_size(void) {
    const int32_t of_step = is_typed_in_step() ? 1 : number_in("PMI_SIZE", number_in("SLURM_STEP_NUM_TASKS", 1));
    return number_in("OMPI_COMM_WORLD_SIZE", of_step);
}

int32_t lamina_launcher_rank(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (getenv(variables[i]) != NULL)
            return number_in(variables[i], 0);
    /* A batch script has SLURM_PROCID too, but only srun's tasks are in a step. */
    return getenv("SLURM_STEP_ID") != NULL && lamina_launcher_size() > 1 ? number_in("SLURM_PROCID", -1) : -1;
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
#ifdef OPEN_MPI
    /* In a step it would look for srun's plugin, and abort without one. */
    (void)unsetenv("SLURM_STEP_ID");
#endif
}
