#include "session/flags.h"

#include <string.h>

const Flag flags[FLAG_COUNT] = {
    [FLAG_RHS] = {"rhs", 'b', "FILE|ones", "the right-hand side [the one that came with the matrix, if any]"},
    [FLAG_COLUMNS] = {"columns", 0, "K", "without -b: make K right-hand sides [1]"},
    [FLAG_GUESS] = {"guess", 'x', "FILE", "the x to start from [zero]"},
    [FLAG_NEAR_NULLSPACE] = {"near-nullspace", 0, "FILE", "for multigrid: up to 8 vectors, such as rigid-body modes"},
    [FLAG_COORDINATES] = {"coordinates", 0, "FILE", "2 or 3 columns, a row for each unknown, node or vertex"},
    [FLAG_FIELDS] = {"fields", 0, "FILE", "each unknown's field; a constraint has the highest"},
    [FLAG_GRADIENT] = {"gradient", 0, "FILE", "for edge elements: the discrete gradient, edges by vertices"},
    [FLAG_BLOCK_SIZE] = {"block-size", 0, "N", "unknowns a mesh node, side by side [found from the pattern]"},
    [FLAG_SYMMETRY] = {"symmetry", 0, "KIND",
                       "if the file does not say: general, symmetric, hermitian or skew-symmetric"},
    [FLAG_OUTPUT] = {"output", 'o', "FILE", "write x as .mtx, .npy, .mat, .csv, .txt or .petsc"},
    [FLAG_RHS_OUTPUT] = {"rhs-output", 0, "FILE", "where b goes if OUT is Matrix Market"},
    [FLAG_INDEX_BITS] = {"index-bits", 0, "32|64", "of a .petsc file, as its PETSc was built [32 if they will do]"},
    [FLAG_CHECKPOINT] = {"checkpoint", 0, "FILE", "resume from this file; write it on SIGUSR1 or SIGTERM, and exit 75"},
    [FLAG_CHECKPOINT_EVERY] = {"checkpoint-every", 0, "SECONDS", "also write it this often [600]"},
    [FLAG_TIME_LIMIT] = {"time-limit", 0, "SECONDS", "stop within this time from the start of the program"},
    [FLAG_RANKS] = {"ranks", 0, "N", "size a job of N ranks, each with a GPU of its own"},
    [FLAG_CPU] = {"cpu", 0, NULL, "its ranks have no GPU"},
    [FLAG_DEVICE_MEMORY] = {"device-memory", 0, "BYTES", "the free memory of each GPU [80GB]"},
    [FLAG_MEMORY_RATE] = {"memory-rate", 0, "GB/S", "of each rank's memory [2800, or 10 with --cpu]"},
    [FLAG_BUS_RATE] = {"bus-rate", 0, "GB/S", "between each GPU and its host [40]"},
    [FLAG_NETWORK_RATE] = {"network-rate", 0, "GB/S", "into each rank [25, or 2 with --cpu]"},
    [FLAG_LATENCY] = {"latency", 0, "US", "microseconds for a message [2]"},
    [FLAG_DEVICE_LATENCY] = {"device-latency", 0, "US", "microseconds to hand work to a GPU or wait for it [10]"},
    [FLAG_BASIC] = {"basic", 0, NULL, "print only the few settings that most runs need"},
    [FLAG_PRESET] = {"preset", 0, LAMINA_PRESETS, "start from the settings for this kind of device"},
    [FLAG_CONFIG] = {"config", 0, "FILE", "read settings from JSON, as lamina config prints it"},
    [FLAG_TRACE] = {"trace", 0, "FILE", "write a timeline of kernels, copies and halos, for Perfetto"},
    [FLAG_REPORT] = {"report", 0, "FILE", "write the results as JSON"},
    [FLAG_HTML] = {"html", 0, "FILE", "write the results as one web page, with plots"},
    [FLAG_QUIET] = {"quiet", 'q', NULL, "print only warnings and errors"},
    [FLAG_VERBOSE] = {"verbose", 'v', NULL, "also print each rank's share and the details of each choice"},
    [FLAG_HELP] = {"help", 'h', NULL, "print the usual options"},
    [FLAG_HELP_ALL] = {"help-all", 0, NULL, "print every option and setting"},
    [FLAG_VERSION] = {"version", 0, NULL, "print the version"},
};

Line flag_of_setting(const char *key) {
    Line flag = format_line("%s", key);
    for (char *underscore = strchr(flag.text, '_'); underscore != NULL; underscore = strchr(underscore, '_'))
        *underscore = '-';
    return flag;
}
