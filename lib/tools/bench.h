#ifndef LAMINA_TOOLS_BENCH_H
#define LAMINA_TOOLS_BENCH_H

#include "driver/solver.h"

/* Collective. */
Status solver_bench(Solver *solver, lamina_bench_result *result);

#endif
