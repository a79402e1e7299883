/* A run of the program, from the start of MPI to its end. */
#ifndef LAMINA_APP_RUN_H
#define LAMINA_APP_RUN_H

#include "session/options.h"

/* Starts MPI, runs the command unless some rank could not parse its options, and prints any failure once. */
lamina_status run_program(const Options *options, lamina_status parsed);

#endif
