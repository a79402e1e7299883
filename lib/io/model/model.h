/* The model problems: matrices that each rank computes in place. A row depends on its number alone, so the matrix is
 * the same on any number of ranks and threads. docs/model-problems.md defines them. */
#ifndef LAMINA_IO_MODEL_MODEL_H
#define LAMINA_IO_MODEL_MODEL_H

#include "device/waking.h"
#include "sparse/matrix.h"

bool model_is_named(const char *source);

/* Collective. `source` is "gen:NAME:SIZE". Sets the fields of `info` that describe the source. */
Status model_load(Job *job, const char *source, Waking *waking, DistMatrix *matrix, lamina_matrix_info *info);

#endif
