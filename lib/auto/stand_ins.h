/* Solvers that stand in for a solve, where only its memory or its work matters. */
#ifndef LAMINA_AUTO_STAND_INS_H
#define LAMINA_AUTO_STAND_INS_H

#include "config/config.h"

/* The one with the least memory, for the SpMV alone. */
OpSpec spec_for_spmv(bool is_square);
/* One with the least memory that `auto` needs for any matrix. */
OpSpec spec_for_least_room(void);
/* One with the work of a usual iteration. */
OpSpec spec_for_sizing(bool is_square, bool is_symmetric);
/* The one that a benchmark times. */
OpSpec spec_for_bench(const Config *config);

#endif
