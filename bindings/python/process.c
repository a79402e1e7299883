/* What the package needs of C beside the public API: starting MPI, and Ctrl-C. The package loads this with
 * ctypes, and finds the library's functions through it. */
#include "process.h"

#include <lamina/lamina.h>

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t starter; /* a child of fork() must leave MPI alone */
static struct sigaction pythons_handler;
static bool is_holding;
static atomic_bool has_come;

bool lamina_python_mpi_has_ended(void) {
    int ended = false;
    MPI_Finalized(&ended);
    return ended;
}

static void end_mpi(void) {
    if (getpid() == starter && !lamina_python_mpi_has_ended())
        MPI_Finalize();
}

/* One block, or NULL without memory. */
static char **copy_environment(void) {
    size_t count = 0, bytes = 0;
    for (; environ[count] != NULL; count++)
        bytes += strlen(environ[count]) + 1;
    char **copy = malloc((count + 1) * sizeof *copy + bytes);
    if (copy == NULL)
        return NULL;
    char *next = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) {
        copy[i] = next;
        next = stpcpy(next, environ[i]) + 1;
    }
    copy[count] = NULL;
    return copy;
}

/* The variables of a lone process, ours and MPI's own, would break an mpirun that the program starts later. */
static void start_mpi(void) {
    char **before = lamina_launcher_rank() < 0 ? copy_environment() : NULL;
    int provided = 0;
    lamina_shorten_mpi_start();
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided); /* as mpi4py would, which may be imported later */
    if (before != NULL)
        environ = before;
    starter = getpid();
    (void)atexit(end_mpi); /* after Python's own handlers, which may still use it */
}

MPI_Fint lamina_python_own_communicator(void) {
    int started = false;
    MPI_Initialized(&started);
    if (!started)
        start_mpi();
    return lamina_python_mpi_has_ended() ? 0 : MPI_Comm_c2f(MPI_COMM_SELF);
}

static void note_interrupt(int signal) {
    (void)signal;
    has_come = true;
}

void lamina_python_hold_interrupts(void) {
    if (!is_holding)
        (void)sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt, .sa_flags = SA_RESTART},
                        &pythons_handler);
    is_holding = true;
}

bool lamina_python_release_interrupts(void) {
    if (is_holding)
        (void)sigaction(SIGINT, &pythons_handler, NULL);
    is_holding = false;
    return atomic_exchange(&has_come, false);
}

static bool is_interrupted(void *unused) {
    (void)unused;
    return has_come;
}

void lamina_python_stop_on_interrupt(lamina_solver *solver) {
    lamina_solver_set_checkpointing(solver, &(lamina_checkpointing){.interrupted = is_interrupted});
}

void lamina_python_free(void *memory) {
    free(memory);
}
