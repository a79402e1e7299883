/* Rows on the terminal for the matrix, the ranks' devices and a solve. */
#ifndef LAMINA_APP_TERMINAL_SHOW_H
#define LAMINA_APP_TERMINAL_SHOW_H

#include "common/phases.h"
#include "terminal/terminal.h"

void show_matrix(Terminal *terminal, const char *source, const lamina_matrix_info *info);

void show_permutation(Terminal *terminal, const lamina_arrangement *permutation);
/* A row for each kind of device, and under --verbose one for each rank. */
void show_rank_info(Terminal *terminal, const lamina_rank_info *ranks, int count);
/* The most memory that a rank held, where some rank streams. */
void show_peaks(Terminal *terminal, const lamina_rank_info *ranks, int count);
void show_rhs(Terminal *terminal, const char *origin, lamina_vector_shape shape);
void show_result(Terminal *terminal, const lamina_matrix_info *info, bool solved, const lamina_result *result,
                 const lamina_accuracy *accuracy);
void show_phases(Terminal *terminal, const double seconds[PHASE_COUNT]);
void show_assignment(Terminal *terminal, const lamina_rank_info *ranks, int count);

#endif
