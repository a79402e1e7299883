/* Part of every program built with LAMINA_SANITIZE, so that it needs no variables to run. */
#include <dlfcn.h>
#include <mpi.h>

#pragma GCC visibility push(default)
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

/* The sanitizers' own exit status, 1, would pass for "not converged". A refused allocation is Lamina's to report.
 * Up to GCC 13 the runtime guesses the size of a loaded module's thread-local block, and a wrong guess crashes the
 * search for leaks. */
const char *__asan_default_options(void) {
    return "exitcode=99:allocator_may_return_null=1:intercept_tls_get_addr=0";
}

const char *__ubsan_default_options(void); /* NOLINT(bugprone-reserved-identifier,cert-dcl*): no header in GCC */
const char *__ubsan_default_options(void) {
    return "exitcode=99:print_stacktrace=1";
}

/* PMIx leaks on a thread of its own, out of reach of MAY_LEAK. */
const char *__lsan_default_suppressions(void) {
    return "leak:libpmix.so";
}

const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}
#pragma GCC visibility pop

/* Open MPI leaks in the calls below, from plug-ins that are unloaded before a suppression could name them. What these
 * calls allocate is overlooked, and nothing else. */
static int checking_again(int result) {
    __lsan_enable();
    return result;
}

#define MAY_LEAK(call) (__lsan_disable(), checking_again(call))

int MPI_Init(int *argc, char ***argv) {
    return MAY_LEAK(PMPI_Init(argc, argv));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    return MAY_LEAK(PMPI_Init_thread(argc, argv, required, provided));
}

int MPI_Finalize(void) {
    (void)dlopen("libpmix.so.2", RTLD_LAZY | RTLD_NOLOAD); /* keeps it loaded, for its suppression to match */
    return MAY_LEAK(PMPI_Finalize());
}

int MPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh) {
    return MAY_LEAK(PMPI_File_open(comm, filename, amode, info, fh));
}

/* Fortran's calls would pass those by. `error` is optional in mpi_f08. */
#define FROM_FORTRAN(name, call)                                                                                       \
    void name(MPI_Fint *error);                                                                                        \
    void name(MPI_Fint *error) {                                                                                       \
        const int result = call;                                                                                       \
        if (error != NULL)                                                                                             \
            *error = result;                                                                                           \
    }

FROM_FORTRAN(mpi_init_, MPI_Init(NULL, NULL))
FROM_FORTRAN(mpi_init_f08_, MPI_Init(NULL, NULL))
FROM_FORTRAN(mpi_finalize_, MPI_Finalize())
FROM_FORTRAN(mpi_finalize_f08_, MPI_Finalize())
